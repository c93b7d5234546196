// Every way out of a drain leads through here, and so to the uncordon.
import { type Message, plain } from '../phrase.ts';
import type { Occurrence } from '../transition.ts';
import { type Course, commonOf, hasReached, type In } from './drain.ts';
import { after, type Step } from './step.ts';
import { audited, type Target } from './target.ts';

export function finish(drain: Course, now: number, cause: { why?: Message; unsure?: Target } = {}): Step {
  const cordons = drain.cordons.filter(({ state }) => state !== 'foreign');
  const ending = { ...commonOf(drain), ...cause, cordons, progressAt: now, isReached: hasReached(drain) };
  return {
    state: cordons.length ? { ...ending, state: 'uncordoning', since: now, dueAt: now } : { ...ending, state: 'ended' },
  };
}

const stopped = ({ code, text }: Message, user?: string): Occurrence => ({
  event: 'drain_stopped',
  code,
  detail: plain(text),
  ...(user && { user }),
});

/** No pod is read after a stop, so this is all that the audit learns of evictions whose process has died. */
function unanswered({ asked = [], left: [target] }: Course & { asked?: string[] }) {
  return asked.length && target ? { ...audited(target), unanswered: asked.length } : {};
}

export const stop = (drain: Course, { code, text }: Message, now: number, user?: string): Step =>
  after([{ ...stopped({ code, text }, user), ...unanswered(drain) }], finish(drain, now, { why: { code, text } }));

/** A termination cannot be called back, so its node and the lock are kept until it is settled. */
export function stopOnceSettled(drain: In<'terminating'>, { code, text }: Message, now: number, user?: string) {
  return { state: { ...drain, why: { code, text }, dueAt: now }, events: [stopped({ code, text }, user)] };
}
