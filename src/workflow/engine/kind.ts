// What the engine has to know about a kind of record. It knows nothing else of requests, timelines, freezes or watches.
import { z } from 'zod';
import type { AuditEvent } from '../../core/audit.ts';
import type { Context } from '../ports.ts';

/** The one format in which records are stored. Formats 1 and 2 are migrated when they are read. */
export const FORMAT = 3;

const leasesSchema = z.record(z.string(), z.object({ token: z.string(), until: z.number() }).optional());
/** By name. A lease says which process is working on a part of a record, and lets another take over if that one dies. */
export type Leases = z.infer<typeof leasesSchema>;

/** `old` is set for a record of an earlier format, and holds what was stored. */
export type Decoded<T> = { record: T; leases: Leases; old?: unknown };

/** If another record holds a lock that is optional, the commit goes ahead without it. */
export type LockClaim = { name: string; isOptional?: boolean };

/** `keep` trims the index to its highest scores. */
export type IndexEntry = { index: string; score: number; keep?: number };

/** When the work under one lease next needs attention, or Infinity. */
type DueTime = { index: string; lease: string; at: number };

export type Kind<T> = {
  key(id: string): string;
  decode(body: string): Decoded<T>;
  locks?(record: T): LockClaim[];
  indexes?(record: T): IndexEntry[];
  /** It must name each of the kind's due indexes, also when nothing is due there. */
  due?(record: T, now: number): DueTime[];
  /** How long to keep the record. The default is for good. */
  ttlMs?(record: T): number | undefined;
  /** Does what a migration needs besides the record itself, in the transaction that first saves it in the current format. */
  afterMigration?(context: Context, transaction: Transaction, id: string, old: unknown): Promise<void> | void;
  /** Called after the commit that stored these events. By default the observer is given the events alone. */
  recorded?(context: Context, events: AuditEvent[], record: T): void;
};

export type Transaction = {
  /** The time is fixed when it is first asked for, which should be after the reads. */
  readonly now: number;
  /** The record as this transaction has it by now. */
  open<T>(kind: Kind<T>, id: string): Promise<T | undefined>;
  /** A record that was not opened must be new. */
  save<T>(kind: Kind<T>, id: string, record: T, events?: AuditEvent[]): void;
  /** For a migration: removes index entries and locks that the current format does not have. */
  forget(id: string, names: { indexes: string[]; locks?: string[] }): void;
  /** Returns without waiting for the store's replica. Only for a caller that sends nothing, and tells nobody, on this commit alone. */
  skipReplicaWait(): void;
  /** For the engine's own use: the leases of a record that is open or saved. */
  leases<T>(kind: Kind<T>, id: string): Leases;
  setLease<T>(kind: Kind<T>, id: string, name: string, lease: Leases[string]): void;
  /** For the engine's own use: rewrites an open record's entry in a due index, so that nothing stays due with nothing to do. */
  reschedule<T>(kind: Kind<T>, id: string, index: string): void;
};

export const encodeRecord = (record: unknown, leases: Leases) => JSON.stringify({ format: FORMAT, leases, record });

/** Makes a kind's `decode`. It throws on a record that is damaged, or of a later format. */
export function decoder<T>(schema: z.ZodType<T>, migrate?: (old: unknown) => { record: T; leases?: Leases }) {
  const envelope = z.object({ format: z.literal(FORMAT), leases: leasesSchema, record: schema });
  return (body: string): Decoded<T> => {
    const stored = JSON.parse(body);
    return migrate && stored.format < FORMAT ? { leases: {}, ...migrate(stored), old: stored } : envelope.parse(stored);
  };
}

/** The record is damaged, or was written by a newer release. Either way it is left alone. */
export class UnreadableRecord extends Error {}

export async function readRecord<T>({ store }: Context, kind: Kind<T>, id: string) {
  const stored = await store.read(kind.key(id));
  try {
    return stored && { ...kind.decode(stored.body), version: stored.version };
  } catch (cause) {
    throw new UnreadableRecord(`The record ${kind.key(id)} is damaged, or from a newer release`, { cause });
  }
}

export const load = async <T>(context: Context, kind: Kind<T>, id: string) =>
  (await readRecord(context, kind, id))?.record;

/** For work that must go on in spite of one bad record. */
export const skipUnreadable = (context: Context) => (error: unknown) => {
  if (!(error instanceof UnreadableRecord)) throw error;
  context.observer.fault(error, 'reading a record');
  return undefined;
};

/** Loads the records that an index lists, in its order, and leaves out those that are gone or unreadable. */
export async function loadAll<T>(context: Context, kind: Kind<T>, entries: { member: string }[]): Promise<T[]> {
  const ids = [...new Set(entries.map(({ member }) => member))];
  const records = await Promise.all(ids.map((id) => load(context, kind, id).catch(skipUnreadable(context))));
  return records.filter((record) => record !== undefined);
}
