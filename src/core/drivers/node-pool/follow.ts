// After a write is applied, the bot checks that the pool still has the limits. It follows a raise that was made for
// Pending pods until they have nodes. It never writes again because of what it finds.

import { formatCommand } from '../../command/command.ts';
import { targetOf, title } from '../../names.ts';
import type { Pool } from '../../node-pool/pool.ts';
import { belowUsageWarning } from '../../node-pool/warnings.ts';
import type { Message } from '../../phrase.ts';
import { say } from '../../phrase.ts';
import { changedFields, loweredFields } from '../../plan.ts';
import { auditReason } from '../../reasons.ts';
import { countFollowedPods, countLater, LONGEST_COUNT, laterWriteOf, reportOnce } from '../../resource/counting.ts';
import type { CountInput } from '../../resource/driver.ts';
import type { Outcome } from '../../resource/outcome.ts';
import { settle, writeEvent } from '../../resource/outcome.ts';
import type { FieldValues } from '../../sizes.ts';
import { assignments, formatSizes, pickFields } from '../../sizes.ts';
import { describeWriter } from '../../timeline/timeline.ts';
import type { Transition } from '../../transition.ts';
import { sequence } from '../../transition.ts';
import { describePods } from '../../workloads/demand.ts';

function reportRevert(applied: Outcome, lost: FieldValues, { ref, sizes }: Pool, input: CountInput) {
  const text = say`${title(ref)} no longer has ${assignments(lost, ref)}: it is at ${formatSizes(sizes, ref)}. Someone or something else changed or reverted it, and I leave it as it is.`;
  const message: Message = { code: 'sizes-differ', text };
  const event = writeEvent('sizes_differ', input, applied, { result: sizes, ...auditReason(message) });
  return sequence<Outcome>(
    { ...applied, differed: sizes },
    (outcome) => reportOnce(outcome, input, 'bounds-differ', message, event),
    (outcome) => settle(outcome, input, message),
  );
}

function stopWaiting(outcome: Outcome, input: CountInput) {
  const waiting = outcome.pods?.waiting;
  const fact = waiting
    ? `${describePods(waiting)} that this raise was for still ${waiting === 1 ? 'has' : 'have'} no node`
    : 'I cannot tell from Kubernetes whether the pods have nodes';
  const status = { command: formatCommand('status', targetOf(input.resource)) };
  const message: Message = {
    code: 'shortfall',
    text: say`After 15 minutes ${fact}, and I have stopped counting. More: ${status}`,
  };
  return sequence<Outcome>(
    outcome,
    (state) => reportOnce(state, input, 'shortfall', message),
    (state) => settle(state, input, message),
  );
}

export function followPool(applied: Outcome, pool: Pool, input: CountInput): Transition<Outcome> {
  const { observation, tracks, workloads, now } = input;
  const { plan } = applied;
  if (!plan) return settle(applied, input);
  const limit = applied.at + LONGEST_COUNT;
  const live: FieldValues = pool.sizes;
  const moved = changedFields(plan).filter((field) => live[field] !== plan.after[field]);
  const laterWrite = laterWriteOf(applied, moved, tracks, live);
  // A later raise serves the same pods, so a card that follows pods goes on following them.
  const isRaisedFurther = laterWrite && workloads && !loweredFields({ before: plan.after, after: live }).length;
  if (laterWrite && !isRaisedFurther)
    return settle(applied, input, { code: 'later-request', text: say`Since changed by ${describeWriter(laterWrite)}` });
  // The other request's write shows in the timeline only once it has ended.
  if (moved.length && observation.isLockedByOther && now < limit) return countLater(applied, now);
  if (moved.length && !isRaisedFurther) return reportRevert(applied, pickFields(plan.after, moved), pool, input);

  const outcome = { ...applied, pods: countFollowedPods(input) };
  if (!outcome.pods || outcome.pods.waiting === 0) return settle(outcome, input, belowUsageWarning(pool, plan));
  return now < limit ? countLater(outcome, now) : stopWaiting(outcome, input);
}
