// Every way out of a drain leads through here, and so to the uncordon.
import { type Message, plainText } from '../phrase.ts';
import type { AuditDraft } from '../transition.ts';
import { type ActiveDrain, commonFieldsOf, type DrainIn, hasReached } from './drain.ts';
import { type DrainTransition, withEventsFirst } from './input.ts';
import { auditDetailsOf, type NamedInstance } from './instance.ts';

export function finishDrain(
  drain: ActiveDrain,
  now: number,
  cause: { why?: Message; unsure?: NamedInstance } = {},
): DrainTransition {
  const cordons = drain.cordons.filter(({ state, isLabelled }) => state !== 'foreign' || isLabelled);
  // A drain has not succeeded while a workload still lacks pods because of it.
  const isReached = hasReached(drain) && !(cause.why && drain.baselines.length);
  const ending = { ...commonFieldsOf(drain), ...cause, cordons, progressAt: now, isReached };
  return {
    state: cordons.length ? { ...ending, state: 'uncordoning', since: now, dueAt: now } : { ...ending, state: 'ended' },
  };
}

const stopped = ({ code, text }: Message, user?: string): AuditDraft => ({
  event: 'drain_stopped',
  code,
  detail: plainText(text),
  ...(user && { user }),
});

/** No pod is read after a stop, so this is all that the audit learns of evictions whose process has died. */
function unanswered({ asked = [], left: [target] }: ActiveDrain & { asked?: string[] }) {
  return asked.length && target ? { ...auditDetailsOf(target), unanswered: asked.length } : {};
}

export const stopWithReason = (
  drain: ActiveDrain,
  { code, text }: Message,
  now: number,
  user?: string,
): DrainTransition =>
  withEventsFirst(
    [{ ...stopped({ code, text }, user), ...unanswered(drain) }],
    finishDrain(drain, now, { why: { code, text } }),
  );

/** A termination cannot be called back, so its node and the lock are kept until it is settled. */
export function stopOnceSettled(drain: DrainIn<'terminating'>, { code, text }: Message, now: number, user?: string) {
  return { state: { ...drain, why: { code, text }, dueAt: now }, events: [stopped({ code, text }, user)] };
}
