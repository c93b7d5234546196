// The drains and other changes that are being carried out, and the drains that could not uncordon their nodes.
import type { Cluster } from '../../core/cluster/cluster.ts';
import { stuckNodes } from '../../core/drain/uncordon.ts';
import { awaitsStart } from '../../core/preview/start.ts';
import { type Change, isRemoval, isUnderWay } from '../../core/request/change.ts';
import { drainStepsOf } from '../../core/scale-down/choose.ts';
import { loadAll } from '../engine/kind.ts';
import type { Context } from '../ports.ts';
import { indexes } from '../records/keys.ts';
import { HISTORY_LENGTH, REQUESTS } from '../records/requests.ts';
import { type Entry, entriesWith, scopeOf, WHOLE_INDEX } from '../status/pending.ts';

const isUncordoning = (change: Change) =>
  drainStepsOf(change).some(({ drain }) => drain && drain.state !== 'ended' && stuckNodes(drain).length);

/** Removals come first. A drain that is still trying to uncordon holds no lock, so it is looked for in the history. */
export async function loadUnderWay(context: Context, clusters: Cluster[]): Promise<Entry[]> {
  const { store } = context;
  const { hasChange } = scopeOf(context, clusters);
  const listed = await Promise.all([
    store.latest(indexes.locking, WHOLE_INDEX),
    store.latest(indexes.history(), HISTORY_LENGTH),
  ]);
  const removes = ({ changes }: Entry) => Number(changes.some(isRemoval));
  return entriesWith(
    await loadAll(context, REQUESTS, listed.flat()),
    (change, request) =>
      hasChange(change) && ((isUnderWay(change) && !awaitsStart(request, change)) || isUncordoning(change)),
  ).sort((a, b) => removes(b) - removes(a));
}
