// What the bot remembers of one cluster's sleep: its latest night, and the sizes that its groups wake to.

import { z } from 'zod';
import { type Cluster, type Config, clusterIdOf, findCluster } from '../cluster/cluster.ts';
import { priceListSchema } from '../cost/cost.ts';
import { NEVER } from '../duration.ts';
import { groupRefSchema } from '../node-group/group.ts';
import { messageSchema } from '../phrase.ts';
import { capacityCountSchema } from '../resource/outcome.ts';
import { type Sizes, sizesSchema } from '../sizes.ts';
import { attemptSchema } from '../write/attempt.ts';

const sleepGroupSchema = z.object({
  ref: groupRefSchema,
  /** `starting`: its wake is written, and its nodes are being counted. `lost`: it was deleted or replaced while it slept. */
  state: z.enum(['awake', 'asleep', 'starting', 'lost']),
  /** The sizes to wake to. While a sleep's write is on its way, its plan holds them. */
  saved: sizesSchema.optional(),
  /** Why the group is left alone for the rest of this night. */
  spared: messageSchema.optional(),
  /** When its sleep, its wake or the count of its nodes began, and when that is next tried. */
  since: z.number(),
  retryAt: z.number(),
  /** What the last try waited for, or why it failed. */
  note: messageSchema.optional(),
  /** Set during a try, which holds the group's lock. */
  attempt: attemptSchema.optional(),
  /** What the attempt's write is for. */
  sending: z.enum(['sleep', 'wake']).optional(),
  count: capacityCountSchema.optional(),
  /** They are read before the notice, so that no write waits for them. */
  prices: priceListSchema.optional(),
  /** The most that the nodes which the sleep removed cost an hour, if that is known. */
  hourlyCost: z.number().optional(),
  /** The topics about this group that the channel has heard since the cluster last began to sleep or wake. */
  told: z.array(z.string()),
});
export type SleepGroup = z.infer<typeof sleepGroupSchema>;

const nightSchema = z.object({
  /** `new` has yet to be surveyed for its notice. In a night that is `skipped`, the whole cluster stays awake. */
  stage: z.enum(['new', 'announced', 'skipped', 'asleep', 'waking', 'ended']),
  /** It tells this night from another of the same cluster. */
  createdAt: z.number(),
  /** The night as the schedule has it. */
  from: z.number(),
  to: z.number(),
  /** Later than `from` after a `wake`. The sleep also waits until its notice has run in full. */
  sleepAt: z.number(),
  noticeMs: z.number(),
  /** When Slack confirmed a message that announces this night. */
  noticedAt: z.number().optional(),
  channel: z.string(),
  /** The id of the message's record, and Slack's timestamp of the notice. */
  messageId: z.string().optional(),
  ts: z.string().optional(),
  /** Set while the cluster's groups have yet to be listed, which is done before the notice and again at the sleep. */
  survey: z.object({ since: z.number(), dueAt: z.number() }).optional(),
  /** What holds the whole cluster awake. */
  note: messageSchema.optional(),
  hasNodePools: z.boolean().optional(),
  hasSlept: z.boolean().optional(),
  /** When the night ended, by the schedule or by a `wake`. */
  endedAt: z.number().optional(),
});
export type Night = z.infer<typeof nightSchema>;

/** With `channel` it is a new message, and otherwise a reply to the night's message. */
export const sleepNoticeSchema = z.object({
  place: z.enum(['thread', 'channel']),
  text: messageSchema.shape.text,
  mention: z.array(z.string()).optional(),
});
export type SleepNotice = z.infer<typeof sleepNoticeSchema>;

export const sleepSchema = z.object({
  cluster: z.string(),
  clusterId: z.string(),
  /** The config that the record was last compared with, as `settingsOf` gives it. Missing if the cluster has left the config. */
  settings: z.string().optional(),
  /** When the schedule next calls for something. */
  checkAt: z.number().optional(),
  /** The latest `wake`, or Keep awake. */
  keptAwake: z.object({ at: z.number(), until: z.number() }).optional(),
  night: nightSchema.optional(),
  groups: z.array(sleepGroupSchema),
  outbox: z.array(sleepNoticeSchema),
  /** The night's message has this record's latest summary, and its outbox. */
  isReported: z.boolean(),
});
export type Sleep = z.infer<typeof sleepSchema>;

export const newSleep = (cluster: Cluster): Sleep => ({
  cluster: cluster.alias,
  clusterId: clusterIdOf(cluster),
  groups: [],
  outbox: [],
  isReported: true,
});

/** The record's cluster, also if the config now reaches it through another role. */
export function clusterOfSleep(config: Config, sleep: Sleep): Cluster | undefined {
  const cluster = findCluster(config, sleep);
  return cluster && sleep.clusterId.endsWith(`/${cluster.region}/${cluster.name}`) ? cluster : undefined;
}

/** A cluster with a new id gets a new record. The old record has no schedule then, so it wakes its groups. */
export const scheduleOf = (cluster: Cluster | undefined, { clusterId }: Sleep) =>
  cluster && clusterIdOf(cluster) === clusterId ? cluster.policy.sleep : undefined;

/** The parts of the config whose change must be acted on at once. */
export const settingsOf = (cluster: Cluster | undefined, sleep: Sleep) =>
  cluster &&
  JSON.stringify([cluster.alias, scheduleOf(cluster, sleep), cluster.policy.protect, cluster.policy.readOnly]);

const hasSentWrite = ({ attempt }: SleepGroup) => attempt !== undefined && attempt.state !== 'ready';

/** The group is or may be below the sizes that it had, and a wake has yet to write them. */
export const isSleeping = (group: SleepGroup) => group.saved !== undefined || hasSentWrite(group);

export type Task = 'sleep' | 'wake' | 'confirm' | 'count';

/** What a group needs next. A write that is on its way is always followed to its end first. */
export function taskOf({ night, settings }: Sleep, group: SleepGroup): Task | undefined {
  if (!settings) return undefined;
  if (hasSentWrite(group)) return 'confirm';
  if (night?.stage === 'asleep' && !group.spared) return group.state === 'asleep' ? undefined : 'sleep';
  if (group.saved) return 'wake';
  return group.state === 'starting' ? 'count' : undefined;
}

export const groupDueAt = (sleep: Sleep, group: SleepGroup) =>
  group.attempt?.dueAt ?? (taskOf(sleep, group) ? group.retryAt : NEVER);

export const sleepDueAt = (sleep: Sleep) =>
  Math.min(
    sleep.checkAt ?? NEVER,
    sleep.night?.survey?.dueAt ?? NEVER,
    ...sleep.groups.map((group) => groupDueAt(sleep, group)),
  );

/** The groups that should be awake, and do not have their sizes or their nodes yet. */
export const wakingGroups = (sleep: Sleep) =>
  sleep.groups.filter((group) => taskOf(sleep, group) && (sleep.night?.stage !== 'asleep' || group.spared));

/** When the wake is or was due. It stays in the past until every group has its nodes. */
export function wakeDueAt(sleep: Sleep): number | undefined {
  const { night, groups } = sleep;
  const waking = wakingGroups(sleep);
  if (waking.length) return Math.min(night?.endedAt ?? NEVER, ...waking.map(({ since }) => since));
  return night?.stage === 'asleep' && groups.some(isSleeping) ? night.to : undefined;
}

/** Each size at the higher of its two values. */
export const highestOf = (a: Sizes, b: Sizes = a): Sizes => ({
  min: Math.max(a.min, b.min),
  desired: Math.max(a.desired, b.desired),
  max: Math.max(a.max, b.max),
});

/** Has the group tried at once, with the pauses between tries starting anew. */
export const tryNow = (group: SleepGroup, now: number): SleepGroup => ({
  ...group,
  since: now,
  retryAt: now,
  note: undefined,
});
