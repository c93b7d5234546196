// Stands in for each replica's worker, without its idle polls. Several replicas may go for the same entry.
import { SECOND } from '../../src/core/duration.ts';
import { RECONCILERS } from '../../src/workflow/background/background.ts';
import { claimDue } from '../../src/workflow/engine/worker.ts';

/** Turns in a row after which an entry was due again at once, with nothing audited or sent. */
const SPINNING = 15;

export class Poller {
  #entries = new Map(RECONCILERS.map(({ index }) => [index, new Map()]));

  constructor(world) {
    this.world = world;
  }

  note({ add = [], remove = [] }) {
    for (const { index, member: id, score } of add) {
      const entries = this.#entries.get(index);
      if (!entries) continue;
      if (!entries.has(id))
        entries.set(id, { id, reconciler: RECONCILERS.find((reconciler) => reconciler.index === index), idle: 0 });
      const entry = entries.get(id);
      if (entry.score === score) continue;
      entry.score = score;
      this.#arm(entry);
    }
    for (const { index, member } of remove) {
      const entry = this.#entries.get(index)?.get(member);
      if (entry) Object.assign(entry, { score: undefined, at: undefined, idle: 0 });
    }
  }

  #arm(entry, soonest = 0) {
    const { time, replicas } = this.world;
    if (entry.score === undefined) return;
    const ahead = Math.max(...replicas.map(({ skew }) => skew));
    const at = Math.max(entry.score - ahead, time.now + soonest, this.world.restsUntil(entry)) + time.between(1, 500);
    entry.at = at;
    if (Number.isFinite(at))
      time.at(
        at,
        () => this.#poll(entry),
        () => entry.at === at,
      );
  }

  #poll(entry) {
    const { time, replicas } = this.world;
    const able = replicas.filter((replica) => replica.isAwake && !replica.claiming.has(entry));
    const willing = able.filter((replica) => entry.score <= replica.now());
    const first = time.pick(willing);
    entry.polledAt = time.now;
    for (const replica of willing) if (replica === first || time.chance(0.15)) this.#take(replica, entry);
    this.#arm(entry, first ? SECOND : 2 * SECOND);
  }

  #take(replica, entry) {
    const { ledger } = this.world;
    const deeds = () => ledger.events.length + ledger.slackCalls;
    const before = deeds();
    replica.claiming.add(entry);
    replica.handle(async (context) => {
      const work = await claimDue(context, entry.reconciler, entry.id).finally(() => replica.claiming.delete(entry));
      await work?.();
      entry.idle = entry.score <= replica.now() && deeds() === before ? entry.idle + 1 : 0;
      if (entry.idle < SPINNING) return;
      ledger.spins.push(`${entry.id} stays in ${entry.reconciler.index} with nothing to do`);
      entry.score = undefined;
    });
  }
}
