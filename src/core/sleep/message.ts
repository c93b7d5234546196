// The one message that clusters share when they have the same channel and the same time to sleep.

import { z } from 'zod';
import { formatDollars } from '../cost/cost.ts';
import { MINUTE, NEVER, SECOND } from '../duration.ts';
import { join, listSome, type Phrase, say } from '../phrase.ts';
import { type Night, type SleepNotice, sleepNoticeSchema } from './sleep.ts';
import { headlines, isAsleep, type SleepSummary, summarySchema } from './summary.ts';

/** The message waits until its clusters have been quiet for a second, and for 3 s at most, so that one call shows them all. */
const GATHER = { quiet: SECOND, most: 3 * SECOND };

export const sleepMessageSchema = z.object({
  id: z.string(),
  channel: z.string(),
  ts: z.string().optional(),
  postedAt: z.number().optional(),
  clusters: z.array(summarySchema),
  outbox: z.array(sleepNoticeSchema),
  /** When a cluster first and last reported something that Slack has yet to get. */
  changed: z.object({ first: z.number(), last: z.number() }).optional(),
  /** The content that Slack has, as JSON. */
  shown: z.string().optional(),
  failing: z.object({ since: z.number(), retryAt: z.number() }).optional(),
});
export type SleepMessage = z.infer<typeof sleepMessageSchema>;

export type SleepButton = 'keep_awake' | 'wake';
export type SleepContent = { text: Phrase; buttons: SleepButton[] };

export const messageIdOf = ({ channel, sleepAt }: Night, number: number) => `${channel}:${sleepAt}:${number}`;

/** An edit of an old message is no notice, so a cluster that comes late gets the next message. */
export const canJoin = ({ postedAt }: SleepMessage, { sleepAt }: Night, now: number) =>
  postedAt === undefined || now < Math.max(sleepAt, postedAt + MINUTE);

export function withReport(
  message: SleepMessage,
  summary: SleepSummary,
  notices: SleepNotice[],
  now: number,
): SleepMessage {
  const { clusters, outbox, changed, failing } = message;
  return {
    ...message,
    clusters: [...clusters.filter(({ clusterId }) => clusterId !== summary.clusterId), summary],
    outbox: [...outbox, ...notices],
    changed: { first: changed?.first ?? now, last: Math.max(now, (changed?.last ?? 0) + 1) },
    // A failure must not wait for the retry of an edit.
    failing: failing && notices.some(({ mention }) => mention) ? { ...failing, retryAt: now } : failing,
  };
}

export function messageDueAt({ changed, outbox, failing }: SleepMessage): number {
  const gathered = changed && Math.min(changed.last + GATHER.quiet, changed.first + GATHER.most);
  return Math.max(gathered ?? (outbox.length || failing ? 0 : NEVER), failing?.retryAt ?? 0);
}

export const awaitsNotice = ({ state, noticedAt }: SleepSummary) => state === 'announced' && noticedAt === undefined;

const willSleep = ({ state }: SleepSummary) => state === 'announced' || state === 'due';

function describeSaving(asleep: SleepSummary[]): Phrase | undefined {
  const dollars = asleep.reduce((sum, { saving }) => sum + (saving?.dollars ?? 0), 0);
  const rest = asleep.some(({ saving }) => !saving || saving.isPartial) ? ', counting only what I could price' : '';
  return dollars > 0 ? say`That saves up to ${formatDollars(dollars)} at list price${rest}.` : undefined;
}

export function contentOf({ clusters }: SleepMessage, now: number): SleepContent {
  const withPools = clusters.filter((one) => one.hasNodePools && (willSleep(one) || isAsleep(one)));
  const names = listSome(withPools.map(({ cluster }) => cluster).sort(), 10);
  const lines = [
    ...headlines(clusters, now),
    describeSaving(clusters.filter(isAsleep)),
    clusters.some(willSleep) && say`The nodes are removed without a drain, so the pods on them stop.`,
    names &&
      say`NodePools do not sleep. In ${names}, Karpenter may start nodes for the pods, or stop with the group that it runs on.`,
    ...clusters.toSorted((a, b) => a.cluster.localeCompare(b.cluster)).flatMap(({ remarks }) => remarks),
  ];
  return {
    text: join(
      lines.flatMap((line) => (line ? [line] : [])),
      '\n',
    ),
    buttons: [
      ...(clusters.some(willSleep) ? (['keep_awake'] as const) : []),
      ...(clusters.some(isAsleep) ? (['wake'] as const) : []),
    ],
  };
}
