// Reading stored requests.
import { EMERGENCY_WINDOW, type EmergencyUse, spentOn } from '../../core/approval/emergency.ts';
import { findCluster } from '../../core/cluster/cluster.ts';
import { type Phrase, refuse, say } from '../../core/phrase.ts';
import { canStop } from '../../core/removal/turns.ts';
import { type Change, cardOf, homeOf, type Request } from '../../core/request/request.ts';
import { settingsOn } from '../../core/request/settings.ts';
import { load, skipUnreadable } from '../engine/kind.ts';
import type { Context, Lock, Scored } from '../ports.ts';
import { indexes, locks } from './keys.ts';
import { HISTORY_LENGTH, REQUESTS } from './record.ts';

export const UNKNOWN_REQUEST = refuse(
  'unknown-request',
  say`I no longer have that request on record. Type the command again for a new card.`,
);

export const loadRequest = (context: Context, id: string) => load(context, REQUESTS, id);

export async function loadAll(context: Context, entries: Scored[]): Promise<Request[]> {
  const ids = [...new Set(entries.map(({ member }) => member))];
  const requests = await Promise.all(ids.map((id) => loadRequest(context, id).catch(skipUnreadable(context))));
  return requests.filter((request) => request !== undefined);
}

/** An index's requests, newest first. */
export const loadIndex = async (context: Context, index: string, limit: number) =>
  loadAll(context, await context.store.latest(index, limit));

/** Those that wait for their start, soonest first. `scope` is a group's ARN or a cluster's place. */
export const scheduledIn = ({ store }: Context, scope: string | undefined, limit: number) =>
  store.upTo(indexes.scheduled(scope), Number.MAX_SAFE_INTEGER, limit);

export const loadScheduled = async (context: Context, scope: string | undefined, limit: number) =>
  loadAll(context, await scheduledIn(context, scope, limit));

/** A field is owed by one request, and by one more for each start time that found it met already. */
export const MOST_DEBTORS = 30;
export const loadDebtors = (context: Context, arn: string) => loadIndex(context, indexes.owing(arn), MOST_DEBTORS);

const LOOKBACK = 20;
export type Located = Pick<Change, 'group' | 'place'>;

/** A group's last changes, newest first. */
export const loadRecent = (context: Context, { place, group }: Located) =>
  loadIndex(context, indexes.history(place, group.name), LOOKBACK);

/** What the bot's requests, other than `except`, last set on a group. */
export async function loadSettings(context: Context, located: Located, except?: string) {
  const recent = await loadRecent(context, located);
  return settingsOn(
    recent.filter(({ id }) => id !== except),
    located.group.arn,
  );
}

async function spentBy(context: Context, { group, place }: Located, except: string): Promise<EmergencyUse> {
  const { store, clock } = context;
  const now = clock.now();
  const [lock, history] = await Promise.all([
    store.lock(locks.emergency(group.arn)),
    store.latest(indexes.history(place, group.name), HISTORY_LENGTH),
  ]);
  const ids = new Set([
    ...history.filter(({ score }) => score > now - EMERGENCY_WINDOW).map(({ member }) => member),
    lock?.owner ?? except,
  ]);
  ids.delete(except);
  const recent = await loadAll(
    context,
    [...ids].map((member) => ({ member, score: 0 })),
  );
  const isUnknown = lock && lock.owner !== except && !recent.some(({ id }) => id === lock.owner);
  return spentOn(group.arn, recent, now, isUnknown ? lock.since : undefined);
}

/** By group ARN: what other requests have taken from its emergency budget. */
export async function loadSpent(context: Context, { id, changes }: Request): Promise<Map<string, EmergencyUse>> {
  const budgeted = changes.filter((change) => findCluster(context.config, homeOf(change))?.policy.emergency);
  return new Map(
    await Promise.all(budgeted.map(async (change) => [change.group.arn, await spentBy(context, change, id)] as const)),
  );
}

export async function describeHolder(context: Context, { owner, since }: Lock): Promise<Phrase> {
  const holder = await loadRequest(context, owner).catch(skipUnreadable(context));
  if (!holder) return say`request ${owner}, since ${{ time: since }}`;
  const drain = holder.changes.some(canStop)
    ? ' It is a drain, which can take long. To stop it, use Stop on its card.'
    : '';
  return say`${{ person: holder.requester }}'s request, since ${{ time: since }}: ${cardOf(holder)}${drain}`;
}
