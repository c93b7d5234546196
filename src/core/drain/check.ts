// Whether a drain goes on, by the group and the clock.
import { formatDuration } from '../duration.ts';
import { type Group, isUpdating, unavailableReason } from '../node-group/group.ts';
import { cannotLaunch, causeOfShortage, type Shortage } from '../node-group/shortage.ts';
import { type Message, say } from '../phrase.ts';
import { type ActiveDrain, activeFieldsOf, type Cordon, type Drain, hasReached, lastToLeave } from './drain.ts';
import { type DrainInput, type DrainTransition, MAY_LAND_FOR } from './input.ts';
import { instanceOf, listFew, shortName } from './instance.ts';
import { finishDrain, stopWithReason } from './stop.ts';

/** A halt, or the end of the time for the node in hand. Neither needs a read. */
export function haltOrTimeout(
  drain: ActiveDrain & { state?: Drain['state'] },
  { now, timeoutMs, halt }: DrainInput,
): Message | undefined {
  if (halt || now < drain.since + timeoutMs) return halt;
  const current = drain.state === 'recovering' ? lastToLeave(drain) : drain.left[0];
  const node = current ? shortName(current) : 'the group';
  const obstacle = drain.waiting ? say` ${drain.waiting.text}` : [];
  return {
    code: 'drain-timeout',
    text: say`Draining ${node} timed out after ${formatDuration(timeoutMs)}.${obstacle}`,
  };
}

/** The drain with desired as it is now, and without the nodes that something else has removed. */
function withGroupRead<State extends ActiveDrain>(drain: State, group: Group, now: number): State {
  const gone = drain.left.filter((target) => !instanceOf(group, target));
  // A lifecycle hook can keep such a node up for hours, and an uncordon would send pods to their end on it.
  const isTerminating = ({ id }: Cordon) => group.instances.some((one) => one.id === id && one.isTerminating);
  return {
    ...drain,
    seen: group.sizes.desired,
    lastRead: group.sizes,
    left: drain.left.filter((target) => !gone.includes(target)),
    gone: [...drain.gone, ...gone],
    cordons: drain.cordons
      .filter((cordon) => !isTerminating(cordon))
      .map((cordon) => (gone.some(({ id }) => id === cordon.id) ? { ...cordon, goneBy: now + MAY_LAND_FOR } : cordon)),
  };
}

function reasonToStop(
  before: ActiveDrain,
  { left, gone, approved }: ActiveDrain,
  group: Group,
  name: string,
): Message | undefined {
  const { min, desired } = group.sizes;
  if (before.purpose === 'replace') return isUpdating(group) ? undefined : unavailableReason(group);
  if (desired > before.seen && !before.byName) {
    const text = say`Desired rose from ${before.seen} to ${desired} during the drain, so something wants more nodes.`;
    return { code: 'desired-rose', text };
  }
  if (!left.length) {
    const cause = gone.length ? `Something else removed ${listFew(gone.map(shortName))}. ` : '';
    const text = say`${cause}Desired is ${desired}, not ${approved}, and no other node is approved to go.`;
    return { code: 'none-left', text };
  }
  if (desired <= min) return { code: 'at-min', text: say`${name} is at its min of ${min}, so no more nodes can go.` };
  if (group.ref.unit !== 'nodes') return { code: 'not-nodes', text: say`${name}'s sizes are no longer node counts.` };
  return isUpdating(group) ? undefined : unavailableReason(group);
}

/** Why AWS would start no new node in the group. */
export function launchProblem(group: Group, shortage?: Shortage): Message | undefined {
  if (!cannotLaunch({ group, shortage })) return undefined;
  return { code: 'launch-failed', text: say`AWS cannot start a new node. ${causeOfShortage(group, shortage)}` };
}

export function checkDrain<State extends ActiveDrain>(
  before: State,
  group: Group,
  input: DrainInput,
): { end: DrainTransition } | { drain: State } {
  const { now, name } = input;
  const drain = withGroupRead(before, group, now);
  // Something else removed the node that was being replaced. Its workloads must still recover before the next node goes.
  if (hasReached(drain) && drain.purpose === 'replace' && drain.baselines.length)
    return {
      end: { state: { ...activeFieldsOf(drain), state: 'recovering', since: now, dueAt: now, waiting: undefined } },
    };
  if (hasReached(drain)) return { end: finishDrain(drain, now) };
  const why = reasonToStop(before, drain, group, name) ?? haltOrTimeout(before, input);
  if (why) return { end: stopWithReason(drain, why, now) };
  const isNextNode = drain.left[0]?.id !== before.left[0]?.id;
  return { drain: isNextNode ? { ...drain, since: now, progressAt: now, waiting: undefined } : drain };
}
