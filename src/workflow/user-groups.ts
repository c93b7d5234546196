// Slack lists 20 user groups a minute for all replicas together, so they share each answer through the store.
import { z } from 'zod';
import { SECOND } from '../core/duration.ts';
import type { Context } from './ports.ts';

/** With the time that a look-up itself may take, an answer is never more than a minute old. */
const TTL_MS = 50 * SECOND;

const membersSchema = z.array(z.string());

/** Throws when Slack cannot say. Without the store it asks Slack. */
export async function membersOf({ store, directory }: Context, userGroup: string): Promise<string[]> {
  const key = `members:${userGroup}`;
  const stored = await store.read(key).catch(() => undefined);
  if (stored) return membersSchema.parse(JSON.parse(stored.body));
  const members = await directory.membersOf(userGroup);
  void store.commit({ saves: [{ key, version: 0, body: JSON.stringify(members), ttlMs: TTL_MS }] }).catch(() => {});
  return members;
}
