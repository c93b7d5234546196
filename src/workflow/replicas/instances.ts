// Which instances the bot's replicas run on. Each replica keeps its own entry alive in the store.

import type { Cluster } from '../../core/cluster/cluster.ts';
import { MINUTE, SECOND } from '../../core/duration.ts';
import type { OwnInstance } from '../../core/node-group/own-node.ts';
import type { OwnCluster } from '../../core/sleep/survey.ts';
import { repeatUntilStopped } from '../engine/repeat.ts';
import type { Context } from '../ports.ts';

const RECORD_EVERY = 20 * SECOND;
/** An entry counts for this long after it was last recorded, so that of a dead replica expires. */
const ENTRY_LIFE = 2 * MINUTE;
const MOST_ENTRIES = 100;
/** Instance ids, scored by when each entry expires. */
const INDEX = 'replica-instances';

export type ReplicaContext = Context & {
  /** The id of the instance that this replica runs on, if that is known. */
  ownInstance?(): Promise<string | undefined>;
  /** Whether this replica is a pod of that cluster. */
  isOwnCluster?(cluster: Cluster): Promise<OwnCluster>;
};

/**
 * Remembers what `find` answers. Callers wait only for its first try. While the instance is unknown, each call starts
 * another try, whose answer a later call gets. `onUnknown` hears of each new problem once.
 */
export function rememberOwnInstance(find: () => Promise<OwnInstance>, onUnknown: (problem: string) => void) {
  let latest: OwnInstance | undefined;
  let trying: Promise<void> | undefined;
  async function tryOnce() {
    const found = await find();
    const reported = latest?.kind === 'unknown' ? latest.problem : undefined;
    if (found.kind === 'unknown' && found.problem !== reported) onUnknown(found.problem);
    [latest, trying] = [found, undefined];
  }
  return async () => {
    if (!latest || latest.kind === 'unknown') trying ??= tryOnce();
    if (!latest) await trying;
    return latest?.kind === 'instance' ? latest.id : undefined;
  };
}

export const startRecordingOwnInstance = (context: ReplicaContext) =>
  repeatUntilStopped(context, 'recording which instance the bot runs on', RECORD_EVERY, async () => {
    const member = await context.ownInstance?.();
    const score = context.clock.now() + ENTRY_LIFE;
    if (member) await context.store.commit({ add: [{ index: INDEX, member, score, keep: MOST_ENTRIES }] });
  });

/** This replica's instance counts even if the store lacks it, as it does just after a start or an outage of Redis. */
export async function loadReplicaInstances({ store, clock, ownInstance }: ReplicaContext): Promise<string[]> {
  const [entries, own] = await Promise.all([store.latest(INDEX, MOST_ENTRIES), ownInstance?.()]);
  const living = entries.filter(({ score }) => score > clock.now()).map(({ member }) => member);
  return own ? [own, ...living] : living;
}
