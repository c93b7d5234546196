// What the engine has to know of a kind of record. It knows nothing else of requests, freezes or watches.
import type { AuditEvent } from '../../core/audit.ts';
import type { Context } from '../ports.ts';

/** If another record holds a lock that `isOptional`, the commit goes ahead without it. */
export type LockClaim = { name: string; ttlMs?: number; isOptional?: boolean };
/** `keep` trims the index to its highest scores. */
export type IndexEntry = { index: string; score: number; keep?: number };

export type Kind<T> = {
  key(id: string): string;
  /** Migrates as it reads. Throws on what is damaged, or of a later format. */
  decode(body: string): T;
  encode(record: T): string;
  locks?(record: T): LockClaim[];
  indexes?(record: T): IndexEntry[];
  /** By lane: when it next needs attention there, or Infinity. */
  due(record: T, now: number): Record<string, number>;
  /** How long to keep it. Default: for good. */
  ttlMs?(record: T): number | undefined;
  /** Called after the commit that stored these events. Default: the observer hears of the events alone. */
  recorded?(context: Context, events: AuditEvent[], record: T): void;
};

/** The slow part of a step, which runs under the lease that its claim took. */
export type Rest = () => Promise<void>;

/** A due index, and what to do for the records in it. */
export type Lane = {
  index: string;
  kind: Pick<Kind<never>, 'key'>;
  /** Does what needs only the store. Safe at any time, from any replica, any number of times. */
  claim(context: Context, id: string): Promise<Rest | undefined>;
  /** How many slow parts a replica runs side by side. Default: any number. */
  mostAtOnce?: number;
};

/** Damaged, or written by a newer release. Either way it is left alone. */
export class UnreadableRecord extends Error {}

export function decoded<T>(kind: Kind<T>, id: string, body: string): T {
  try {
    return kind.decode(body);
  } catch (cause) {
    throw new UnreadableRecord(`The record ${kind.key(id)} is damaged, or from a newer release`, { cause });
  }
}

export async function load<T>({ store }: Context, kind: Kind<T>, id: string): Promise<T | undefined> {
  const stored = await store.read(kind.key(id));
  return stored && decoded(kind, id, stored.body);
}

/** For what must go on in spite of one bad record. */
export const skipUnreadable = (context: Context) => (error: unknown) => {
  if (!(error instanceof UnreadableRecord)) throw error;
  context.observer.fault(error, 'reading a record');
  return undefined;
};
