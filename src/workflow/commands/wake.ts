// The wake and sleep commands, and the buttons of a sleep's message.
import { type Cluster, clusterIdOf } from '../../core/cluster/cluster.ts';
import { type Command, formatCommand, type Target } from '../../core/command/command.ts';
import { join, listSome, type Phrase, type Refused, refusalText, refuse, say } from '../../core/phrase.ts';
import { type Asker, DEFAULT_WAKE, describeWake, endWake, keepAwake } from '../../core/sleep/keep-awake.ts';
import { newSleep } from '../../core/sleep/sleep.ts';
import { resolveClusters } from '../../core/target/clusters.ts';
import { load } from '../engine/kind.ts';
import { transact } from '../engine/transact.ts';
import type { Context } from '../ports.ts';
import { loadFreezes } from '../records/freezes.ts';
import { SLEEP_MESSAGES, SLEEPS, saveSleep } from '../records/sleeps.ts';
import { admitRequester, type Caller, profileOf } from '../roles.ts';
import { auditRefusal, typedGroups } from './refusals.ts';

export type WakeCommand = Extract<Command, { verb: 'wake' | 'sleep' }>;
export type Answered = { kind: 'answered'; text: Phrase };

/** Each cluster's record is saved alone, since the bot may be working on any of them. Returns the answer. */
async function carryOut(context: Context, cluster: Cluster, asker: Asker, command: Omit<WakeCommand, 'target'>) {
  const { verb, forMs = DEFAULT_WAKE } = command;
  const freezes = await loadFreezes(context);
  const { value: answer = [] } = await transact(context, async (transaction) => {
    const stored = (await transaction.open(SLEEPS, clusterIdOf(cluster))) ?? newSleep(cluster);
    const { now } = transaction;
    const ended = verb === 'sleep' ? endWake(stored, cluster, asker, now) : undefined;
    const saved = saveSleep(context, transaction, stored, ended ?? keepAwake(stored, asker, forMs, now));
    return ended?.answer ?? describeWake(saved, cluster, freezes, now);
  });
  return answer;
}

/** `channels` does not apply in the cluster's own sleep channel, which is where the buttons are. */
function admit(context: Context, cluster: Cluster, caller: Caller, isButton: boolean) {
  const { policy } = cluster;
  const isAnyChannel = isButton || caller.channel === policy.sleep?.channel;
  return admitRequester(
    context,
    isAnyChannel ? { ...cluster, policy: { ...policy, channels: undefined } } : cluster,
    caller,
  );
}

/** Acts on each cluster that the person may change, and says why not on the others. */
async function actOn(
  context: Context,
  caller: Caller,
  clusters: Cluster[],
  command: Omit<WakeCommand, 'target'> & { isButton?: boolean },
): Promise<Answered | Refused> {
  const { verb, reason, isButton = false } = command;
  const admissions = await Promise.all(clusters.map((cluster) => admit(context, cluster, caller, isButton)));
  const admitted = clusters.filter((_, index) => admissions[index]?.kind === 'admitted');
  const barred = clusters.filter((cluster) => !admitted.includes(cluster));
  const refused = admissions.find((admission) => admission.kind === 'refused');
  if (refused) await auditRefusal(context, caller, refused.refusal, typedGroups(barred, []), { reason, verb });
  if (refused && !admitted.length) return refused;

  const asker = { user: caller.user, name: (await profileOf(context, caller.user)).name, reason };
  const lines = await Promise.all(admitted.map((cluster) => carryOut(context, cluster, asker, command)));
  const names = listSome(
    barred.map(({ alias }) => alias),
    10,
  );
  const left = refused ? [say`I did nothing to ${names}. ${refusalText(refused.refusal)}`] : [];
  return { kind: 'answered', text: join([...left, ...lines], '\n') };
}

export async function wakeOrSleep(context: Context, caller: Caller, command: WakeCommand): Promise<Answered | Refused> {
  const retype = (target: Target) => formatCommand(command.verb, target, {}, command);
  const resolved = resolveClusters(context.config, command.target, retype);
  if (resolved.kind === 'refused') return resolved;
  const clusters = resolved.clusters.filter(({ policy }) => policy.sleep);
  if (clusters.length) return actOn(context, caller, clusters, command);
  const names = listSome(
    resolved.clusters.map(({ alias }) => alias),
    10,
  );
  return refuse('no-schedule', say`The config gives ${names} no sleep schedule (sleep), so there is nothing to do.`);
}

/** Keep awake and Wake do the same: two hours, for every cluster of the message whose id is `value`. */
export async function onWakeButton(context: Context, { value, ...caller }: Caller & { value: string }) {
  const ids = (await load(context, SLEEP_MESSAGES, value))?.clusters.map(({ clusterId }) => clusterId) ?? [];
  const clusters = context.config.clusters.filter((one) => one.policy.sleep && ids.includes(clusterIdOf(one)));
  return clusters.length
    ? actOn(context, caller, clusters, { verb: 'wake', isButton: true })
    : refuse('no-schedule', say`No cluster of this message has a sleep schedule any more.`);
}
