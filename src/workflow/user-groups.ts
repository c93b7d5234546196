// Slack lists 20 user groups a minute for all replicas together, so they share each answer through the store.
import { z } from 'zod';
import { SECOND } from '../core/duration.ts';
import type { Context } from './ports.ts';

/** Cached for 50 s, so that an answer is at most a minute old even after a slow look-up. */
const TTL_MS = 50 * SECOND;

const membersSchema = z.array(z.string());

/** Throws when Slack cannot answer. If the store is unreachable, Slack is asked directly. */
export async function membersOf({ store, directory }: Context, userGroup: string): Promise<string[]> {
  const key = `members:${userGroup}`;
  const stored = await store.read(key).catch(() => undefined);
  if (stored) return membersSchema.parse(JSON.parse(stored.body));
  const members = await directory.membersOf(userGroup);
  void store.commit({ saves: [{ key, version: 0, body: JSON.stringify(members), ttlMs: TTL_MS }] }).catch(() => {});
  return members;
}
