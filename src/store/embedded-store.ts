import type { Lock, Scored, Store } from '../workflow/ports.ts';
import { nextVersion } from './version.ts';

type Expiring = { expiresAt: number };

/** An in-memory store for the demo and for simulations. A shared contract test checks that it behaves like Redis. */
export function embeddedStore(now: () => number): Store {
  const records = new Map<string, { version: number; body: string } & Expiring>();
  const locks = new Map<string, Lock>();
  const indexes = new Map<string, Map<string, number>>();
  const tallies = new Map<string, number[]>();
  const audit: { at: number; event: string }[] = [];

  const alive = <T extends Expiring>(entry?: T) => (entry && entry.expiresAt > now() ? entry : undefined);
  const expiry = (ttlMs = Number.POSITIVE_INFINITY) => ({ expiresAt: now() + ttlMs });
  const lockOf = (name: string) => locks.get(name);
  const ascending = (index: string): Scored[] =>
    [...(indexes.get(index) ?? [])]
      .map(([member, score]) => ({ member, score }))
      .sort((a, b) => a.score - b.score || (a.member < b.member ? -1 : 1));

  return {
    checkpoint: () => undefined,

    async commit({ saves = [], take = [], free = [], add = [], remove = [], events = [] }) {
      if (saves.some(({ key, version }) => (alive(records.get(key))?.version ?? 0) !== version))
        return { kind: 'stale' };
      for (const { name, owner } of take) {
        const lock = lockOf(name);
        if (lock && lock.owner !== owner) return { kind: 'locked', lock };
      }

      for (const { key, version, body, ttlMs } of saves)
        records.set(key, { version: nextVersion(version, body), body, ...expiry(ttlMs) });
      for (const lock of take) locks.set(lock.name, lock);
      for (const { name, owner } of free) if (lockOf(name)?.owner === owner) locks.delete(name);
      for (const { index, member, score, keep } of add) {
        const members = (indexes.get(index) ?? new Map<string, number>()).set(member, score);
        indexes.set(index, members);
        if (keep && members.size > keep) for (const old of ascending(index).slice(0, -keep)) members.delete(old.member);
      }
      for (const { index, member } of remove) indexes.get(index)?.delete(member);
      for (const event of events) audit.push({ at: now(), event });
      return { kind: 'saved' };
    },

    async read(key) {
      const record = alive(records.get(key));
      return record && { version: record.version, body: record.body };
    },
    lock: async (name) => lockOf(name),
    latest: async (index, limit) => ascending(index).reverse().slice(0, limit),
    upTo: async (index, highest, limit) =>
      ascending(index)
        .filter(({ score }) => score <= highest)
        .slice(0, limit),

    async *events(since = 0) {
      for (const { at, event } of audit) if (at >= since) yield event;
    },

    async tally(name, at, windowMs) {
      const uses = [...(tallies.get(name) ?? []), at].filter((time) => time > at - windowMs);
      tallies.set(name, uses);
      return uses.length;
    },
    isWritable: async () => true,
  };
}
