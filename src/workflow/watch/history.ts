// A cluster's recent requests. Every release lists them, so the watch needs no word from whoever made them.
import { createHash } from 'node:crypto';
import { type Cluster, clusterIdOf } from '../../core/cluster/cluster.ts';
import { DAY } from '../../core/duration.ts';
import { WATCHED_FOR } from '../../core/watch/bounds.ts';
import type { Watch } from '../../core/watch/watch.ts';
import type { Context } from '../ports.ts';
import { indexes } from '../request/keys.ts';
import { loadAll } from '../request/queries.ts';
import { HISTORY_LENGTH } from '../request/record.ts';

/** `digest` changes whenever a request is added, and is missing if none is recent. */
export async function recentHistory({ store, clock }: Context, cluster: Cluster) {
  const entries = await store.latest(indexes.history(clusterIdOf(cluster)), HISTORY_LENGTH);
  // A request is listed by its approval or its start, and its write may come later.
  const ids = entries.filter(({ score }) => score > clock.now() - WATCHED_FOR - DAY).map(({ member }) => member);
  const digest = createHash('sha256').update(entries.map(({ member }) => member).join());
  return { ids, digest: ids.length ? digest.digest('base64url') : undefined };
}

export async function loadWatched(context: Context, cluster: Cluster, watch: Watch) {
  const { ids, digest } = await recentHistory(context, cluster);
  const entries = [...new Set([...ids, ...watch.requests])].map((member) => ({ member, score: 0 }));
  return { digest, requests: await loadAll(context, entries) };
}
