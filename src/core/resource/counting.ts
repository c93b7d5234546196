// What every driver needs to follow a write after it is applied.

import { MINUTE, retryTime } from '../duration.ts';
import { countPending } from '../kubernetes/pending.ts';
import type { Message } from '../phrase.ts';
import type { Field, FieldValues } from '../sizes.ts';
import type { Tracks } from '../timeline/timeline.ts';
import { writeBehind } from '../timeline/timeline.ts';
import type { AuditDraft } from '../transition.ts';
import type { CountInput } from './driver.ts';
import type { CapacityCount, Outcome } from './outcome.ts';
import { noticeKey } from './outcome.ts';

export const LONGEST_COUNT = 15 * MINUTE;

export const countLater = (outcome: Outcome, now: number, until = outcome.at + LONGEST_COUNT) => ({
  state: { ...outcome, countAt: retryTime(outcome.at, now, until) },
});

/** For a change that was made for Pending pods: how many of them have no node. It has no number if that is not known. */
export function countFollowedPods({
  workloads,
  observation: { pendingPods },
}: Pick<CountInput, 'observation' | 'workloads'>): CapacityCount['pods'] {
  if (!workloads) return undefined;
  if (pendingPods?.kind !== 'read') return {};
  const waiting = countPending(pendingPods.value, workloads);
  return waiting || !pendingPods.value.isCut ? { waiting } : {};
}

/** The bot's own write that has moved one of these fields since the outcome. */
export const laterWriteOf = (applied: Outcome, moved: Field[], tracks: Tracks, live: FieldValues) =>
  moved
    .map((field) => writeBehind(tracks, field, live))
    .find((write) => write && write.at >= (applied.write?.sentAt ?? applied.at));

/** Posts a notice with its audit event, unless the thread has had that topic already. */
export function reportOnce(outcome: Outcome, input: CountInput, topic: string, message: Message, event?: AuditDraft) {
  const once = noticeKey(input, topic);
  return (
    !input.sentNotices.includes(once) && {
      state: outcome,
      events: event ? [event] : [],
      notices: [{ ...message, once }],
    }
  );
}
