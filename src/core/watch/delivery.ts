// When an alert is posted or edited, and what follows from Slack's answer.

import type { Delivery } from '../card/first-post.ts';
import { backOff, DAY, MINUTE, NEVER } from '../duration.ts';
import { type Alert, isOngoing, sameFindings, type Watch } from './watch.ts';

const LONGEST_PAUSE = 5 * MINUTE;
const EDIT_FOR = 7 * DAY;

/** Each alert has its own back-off, so that one which Slack refuses delays no other. */
export const alertDueAt = ({ isShown, failing }: Alert, now: number) => (isShown ? NEVER : (failing?.retryAt ?? now));

/** The alert to send next. One that Slack has not refused yet goes first. */
export function nextAlert({ alerts }: Watch, now: number): Alert | undefined {
  const due = alerts.filter((alert) => alertDueAt(alert, now) <= now);
  return due.find(({ failing }) => !failing) ?? due.toSorted((a, b) => alertDueAt(a, now) - alertDueAt(b, now))[0];
}

/** The message of an open alert has been deleted, so the alert is posted anew. */
const unposted = (alert: Alert): Alert => ({
  ...alert,
  findings: alert.findings.filter(isOngoing),
  ts: undefined,
  isShown: false,
  failing: undefined,
});

const isOpen = ({ findings }: Alert) => findings.some(isOngoing);

/** The messages that must still be in Slack. An edit would show a deletion too, but an alert may never change. */
export const openMessagesOf = ({ alerts }: Watch) =>
  alerts.filter(isOpen).flatMap(({ channel, ts }) => (ts ? [{ channel, ts }] : []));

/** `deleted` has the timestamps of messages that are no longer in Slack. */
export const withDeletedAlerts = (watch: Watch, deleted: string[]): Watch => ({
  ...watch,
  alerts: watch.alerts.map((alert) => (isOpen(alert) && deleted.includes(alert.ts ?? '') ? unposted(alert) : alert)),
});

/** A post is tried for as long as its trouble lasts. An edit is tried until its message is gone, or for a week. */
export function afterAlertDelivery(watch: Watch, sent: Alert, delivery: Delivery, now: number): Watch {
  function update(alert: Alert): Alert {
    if (delivery.kind === 'gone' && sent.ts && alert.ts === sent.ts && isOpen(alert)) return unposted(alert);
    const since = alert.failing?.since ?? now;
    const isFinal = sent.ts && (delivery.kind === 'gone' || delivery.kind === 'lasting' || now - since > EDIT_FOR);
    if (delivery.kind !== 'sent' && !isFinal)
      return {
        ...alert,
        failing: { since, retryAt: Math.max(backOff(since, now, LONGEST_PAUSE), now + (delivery.retryAfterMs ?? 0)) },
      };
    const ts = sent.ts ?? (delivery.kind === 'sent' ? delivery.ts : undefined);
    // Another replica may have taken over meanwhile, and posted the alert too.
    if ((alert.ts ?? ts) !== ts) return alert;
    return {
      ...alert,
      ts,
      channel: sent.channel,
      failing: undefined,
      isShown: sameFindings(alert.findings, sent.findings),
    };
  }
  return { ...watch, alerts: watch.alerts.map((alert) => (alert.number === sent.number ? update(alert) : alert)) };
}
