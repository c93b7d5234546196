// What keeps a group from sleeping, or from waking.
import type { Cluster } from '../cluster/cluster.ts';
import { isProtected, readOnlyRefusal } from '../cluster/policy.ts';
import { type Freeze, freezesOn, scopeOf, unfreezeCommand, withoutExceptions } from '../freeze/freeze.ts';
import type { Node, Pod } from '../kubernetes/objects.ts';
import { answersTo, title } from '../names.ts';
import type { Group, GroupRef } from '../node-group/group.ts';
import { clip, listSome, type Message, say } from '../phrase.ts';
import { awaitsStart } from '../preview/start.ts';
import { cardOf, changeTo, isStarted, type Request } from '../request/request.ts';
import { startTimeOf } from '../request/timing.ts';
import { pendingRestores, type Tracks } from '../timeline/timeline.ts';
import { nodesOf } from '../workloads/readiness.ts';
import { isNight, type Period } from './schedule.ts';
import type { Sleep } from './sleep.ts';

export function sparedByConfig(cluster: Cluster, ref: GroupRef): Message | undefined {
  const isIgnored = cluster.policy.sleep?.ignore.some((glob) => answersTo(ref, glob));
  const key = isIgnored ? 'ignore' : isProtected(cluster, ref) && 'protect';
  return key ? { code: 'spared', text: say`${title(ref)} stays awake (${key}).` } : undefined;
}

/** A start keeps its group awake for the whole night, also once it has run. */
export function sparedForStart(ref: GroupRef, { from, to }: Period, requests: Request[]): Message | undefined {
  const request = requests.find((one) => {
    const [change, startsAt = Infinity] = [changeTo(one, ref.id), startTimeOf(one)];
    return change && startsAt < to && (awaitsStart(one, change) || (isStarted(one) && startsAt >= from));
  });
  const start = { time: (request && startTimeOf(request)) ?? 0 };
  return (
    request && {
      code: 'spared-for-start',
      text: say`${title(ref)} stays awake all night, for a change that is approved to start ${start}: ${cardOf(request)}`,
    }
  );
}

/** A timer that only raised desired has nothing to restore, so it is on its request and not on the timeline. */
export function runningTimer(ref: GroupRef, tracks: Tracks, requests: Request[], now: number): Message | undefined {
  const ends = [
    ...pendingRestores(tracks).map(({ at }) => at),
    ...requests.flatMap((request) => changeTo(request, ref.id)?.timeUpAt ?? []),
  ];
  if (!ends.length) return undefined;
  const end = Math.max(...ends);
  const when = end > now ? say`ends ${{ time: end }}` : say`has put its sizes back`;
  return { code: 'timer-running', text: say`${title(ref)} stays awake until its timer ${when}.` };
}

/** A CI run with no controller counts as a Job too. */
export function runningJobs(group: Group, nodes: Node[], pods: Pod[]): Message | undefined {
  const names = new Set(nodesOf(group, nodes).map(({ name }) => name));
  const jobs = pods.filter((pod) => pod.runsToCompletion && !pod.isFinished && names.has(pod.node ?? ''));
  const listed = listSome([...new Set(jobs.map(({ namespace, workload }) => clip(`${namespace}/${workload}`, 80)))], 3);
  return jobs.length
    ? { code: 'job', text: say`${title(group.ref)} stays awake until its running Jobs have finished: ${listed}.` }
    : undefined;
}

/** A freeze with `except=scheduled` lets the schedule go on, but holds a `wake` that was typed under it at night. */
export function freezesHolding(sleep: Sleep, cluster: Cluster, task: 'sleep' | 'wake', freezes: Freeze[], now: number) {
  const askedAt = task === 'wake' && isNight(cluster.policy.sleep, now) ? (sleep.keptAwake?.at ?? 0) : 0;
  const isAskedUnder = ({ except, since }: Freeze) => except && since <= askedAt;
  return [...withoutExceptions(freezes), ...freezes.filter(isAskedUnder)];
}

/** `freezes` are those from `freezesHolding`. The text leaves out who set the freeze, which would mention them every night. */
export function heldByPolicy(cluster: Cluster, ref: GroupRef, task: string, freezes: Freeze[]): Message | undefined {
  if (readOnlyRefusal(cluster))
    return { code: 'read-only', text: say`${cluster.alias} is read-only (readOnly), which holds its ${task}.` };
  const [freeze] = freezesOn(freezes, cluster, ref.name);
  if (!freeze) return undefined;
  const end = freeze.until ? say` until ${{ time: freeze.until }}` : '';
  return {
    code: 'frozen',
    text: say`A freeze holds the ${task} of ${scopeOf(freeze)}${end}: “${freeze.reason}”. An approver can lift it: ${unfreezeCommand(freeze)}`,
  };
}
