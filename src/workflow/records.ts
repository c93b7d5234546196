// Reading stored records.
import type { z } from 'zod';
import type { Cluster } from '../core/cluster.ts';
import { type Freeze, freezeListSchema, inForce, isOn } from '../core/freeze.ts';
import { refuse, say } from '../core/phrase.ts';
import { type Request, requestSchema } from '../core/request/request.ts';
import { indexes, records } from './keys.ts';
import type { Context } from './ports.ts';

/** Damaged, or written by a newer release. Either way it is left alone. */
export class UnreadableRecord extends Error {}

/** Returns the stored object itself, not zod's copy, so that fields of a later release survive the next save. */
export function decode<T>(schema: z.ZodType<T>, key: string, body: string): T {
  try {
    const value: unknown = JSON.parse(body);
    schema.parse(value);
    return value as T;
  } catch (cause) {
    throw new UnreadableRecord(`The record ${key} is damaged, or from a newer release`, { cause });
  }
}

export const UNKNOWN_REQUEST = refuse(
  'unknown-request',
  say`I no longer have that request on record. Type the command again for a new card.`,
);

export async function loadRequest({ store }: Context, id: string): Promise<Request | undefined> {
  const key = records.request(id);
  const stored = await store.read(key);
  return stored && decode(requestSchema, key, stored.body);
}

/** For what must go on in spite of one bad record. */
export const skipUnreadable = (context: Context) => (error: unknown) => {
  if (!(error instanceof UnreadableRecord)) throw error;
  context.observer.fault(error, 'reading a request');
  return undefined;
};

/** An index's requests, newest first. */
export async function loadIndex(context: Context, index: string, limit: number): Promise<Request[]> {
  const entries = await context.store.latest(index, limit);
  const requests = await Promise.all(
    entries.map(({ member }) => loadRequest(context, member).catch(skipUnreadable(context))),
  );
  return requests.filter((request) => request !== undefined);
}

/** A field is owed by one request at a time, so a group has three debtors at most. */
export const MOST_DEBTORS = 3;
export const loadDebtors = (context: Context, arn: string) => loadIndex(context, indexes.owing(arn), MOST_DEBTORS);

export async function loadFreezeList({ store, clock }: Context) {
  const stored = await store.read(records.freezes);
  const list = stored ? decode(freezeListSchema, records.freezes, stored.body) : { format: 1, freezes: [] };
  const freezes = list.freezes.filter((freeze) => inForce(freeze, clock.now()));
  return { version: stored?.version ?? 0, list: { ...list, freezes } };
}

export async function loadFreezes(context: Context, cluster: Cluster): Promise<Freeze[]> {
  const { list } = await loadFreezeList(context);
  return list.freezes.filter((freeze) => isOn(freeze, cluster));
}
