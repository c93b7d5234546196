// What ended in a period. No index has requests by their end, so this reads that part of the audit.
import { type AuditEvent, parseAuditLine } from '../../core/audit.ts';
import type { Cluster } from '../../core/cluster/cluster.ts';
import { type EndedFreeze, freezesEndedSince } from '../../core/freeze/ended.ts';
import { load, loadAll } from '../engine/kind.ts';
import type { Context } from '../ports.ts';
import { FREEZES, FREEZES_ID } from '../records/freezes.ts';
import { REQUESTS } from '../records/requests.ts';
import { type Entry, entriesWith, scopeOf } from '../status/pending.ts';

/** This is more than a message holds. Earlier ones are only counted. */
const MOST_LOADED = 100;

const ENDINGS: AuditEvent['event'][] = [
  'applied',
  'partial',
  'failed',
  'unknown',
  'skipped',
  'rejected',
  'cancelled',
  'expired',
  'restore_closed',
  'changed_since',
];

/** By request id, the time of its last ending. */
export type Endings = Map<string, number>;

/** `requests` has the latest first, and `earlier` counts those after it. */
export type Ended = { requests: (Entry & { at: number })[]; earlier: number; freezes: EndedFreeze[] };

export async function readEndings(context: Context, clusters: Cluster[], since: number): Promise<Endings> {
  const { isWhole } = scopeOf(context, clusters);
  const aliases = new Set(clusters.map(({ alias }) => alias));
  const endings: Endings = new Map();
  for await (const line of context.store.events(since)) {
    const event = parseAuditLine(line);
    if (!event?.request || !ENDINGS.includes(event.event) || !(isWhole || aliases.has(event.cluster))) continue;
    const at = Date.parse(event.time);
    if (at >= since) endings.set(event.request, at);
  }
  return endings;
}

export async function loadEnded(context: Context, clusters: Cluster[], since: number, endings: Endings) {
  const { hasChange, hasFreeze } = scopeOf(context, clusters);
  const latest = [...endings].sort(([, a], [, b]) => b - a).map(([member]) => ({ member }));
  const [requests, freezeList] = await Promise.all([
    loadAll(context, REQUESTS, latest.slice(0, MOST_LOADED)),
    load(context, FREEZES, FREEZES_ID),
  ]);
  return {
    requests: entriesWith(requests, hasChange).map((entry) => ({ ...entry, at: endings.get(entry.request.id) ?? 0 })),
    earlier: Math.max(latest.length - MOST_LOADED, 0),
    freezes: freezesEndedSince(freezeList, since, context.clock.now()).filter(hasFreeze),
  } satisfies Ended;
}
