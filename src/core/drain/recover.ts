// After a termination. Some pods can be placed, or have to start again, only once their node has gone.
// The drain goes on when those are Ready too.

import type { Group } from '../node-group/group.ts';
import { type Message, say } from '../phrase.ts';
import { missingPods, withBaselines } from './baseline.ts';
import { checkDrain, haltOrTimeout, launchProblem } from './check.ts';
import { type ActiveDrain, activeFieldsOf, type DrainIn, lastToLeave, NEW_TURN } from './drain.ts';
import type { DrainInput, DrainObservation, DrainTransition } from './input.ts';
import { listFew } from './instance.ts';
import { nextPollAt, unreadableMessage } from './pace.ts';
import { workloadName } from './rules.ts';
import { stopWithReason } from './stop.ts';

export function beginNextTurn(active: ActiveDrain, group: Group, input: DrainInput): DrainTransition {
  const checked = checkDrain({ ...active, baselines: [] }, group, input);
  return 'end' in checked
    ? checked.end
    : { state: { ...checked.drain, state: 'evicting', asked: [], turn: NEW_TURN, dueAt: input.now } };
}

export function awaitRecovery(
  drain: DrainIn<'recovering'>,
  { group: reading, nodePods, shortage }: DrainObservation,
  input: DrainInput,
): DrainTransition {
  const { now } = input;
  const group = reading?.kind === 'found' ? reading.group : undefined;
  const reads = nodePods?.kind === 'read' ? nodePods.value.workloads : undefined;
  const baselines = reads ? withBaselines(drain.baselines, [], reads) : drain.baselines;
  const awaited = baselines.filter((baseline) => {
    const read = reads?.get(baseline.id);
    return !read || missingPods(baseline, read, lastToLeave(drain)?.node) > 0;
  });
  if (group && !awaited.length)
    return beginNextTurn({ ...activeFieldsOf(drain), since: now, progressAt: now, waiting: undefined }, group, input);

  const names = listFew((awaited.length ? awaited : baselines).map(workloadName));
  const waiting: Message =
    nodePods?.kind === 'unreadable'
      ? unreadableMessage(nodePods.problem)
      : { code: 'readiness', text: say`New pods of ${names} are not Ready yet.` };
  const next = { ...drain, baselines, waiting, lastRead: group?.sizes ?? drain.lastRead };
  const why = (group && drain.purpose === 'replace' && launchProblem(group, shortage)) || haltOrTimeout(next, input);
  return why ? stopWithReason(next, why, now) : { state: { ...next, dueAt: nextPollAt(next, input) } };
}
