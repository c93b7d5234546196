// Reading stored requests.

import {
  EMERGENCY_WINDOW,
  type EmergencyUse,
  type EmergencyUses,
  emergencyUseOf,
} from '../../core/approval/emergency.ts';
import { type Phrase, refuse, say } from '../../core/phrase.ts';
import { type Change, canStop, clusterOf } from '../../core/request/change.ts';
import { cardOf, type Request } from '../../core/request/request.ts';
import { load, loadAll, skipUnreadable } from '../engine/kind.ts';
import type { Context, Lock } from '../ports.ts';
import { indexes } from './keys.ts';
import { HISTORY_LENGTH, REQUESTS } from './requests.ts';
import { SLEEPS } from './sleeps.ts';

export const UNKNOWN_REQUEST = refuse(
  'unknown-request',
  say`I no longer have that request on record. Type the command again for a new card.`,
);

export const loadRequest = (context: Context, id: string) => load(context, REQUESTS, id);

/** An index's requests, newest first. */
export const loadIndex = async (context: Context, index: string, limit: number) =>
  loadAll(context, REQUESTS, await context.store.latest(index, limit));

/** The approved requests that wait for their start, soonest first. `scope` is a resource's id or a cluster's. */
export const listScheduled = ({ store }: Context, scope: string | undefined, limit: number) =>
  store.upTo(indexes.scheduled(scope), Number.MAX_SAFE_INTEGER, limit);

export const loadScheduled = async (context: Context, scope: string | undefined, limit: number) =>
  loadAll(context, REQUESTS, await listScheduled(context, scope, limit));

async function loadEmergencyUseOf(
  context: Context,
  { resource, clusterId }: Change,
  except: string,
): Promise<[string, EmergencyUse]> {
  const now = context.clock.now();
  const history = await context.store.latest(indexes.history(clusterId, resource.name), HISTORY_LENGTH);
  const recent = history.filter(({ member, score }) => member !== except && score > now - EMERGENCY_WINDOW);
  return [resource.id, emergencyUseOf(resource.id, await loadAll(context, REQUESTS, recent), now)];
}

/** What other requests have taken from the emergency allowance of each of this request's resources. */
export async function loadEmergencyUse(context: Context, { id, changes }: Request): Promise<EmergencyUses> {
  const withAllowance = changes.filter((change) => clusterOf(context.config, change)?.policy.emergency);
  return new Map(await Promise.all(withAllowance.map((change) => loadEmergencyUseOf(context, change, id))));
}

export async function describeHolder(context: Context, { owner, since }: Lock): Promise<Phrase> {
  const holder = await loadRequest(context, owner).catch(skipUnreadable(context));
  if (!holder && (await context.store.read(SLEEPS.key(owner))))
    return say`its sleep schedule, since ${{ time: since }}.`;
  if (!holder) return say`request ${owner}, since ${{ time: since }}`;
  const drain = holder.changes.some(canStop)
    ? ' It is a drain, which can take long. To stop it, use Stop on its card.'
    : '';
  return say`${{ person: holder.requester }}'s request, since ${{ time: since }}: ${cardOf(holder)}${drain}`;
}
