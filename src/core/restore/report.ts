// What the thread hears when a timer ends.
import type { Cluster } from '../cluster/cluster.ts';
import { isProtected } from '../cluster/policy.ts';
import { scaleCommand } from '../command/command.ts';
import type { GroupRef } from '../node-group/group.ts';
import { type Group, title } from '../node-group/group.ts';
import { join, type Message, type Phrase, say } from '../phrase.ts';
import type { Plan } from '../plan.ts';
import { amount, clamp, formatSizes, machine, type Sizes } from '../sizes.ts';
import type { Transition } from '../transition.ts';
import { describeClosed, describeOwed, type Restore } from './ledger.ts';
import type { Owed } from './plan.ts';

/** The change whose timer it is. `plan` is what that change did. */
export type Timer = {
  group: GroupRef;
  plan: Plan;
  cluster?: Cluster;
  requester: string;
  reason?: string;
  told: string[];
};

/** Nobody may be looking, so a removal is suggested only where it is drained, and never from a group that is full. */
function surplus({ group, plan: { before, after }, cluster, reason }: Timer, live: Sizes): Phrase[] {
  const desired = clamp(before.desired, live.min, live.max);
  if (after.desired < before.desired || live.desired <= desired) return [];
  const stays = `Desired stays at ${live.desired}, which is ${amount(live.desired - desired, group.unit)} more than before: a timer removes none.`;
  if (live.desired >= live.max) return [say`${stays} The group is at its max, so it may need them all.`];
  const drains = cluster?.policy.kubernetes === 'drain' && group.unit === 'nodes' && !isProtected(cluster, group);
  const command = drains ? say` To drain them now: ${scaleCommand(group, { desired }, { reason })}` : '';
  return [say`${stays} An autoscaler can drain what is idle.${command}`];
}

/** For a timer that has nothing to restore, only a raised desired to speak of. */
export function timeUp(timer: Timer, live?: Group): Message {
  const { group, plan } = timer;
  const rest = live
    ? surplus(timer, live.sizes)
    : [say`A timer removes no ${machine(group.unit)}s, and I could not read how many there are now.`];
  const head = say`The time is up for ${title(group)}, whose desired was raised to ${plan.after.desired}${live ? `. It is now at ${formatSizes(live.sizes)}` : ''}.`;
  return { code: 'restore', text: join([head, ...rest], '\n') };
}

/** Tells the thread what was restored, skipped or is still owed, if any of that is new. */
export function report(
  restore: Restore,
  timer: Timer,
  live: Sizes | undefined,
  waiting: Owed[],
  asides: Phrase[] = [],
): Transition<Restore> {
  const news = restore.closed.slice(restore.reported);
  const stillOwed = waiting.map((owed) => {
    const condition = owed.field === 'max' ? 'desired fits under it' : 'max allows it';
    return say`Still owed: ${describeOwed([owed])} follows once ${condition}${owed.lapsesAt ? say`, or lapses ${{ time: owed.lapsesAt }}` : ''}.`;
  });
  const lines = [
    say`The time is up for ${title(timer.group)}${live ? `, now at ${formatSizes(live)}` : ''}.`,
    ...(news.length ? [say`${news.map(describeClosed).join('; ')}.`] : []),
    ...asides,
    ...stillOwed,
    ...(live ? surplus(timer, live) : []),
  ];
  const message = { code: 'restore', text: join(lines, '\n') };
  const state = { ...restore, reported: restore.closed.length };
  if (waiting.length && !timer.told.includes('restore-waiting'))
    return { state, notices: [{ ...message, once: 'restore-waiting' }] };
  return { state, notices: news.length ? [{ ...message, mention: [timer.requester] }] : [] };
}
