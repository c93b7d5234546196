// What `wake`, Keep awake and `sleep` do to a cluster's record.
import type { Cluster } from '../cluster/cluster.ts';
import { HOUR } from '../duration.ts';
import type { Freeze } from '../freeze/freeze.ts';
import { type Phrase, say } from '../phrase.ts';
import type { Transition } from '../transition.ts';
import { isKeptAwake } from './night.ts';
import { isNight } from './schedule.ts';
import { isSleeping, type Sleep } from './sleep.ts';
import { freezesHolding, heldByPolicy } from './stays-awake.ts';

export const DEFAULT_WAKE = 2 * HOUR;

export type Asker = { user: string; name?: string; reason?: string };

const actedBy = ({ user, name, reason }: Asker) => ({ user, reason, names: name ? { [user]: name } : undefined });

/** Has each group that waits tried at once. Its failures stay on record, so that nobody is mentioned twice. */
const retryGroups = (sleep: Sleep, now: number): Sleep => ({
  ...sleep,
  groups: sleep.groups.map((group) => ({ ...group, retryAt: Math.min(group.retryAt, now) })),
});

/** One wake never shortens another. */
export function keepAwake(sleep: Sleep, asker: Asker, forMs: number, now: number): Transition<Sleep> {
  const { name = 'Someone' } = asker;
  const until = Math.max(now + forMs, sleep.keptAwake?.until ?? 0);
  const stage = sleep.night?.stage;
  const did = stage === 'asleep' ? 'asked to wake' : stage === 'announced' && 'put off the sleep of';
  const text = say`${name} ${did || ''} ${sleep.cluster}, until ${{ time: until }}.`;
  return {
    state: {
      ...retryGroups(sleep, now),
      keptAwake: { at: now, until },
      outbox: did ? [...sleep.outbox, { place: 'thread', text }] : sleep.outbox,
    },
    events: [{ event: 'wake_requested', ...actedBy(asker), until: new Date(until).toISOString() }],
  };
}

/** The answer to a `wake` that is now on record. */
export function describeWake(sleep: Sleep, cluster: Cluster, freezes: Freeze[], now: number): Phrase {
  const until = sleep.keptAwake?.until ?? now;
  const sleeping = sleep.groups.filter(isSleeping);
  const holding = freezesHolding(sleep, cluster, 'wake', freezes, now);
  const [held] = sleeping.flatMap(({ ref }) => heldByPolicy(cluster, ref, 'wake', holding) ?? []);
  if (held) return say`${held.text}\nIf the freeze ends before ${{ time: until }}, the wake goes ahead then.`;
  const state = sleeping.length ? 'is waking, and stays' : 'stays';
  const then = isNight(cluster.policy.sleep, until)
    ? 'A notice then comes before it sleeps'
    : 'Its schedule has it awake then anyway';
  return say`${cluster.alias} ${state} awake until ${{ time: until }}. ${then}.`;
}

/** `sleep` only ends a wake, and only outside the cluster's windows. */
export function endWake(
  sleep: Sleep,
  cluster: Cluster,
  asker: Asker,
  now: number,
): Transition<Sleep> & { answer: Phrase } {
  const { alias, policy } = cluster;
  const { keptAwake } = sleep;
  if (!policy.sleep || !isNight(policy.sleep, now))
    return { state: sleep, answer: say`${alias} is inside its awake hours, so I did nothing.` };
  if (!keptAwake || !isKeptAwake(sleep, now))
    return { state: sleep, answer: say`${alias} already follows its schedule, so there is no wake to end.` };
  return {
    state: { ...sleep, keptAwake: { ...keptAwake, until: now } },
    events: [{ event: 'wake_ended', ...actedBy(asker) }],
    answer: say`The wake of ${alias} has ended. It sleeps after a notice in ${{ channel: policy.sleep.channel }}.`,
  };
}
