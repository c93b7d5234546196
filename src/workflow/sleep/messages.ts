// Each cluster reports how its night stands to the message that it shares with others, and that message goes to Slack.
import { afterSleepPost, nextPost, type PlannedPost } from '../../core/card/sleep-delivery.ts';
import { canJoin, messageIdOf, type SleepMessage, withReport } from '../../core/sleep/message.ts';
import type { Night, Sleep } from '../../core/sleep/sleep.ts';
import { type SleepSummary, summaryOf } from '../../core/sleep/summary.ts';
import { skipUnreadable, type Transaction } from '../engine/kind.ts';
import { reconciler } from '../engine/reconciler.ts';
import type { Context } from '../ports.ts';
import { due } from '../records/keys.ts';
import { SLEEP_MESSAGES, SLEEPS, saveSleep } from '../records/sleeps.ts';

/** The night's own message, or else the first for its channel and time that it may still join. */
async function openMessage(transaction: Transaction, night: Night, number = 1): Promise<SleepMessage> {
  const id = night.messageId ?? messageIdOf(night, number);
  const message = await transaction.open(SLEEP_MESSAGES, id);
  if (!message) return { id, channel: night.channel, clusters: [], outbox: [] };
  const isOwn = night.messageId || canJoin(message, night, transaction.now);
  return isOwn ? message : openMessage(transaction, night, number + 1);
}

/** A report needs only the store. Reports go one at a time, since those of many clusters change the same record. */
export const SLEEP_REPORTS = reconciler<Sleep, undefined, never, undefined>({
  kind: SLEEPS,
  index: due.sleepReports,
  mostAtOnce: 1,

  async prepare(_, sleep, transaction) {
    if (sleep.isReported) return;
    const [night, summary] = [sleep.night, summaryOf(sleep)];
    if (!night || !summary) return transaction.save(SLEEPS, sleep.clusterId, { ...sleep, isReported: true });
    const message = await openMessage(transaction, night);
    transaction.save(SLEEP_MESSAGES, message.id, withReport(message, summary, sleep.outbox, transaction.now));
    const reported = { ...sleep, night: { ...night, messageId: message.id }, outbox: [], isReported: true };
    transaction.save(SLEEPS, sleep.clusterId, reported);
  },

  observe: async () => undefined,
  decide: () => [],
  act: async () => undefined,
  takeAnswer() {},
});

/** The cluster's notice runs from now. */
async function startNotice(context: Context, transaction: Transaction, message: SleepMessage, summary: SleepSummary) {
  const sleep = await transaction.open(SLEEPS, summary.clusterId).catch(skipUnreadable(context));
  const night = sleep?.night;
  if (!sleep || night?.createdAt !== summary.nightCreatedAt || night.noticedAt !== undefined) return;
  saveSleep(context, transaction, sleep, {
    state: { ...sleep, night: { ...night, noticedAt: summary.noticedAt, ts: message.ts } },
    events: [{ event: 'sleep_announced', card: { channel: message.channel, ts: message.ts } }],
  });
}

export const SLEEP_POSTS = reconciler<SleepMessage, undefined, PlannedPost, Parameters<typeof afterSleepPost>[1][]>({
  kind: SLEEP_MESSAGES,
  index: due.sleepMessages,
  hasNoDeadlines: true,
  observe: async () => undefined,

  decide(_, stored, __, transaction) {
    const { message, planned } = nextPost(stored, transaction.now);
    transaction.save(SLEEP_MESSAGES, message.id, message);
    return planned ? [planned] : [];
  },

  act: ({ messenger }, sentFrom, posts) =>
    Promise.all(
      posts.map(async (planned) => ({ sentFrom, planned, delivery: await messenger.showSleep(planned.post) })),
    ),

  async takeAnswer(context, stored, answers, transaction) {
    const { now } = transaction;
    const message = answers.reduce((state, answer) => afterSleepPost(state, answer, now), stored);
    transaction.save(SLEEP_MESSAGES, message.id, message);
    const noticed = message.clusters.filter(({ noticedAt }) => noticedAt === now);
    await Promise.all(noticed.map((summary) => startNotice(context, transaction, message, summary)));
  },
});
