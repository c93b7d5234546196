// Replaces each replica's worker, and skips its idle polls. Several replicas may try to claim the same due entry.
import { SECOND } from '../../src/core/duration.ts';
import { RECONCILERS } from '../../src/workflow/background/background.ts';
import { claimDue } from '../../src/workflow/engine/worker.ts';

/** An entry is in a busy loop if, this many times in a row, it is due again at once with nothing audited or sent. */
const BUSY_LOOP_TURNS = 15;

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
      this.#schedule(entry);
    }
    for (const { index, member } of remove) {
      const entry = this.#entries.get(index)?.get(member);
      if (entry) Object.assign(entry, { score: undefined, at: undefined, idle: 0 });
    }
  }

  /** Forgets every due time, and takes them anew from the commits that survived a failover. */
  rebuildFrom(commits) {
    for (const [index, entries] of this.#entries)
      this.note({ remove: [...entries.keys()].map((member) => ({ index, member })) });
    for (const commit of commits) this.note(commit);
  }

  #schedule(entry, soonest = 0) {
    const { time, replicas } = this.world;
    if (entry.score === undefined) return;
    const ahead = Math.max(...replicas.map(({ skew }) => skew));
    const at =
      Math.max(entry.score - ahead, time.now + soonest, this.world.skipPollsUntil(entry)) + time.between(1, 500);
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
    const available = replicas.filter((replica) => replica.isAwake && !replica.claiming.has(entry));
    const dueOn = available.filter((replica) => entry.score <= replica.now());
    const first = time.pick(dueOn);
    entry.polledAt = time.now;
    for (const replica of dueOn) if (replica === first || time.chance(0.15)) this.#take(replica, entry);
    const downMs = (this.world.history.downtimes.at(-1)?.to ?? 0) - time.now;
    this.#schedule(entry, first ? SECOND : Math.max(2 * SECOND, replicas.every(({ isDead }) => isDead) ? downMs : 0));
  }

  #take(replica, entry) {
    const { history } = this.world;
    const activityCount = () => history.events.length + history.slackCalls;
    const before = activityCount();
    replica.claiming.add(entry);
    replica.handle(async (context) => {
      const work = await claimDue(context, entry.reconciler, entry.id).finally(() => replica.claiming.delete(entry));
      await work?.();
      entry.idle = entry.score <= replica.now() && activityCount() === before ? entry.idle + 1 : 0;
      if (entry.idle < BUSY_LOOP_TURNS) return;
      history.busyLoops.push(`${entry.id} stays in ${entry.reconciler.index} with nothing to do`);
      entry.score = undefined;
    });
  }
}
