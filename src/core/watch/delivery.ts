// What comes of posting or editing an alert.
import { backOff, DAY, MINUTE } from '../duration.ts';
import type { Alert, Watch } from './watch.ts';

const LONGEST_PAUSE = 5 * MINUTE;
const EDIT_FOR = 7 * DAY;

/** `isFinal`: the same call would fail again. */
export type Posting = { kind: 'sent'; ts?: string } | { kind: 'failed'; isFinal: boolean; retryAfterMs?: number };

/** A post is tried for as long as its trouble lasts. An edit ends with its message, or after a week. */
export function afterPosting(watch: Watch, sent: Alert, posting: Posting, now: number): Watch {
  const since = watch.failing?.since ?? now;
  if (posting.kind === 'failed' && !(sent.ts && (posting.isFinal || now - since > EDIT_FOR))) {
    const retryAt = Math.max(backOff(since, now, LONGEST_PAUSE), now + (posting.retryAfterMs ?? 0));
    return { ...watch, failing: { since, retryAt } };
  }
  const ts = sent.ts ?? (posting.kind === 'sent' ? posting.ts : undefined);
  // Another replica may have taken over meanwhile, and moved the alert on or posted it too.
  const settle = (alert: Alert): Alert =>
    (alert.ts ?? ts) === ts
      ? {
          ...alert,
          ts,
          channel: sent.channel,
          isShown: JSON.stringify(alert.findings) === JSON.stringify(sent.findings),
        }
      : alert;
  return { ...watch, alerts: watch.alerts.map((alert) => (alert.number === sent.number ? settle(alert) : alert)) };
}

/** The back-off starts afresh once nothing is left to deliver. */
export const afterRound = (watch: Watch): Watch =>
  watch.alerts.every(({ isShown }) => isShown) ? { ...watch, failing: undefined } : watch;
