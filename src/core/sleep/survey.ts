// What is found out about a whole cluster before its notice, and again before each try at its sleep.
import type { PriceList } from '../cost/cost.ts';
import { backOff } from '../duration.ts';
import type { Node, Pod, Read } from '../kubernetes/objects.ts';
import type { GroupEntry, Reading } from '../node-group/group.ts';
import { type Message, say } from '../phrase.ts';
import type { Request } from '../request/request.ts';
import { isSleeping, type Night, type Sleep, type SleepGroup, tryNow } from './sleep.ts';

/** Whether a replica of the bot runs in a cluster, or why that cannot be told. */
export type OwnCluster = boolean | { problem: string };

export type Survey = {
  /** The night's stage when the survey began. One that was made for the notice lacks what a sleep has to check. */
  forStage?: Night['stage'];
  /** The groups that the record does not have yet, or why the cluster could not be listed. */
  newGroups: Reading[] | { problem: string };
  isOwnCluster: OwnCluster;
  hasNodePools?: boolean;
  /** For the new groups, by id. Read only before the notice. */
  prices: Map<string, PriceList>;
  /** Read only before a sleep, and only where Kubernetes is read. */
  workloads?: Read<{ nodes: Node[]; pods: Pod[] }>;
  /** The cluster's approved starts and its recent changes. Loaded only before a sleep. */
  requests: Request[];
};

/** A group that was replaced under the same name has another ASG. */
export const isKnownGroup = ({ groups }: Sleep, { name, asgName }: GroupEntry) =>
  groups.some(({ ref }) => ref.name === name && ref.asgName === (asgName ?? ref.asgName));

/** Why nothing in the cluster may go to sleep just now. */
export function surveyObstacle({ cluster }: Sleep, survey: Survey): Message | undefined {
  const { newGroups, isOwnCluster, workloads } = survey;
  if (isOwnCluster === true)
    return { code: 'own-cluster', text: say`This bot runs in ${cluster}, so nothing would be left to wake it.` };
  if ('problem' in newGroups)
    return { code: 'unreadable', text: say`I could not list the groups of ${cluster}. ${newGroups.problem}` };
  if (isOwnCluster)
    return {
      code: 'own-cluster-unknown',
      text: say`${cluster} does not sleep while I cannot tell whether I run in it. ${isOwnCluster.problem}`,
    };
  if (workloads?.kind !== 'unreadable') return undefined;
  return {
    code: 'kubernetes-unreadable',
    text: say`${cluster} does not sleep while I cannot check it for running Jobs. ${workloads.problem}`,
  };
}

function skipNight(sleep: Sleep, night: Night, note: Message | undefined, now: number): Sleep {
  return {
    ...sleep,
    night: { ...night, stage: 'skipped', survey: undefined, note },
    groups: sleep.groups.filter((group) => isSleeping(group) || group.attempt).map((group) => tryNow(group, now)),
  };
}

/** Groups are added until one survey at the time of the sleep has read them all. A group that is created later is left alone. */
export function takeSurvey(sleep: Sleep, survey: Survey, now: number): Sleep {
  const { night } = sleep;
  if (night?.stage !== 'new' && night?.stage !== 'asleep') return sleep;
  const obstacle = surveyObstacle(sleep, survey);
  if (obstacle?.code === 'own-cluster') return skipNight(sleep, night, obstacle, now);

  const readings = night.survey && Array.isArray(survey.newGroups) ? survey.newGroups : [];
  const added = readings
    .flatMap((reading) => (reading.kind === 'found' ? reading.group.ref : []))
    .filter(({ id }) => !sleep.groups.some(({ ref }) => ref.id === id))
    .map(
      (ref): SleepGroup => ({
        ref,
        state: 'awake',
        since: now,
        retryAt: now,
        prices: survey.prices.get(ref.id),
        told: [],
      }),
    );
  const unread = readings.find((reading) => reading.kind === 'unreadable');
  const note: Message | undefined =
    obstacle ??
    (unread && { code: 'unreadable', text: say`I could not read a group of ${sleep.cluster}. ${unread.problem}` });
  const isRepeated = night.stage === 'asleep' && night.survey && (unread || 'problem' in survey.newGroups);
  return {
    ...sleep,
    groups: [...sleep.groups, ...added],
    night: {
      ...night,
      stage: night.stage === 'new' ? 'announced' : night.stage,
      survey: isRepeated && night.survey ? { ...night.survey, dueAt: backOff(night.survey.since, now) } : undefined,
      hasNodePools: survey.hasNodePools ?? night.hasNodePools,
      note,
    },
  };
}
