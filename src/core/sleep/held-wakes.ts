// The wakes that a freeze will hold. The freeze's announcement names them, and their threads are told.
import type { Config } from '../cluster/cluster.ts';
import { type Freeze, freezesAt, freezesOn, scopesOf, withoutExceptions } from '../freeze/freeze.ts';
import { join, type Phrase, say } from '../phrase.ts';
import { clusterOfSleep, isSleeping, type Sleep, type SleepGroup, wakeDueAt } from './sleep.ts';

const MOST_NAMED = 10;

/** A group that is awake has no wake to hold, since a freeze holds its sleep too. */
function freezesOnWake(sleep: Sleep, group: SleepGroup, config: Config, freezes: Freeze[], now: number): Freeze[] {
  const cluster = clusterOfSleep(config, sleep);
  const inForce = withoutExceptions(freezesAt(freezes, Math.max(wakeDueAt(sleep) ?? now, now)));
  return cluster && isSleeping(group) ? freezesOn(inForce, cluster, group.ref.name) : [];
}

/** Empty if `freezes` hold none. */
export function describeHeldWakes(sleeps: Sleep[], config: Config, freezes: Freeze[], now: number): Phrase {
  const lines = sleeps.flatMap((sleep) => {
    const holding = sleep.groups.flatMap((group) => freezesOnWake(sleep, group, config, freezes, now));
    return holding.length ? [say`• ${scopesOf(holding)}, due to wake ${{ time: wakeDueAt(sleep) ?? now }}`] : [];
  });
  if (!lines.length) return [];
  return join(
    [
      say`⚠️ This freeze holds ${lines.length > 1 ? `${lines.length} wakes` : 'a wake'}:`,
      ...lines.slice(0, MOST_NAMED),
      ...(lines.length > MOST_NAMED ? [say`…and ${lines.length - MOST_NAMED} more.`] : []),
      say`What sleeps stays asleep until the freeze ends. To let wakes go on, lift it and set it again with except=scheduled.`,
    ],
    '\n',
  );
}

/** A freeze has begun or ended. What a freeze was holding is tried at once, and the thread hears of a new hold on the wake. */
export function afterFreezeChange(sleep: Sleep, config: Config, freezes: Freeze[], now: number): Sleep {
  const topicOf = ({ since }: Freeze) => `freeze ${since}`;
  const untold = (group: SleepGroup) =>
    sleep.night?.stage === 'asleep'
      ? freezesOnWake(sleep, group, config, freezes, now).filter((freeze) => !group.told.includes(topicOf(freeze)))
      : [];
  const news = sleep.groups.flatMap(untold);
  const text = say`🧊 A freeze on ${scopesOf(news)} will hold the wake that is due ${{ time: sleep.night?.to ?? now }}, unless an approver lifts it.`;
  return {
    ...sleep,
    groups: sleep.groups.map((group) => ({
      ...(group.note?.code === 'frozen' ? { ...group, since: now, retryAt: now } : group),
      told: [...group.told, ...untold(group).map(topicOf)],
    })),
    outbox: news.length ? [...sleep.outbox, { place: 'thread', text }] : sleep.outbox,
  };
}
