// EKS keeps a copy of desired, which lags behind the ASG. It may report success for a desired that equals that copy,
// and not pass it on. An undo straight after a drain sends exactly such a desired.

import { scaleCommand } from '../../command/command.ts';
import { MINUTE } from '../../duration.ts';
import { title } from '../../names.ts';
import type { GroupRef } from '../../node-group/group.ts';
import type { GroupPlan } from '../../node-group/plan.ts';
import { type Message, say } from '../../phrase.ts';
import { clamp, formatSizes, type Sizes, sameBounds } from '../../sizes.ts';

/** Returns a message if a managed group's desired is still where it would be had the write left desired out. */
export function describeIgnoredDesired(
  ref: GroupRef,
  { before, after, write }: GroupPlan,
  live: Sizes,
): Message | undefined {
  const isUnmoved = live.desired !== after.desired && live.desired === clamp(before.desired, after.min, after.max);
  if (ref.kind !== 'managed' || write.desired === undefined || !isUnmoved || !sameBounds(live, after)) return undefined;
  // A higher min makes the ASG itself raise desired, and the end of a timer removes no node.
  const advice =
    after.desired > live.desired
      ? say`To get the nodes now: ${scaleCommand(ref, { min: after.desired }, { forMs: 10 * MINUTE })}`
      : say`Ask again in a few minutes.`;
  return {
    code: 'sizes-differ',
    text: say`Desired did not change: ${title(ref)} is at ${formatSizes(live)}, which differs from the ${formatSizes(after)} that I asked AWS for. Either EKS ignored it, because its own record of desired had that number already, or an autoscaler moved it back. ${advice}`,
  };
}
