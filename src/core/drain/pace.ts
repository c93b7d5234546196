import { backOff, SECOND } from '../duration.ts';
import { type Message, say } from '../phrase.ts';
import { clamp } from '../sizes.ts';
import type { ActiveDrain, DrainIn } from './drain.ts';
import type { DrainInput } from './input.ts';

/** Brisk while things move, and gentle once they have stood still for half a minute. */
export function nextPollAt({ progressAt, since }: ActiveDrain, { now, timeoutMs }: DrainInput): number {
  return Math.min(now + Math.round(clamp((now - progressAt) / 8, SECOND / 2, 4 * SECOND)), since + timeoutMs);
}

/** Something failed that may pass. The node's timeout ends the retries. */
export function retryLater<State extends DrainIn<'cordoning' | 'evicting'>>(
  drain: State,
  waiting: Message,
  { now, timeoutMs }: DrainInput,
): State {
  const failingSince = drain.failingSince ?? now;
  return { ...drain, waiting, failingSince, dueAt: Math.min(backOff(failingSince, now), drain.since + timeoutMs) };
}

export const unreadableMessage = (problem: string): Message => ({ code: 'unreadable', text: say`${problem}` });
