// How a cluster's sleep stands, for the night's message and for `status`, `history`, `handover` and the App Home.

import { z } from 'zod';
import { HOUR } from '../duration.ts';
import { groupBy } from '../lists.ts';
import { listSome, messageSchema, type Phrase, say } from '../phrase.ts';
import { plural } from '../sizes.ts';
import { sleepTimeOf } from './night.ts';
import { wakeCommand } from './refusal.ts';
import { isSleeping, type Night, type Sleep, taskOf, wakingGroups } from './sleep.ts';

const MOST_REMARKS = 5;
const NAMES_A_LINE = 30;

export const summarySchema = z.object({
  cluster: z.string(),
  clusterId: z.string(),
  nightCreatedAt: z.number(),
  /** `due`: its time has come, and no group sleeps yet. `unwoken`: the night is over, and the wake is not. */
  state: z.enum(['announced', 'due', 'asleep', 'partly-asleep', 'waking', 'awake', 'unwoken', 'stays-awake']),
  sleepAt: z.number(),
  wakeAt: z.number(),
  noticeMs: z.number(),
  noticedAt: z.number().optional(),
  /** Set if a `wake` ended the night. */
  awakeUntil: z.number().optional(),
  hasNodePools: z.boolean().optional(),
  /** The most that the sleeping groups save until the wake, at list price. With `isPartial`, a group's price is not known. */
  saving: z.object({ dollars: z.number(), isPartial: z.boolean() }).optional(),
  /** What stays awake and why, and what the sleep or the wake waits for. */
  remarks: z.array(messageSchema.shape.text),
});
export type SleepSummary = z.infer<typeof summarySchema>;

function stateOf(sleep: Sleep, { stage, hasSlept }: Night): SleepSummary['state'] {
  const { groups } = sleep;
  if (stage === 'new' || stage === 'announced') return 'announced';
  if (stage === 'waking') return 'waking';
  if (stage === 'skipped') return 'stays-awake';
  if (stage === 'ended') {
    if (!hasSlept) return 'stays-awake';
    return groups.some((group) => isSleeping(group) || group.state === 'starting') ? 'unwoken' : 'awake';
  }
  const isPending = sleep.night?.survey || groups.some((group) => !group.spared && taskOf(sleep, group));
  if (!groups.some(({ state }) => state === 'asleep')) return isPending ? 'due' : 'stays-awake';
  return isPending ? 'partly-asleep' : 'asleep';
}

function remarksOf(sleep: Sleep, night: Night): Phrase[] {
  const isOver = night.stage === 'waking' || night.stage === 'ended';
  const notes = [
    (!isOver || night.note?.code === 'own-cluster') && night.note,
    ...sleep.groups.map((group) => {
      const isCurrent = !isOver || taskOf(sleep, group) || group.state === 'lost';
      return isCurrent && (group.note ?? group.spared);
    }),
  ];
  const texts = new Map(notes.flatMap((note) => (note ? [[JSON.stringify(note.text), note.text] as const] : [])));
  const more = texts.size - MOST_REMARKS;
  const rest = more > 0 ? [say`…and ${plural(more, 'more remark')} about ${sleep.cluster}.`] : [];
  return [...[...texts.values()].slice(0, MOST_REMARKS), ...rest];
}

/** Karpenter may start other nodes for the pods, so a cluster with NodePools has no saving that is known. */
function savingOf({ groups }: Sleep, night: Night): SleepSummary['saving'] {
  if (night.stage !== 'asleep' || night.hasNodePools) return undefined;
  const asleep = groups.filter(({ state }) => state === 'asleep');
  return {
    dollars: asleep.reduce((sum, { hourlyCost = 0, since }) => sum + (hourlyCost * (night.to - since)) / HOUR, 0),
    isPartial: asleep.some(({ hourlyCost }) => hourlyCost === undefined),
  };
}

/** Undefined until the cluster has a night to announce. */
export function summaryOf(sleep: Sleep): SleepSummary | undefined {
  const { cluster, clusterId, night, keptAwake } = sleep;
  if (!night || night.stage === 'new') return undefined;
  const { createdAt, sleepAt, to, noticeMs, noticedAt, hasNodePools, endedAt = to } = night;
  const isCutShort = endedAt < to && keptAwake !== undefined && keptAwake.at >= createdAt;
  return {
    ...{ cluster, clusterId, sleepAt, noticeMs, noticedAt, hasNodePools },
    nightCreatedAt: createdAt,
    state: stateOf(sleep, night),
    wakeAt: to,
    awakeUntil: isCutShort && keptAwake.until < to ? keptAwake.until : undefined,
    saving: savingOf(sleep, night),
    remarks: remarksOf(sleep, night),
  };
}

/** The sentence about clusters that stand alike. `names` is left empty to find out which do. */
function headline(summary: SleepSummary, names: string[], now: number): Phrase {
  const who = names.join(', ');
  const verb = (one: string, several: string) => (names.length > 1 ? several : one);
  const until = say`until ${{ time: summary.wakeAt }}`;
  const kept = summary.awakeUntil ? say` until ${{ time: summary.awakeUntil }}. A new notice follows then` : '';
  switch (summary.state) {
    case 'announced':
      return say`🌙 ${who} ${verb('goes', 'go')} to sleep ${{ time: sleepTimeOf(summary, now) }}, ${until}.`;
    case 'due':
      return say`🌙 ${who} ${verb('is', 'are')} due to sleep, ${until}.`;
    case 'asleep':
      return say`💤 ${who} ${verb('is', 'are')} asleep ${until}.`;
    case 'partly-asleep':
      return say`💤 ${who} ${verb('is', 'are')} partly asleep, ${until}.`;
    case 'waking':
      return say`⏳ ${who} ${verb('is', 'are')} waking${kept && say`, to stay awake${kept}`}.`;
    case 'awake':
      return say`☀️ ${who} slept, and ${verb('is', 'are')} awake again${kept}.`;
    case 'unwoken':
      return say`🔴 ${who} did not wake in full. More: ${{ command: 'status' }}`;
    case 'stays-awake':
      return say`☀️ ${who} ${verb('stays', 'stay')} awake${kept}.`;
  }
}

/** Clusters that stand alike, to the minute, share a line. */
export function headlines(summaries: SleepSummary[], now: number, linkOf = (_: SleepSummary): Phrase => []): Phrase[] {
  const toMinutes = (key: string, value: unknown) =>
    key === 'time' ? new Date(Number(value)).toISOString().slice(0, 16) : value;
  const sorted = summaries.toSorted((a, b) => a.cluster.localeCompare(b.cluster, 'en', { numeric: true }));
  const alike = groupBy(sorted, (summary) => JSON.stringify([headline(summary, [], now), linkOf(summary)], toMinutes));
  return [...alike.values()].flatMap((all) =>
    all.flatMap((summary, index) => {
      const names = all.slice(index, index + NAMES_A_LINE).map(({ cluster }) => cluster);
      return index % NAMES_A_LINE ? [] : [say`${headline(summary, names, now)}${linkOf(summary)}`];
    }),
  );
}

export const isAsleep = ({ state }: SleepSummary) => state === 'asleep' || state === 'partly-asleep';

/** The lines of a list: wakes that are late first, then what sleeps and until when, then what is kept awake. */
export function describeSleeps(sleeps: Sleep[], now: number): Phrase[] {
  const waking = sleeps.flatMap((sleep) => {
    const groups = sleep.settings ? wakingGroups(sleep) : sleep.groups;
    const names = listSome(
      groups.map(({ ref }) => ref.label),
      5,
    );
    const why = sleep.settings ? (groups.find(({ note }) => note)?.note?.text ?? '') : 'It has left my config.';
    return groups.length ? [say`⏳ ${sleep.cluster} has yet to wake ${names}. ${why}`] : [];
  });
  const current = sleeps
    .flatMap((sleep) => summaryOf(sleep) ?? [])
    .filter((summary) => isAsleep(summary) || summary.state === 'announced' || summary.state === 'due');
  function linkOf({ clusterId }: SleepSummary): Phrase {
    const { channel = '', ts } = sleeps.find((sleep) => sleep.clusterId === clusterId)?.night ?? {};
    return ts ? say` ${{ card: { channel, ts } }}` : [];
  }
  const [first, ...others] = current.filter(isAsleep);
  const kept = sleeps.flatMap(({ cluster, keptAwake }) =>
    keptAwake && keptAwake.until > now ? [say`☀️ ${cluster} is kept awake until ${{ time: keptAwake.until }}.`] : [],
  );
  return [
    ...waking,
    ...headlines(current, now, linkOf),
    ...((current.length === 1 && current[0]?.remarks) || []),
    ...(first ? [say`To wake ${others.length ? 'one' : 'it'} now: ${wakeCommand(first.cluster)}`] : []),
    ...kept,
  ];
}
