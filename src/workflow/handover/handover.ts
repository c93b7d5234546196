// The handover command: what a shift leaves behind. AWS and the store are read side by side, and either may be away.
import type { Cluster } from '../../core/cluster/cluster.ts';
import type { Command, Target } from '../../core/command/command.ts';
import { formatHandover } from '../../core/command/handover.ts';
import type { Refused } from '../../core/phrase.ts';
import { resolveClusters } from '../../core/target/clusters.ts';
import type { Context } from '../ports.ts';
import { type Entry, type Pending, unlessStoreIsAway } from '../status/pending.ts';
import { type FleetStatus, fleetStatus } from '../status/status.ts';
import { type Ended, loadEnded, readEndings } from './ended.ts';
import { type LastingRaise, lastingRaises, loadChangedResources } from './raises.ts';
import { loadUnderWay } from './under-way.ts';

export type HandoverCommand = Extract<Command, { verb: 'handover' }>;

/** What comes from the store. A request is in one list only. */
export type Records = Pending & { underWay: Entry[]; raises: LastingRaise[]; ended?: Ended };

/** `records` is missing while Redis is unreachable. */
export type Handover = { kind: 'handover'; command: HandoverCommand; fleet: FleetStatus; records?: Records };

async function loadRecords(
  context: Context,
  clusters: Cluster[],
  readingFleet: Promise<FleetStatus>,
  sinceMs?: number,
): Promise<Records | undefined> {
  const since = context.clock.now() - (sinceMs ?? 0);
  const [fleet, underWay, changed, endings] = await Promise.all([
    readingFleet,
    loadUnderWay(context, clusters),
    loadChangedResources(context, clusters),
    sinceMs ? readEndings(context, clusters, since) : undefined,
  ]);
  const { pending } = fleet;
  if (!pending) return undefined;

  const listed = new Set<string>();
  const unlisted = <Listed extends Entry>(entries: Listed[]) =>
    entries.filter(({ request }) => !listed.has(request.id) && listed.add(request.id));
  const records = {
    ...pending,
    open: unlisted(pending.open),
    underWay: unlisted(underWay),
    timers: unlisted(pending.timers),
    starts: unlisted(pending.starts),
    raises: unlisted(lastingRaises(changed, fleet)),
  };
  for (const id of listed) endings?.delete(id);
  return { ...records, ended: endings && (await loadEnded(context, clusters, since, endings)) };
}

export async function handover(context: Context, command: HandoverCommand): Promise<Handover | Refused> {
  const { config } = context;
  const retype = (target: Target) => formatHandover({ ...command, target });
  const resolved = command.target ? resolveClusters(config, command.target, retype) : config;
  if ('refusal' in resolved) return resolved;
  const readingFleet = fleetStatus(context, resolved.clusters, { withHealth: true });
  const records = await unlessStoreIsAway(loadRecords(context, resolved.clusters, readingFleet, command.sinceMs));
  return { kind: 'handover', command, fleet: await readingFleet, records };
}
