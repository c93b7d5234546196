// A Redis replica that lags, falls silent, and is promoted without the commits that it had not acknowledged.
import { SECOND } from '../../src/core/duration.ts';
import { StoreUnavailable } from '../../src/workflow/ports.ts';
import { ACTIVE_PERIOD } from './flavours/people.ts';

const LONGEST_HOLD = 45 * SECOND;
const ACKNOWLEDGE_WITHIN = SECOND;

export class RedisReplica {
  /** Every commit that the primary has, as `{ commit, at, by }`. */
  commits = [];
  failovers = 0;
  lostCommits = 0;
  /** While the replica is silent: since when, and how many commits it has. */
  #silence;

  constructor(world) {
    const { between, chance } = world.time;
    this.world = world;
    for (let left = between(1, 4); left > 0; left--) {
      const failsOver = chance(0.75);
      // What is committed after 45 s of silence can be lost, so only a shorter silence ends in a failover.
      const silentMs = between(200, failsOver ? LONGEST_HOLD - SECOND : 70 * SECOND);
      world.time.after(between(0, ACTIVE_PERIOD), () => this.fallSilent(silentMs, failsOver));
    }
  }

  fallSilent(ms, failsOver) {
    const { time } = this.world;
    if (this.#silence) return;
    this.#silence = { since: time.now, has: this.commits.length };
    time.after(ms, () => {
      if (failsOver) this.#failOver();
      this.#silence = undefined;
    });
  }

  checkpoint(process) {
    const { time, without } = this.world;
    const isHolding = () => this.#silence && time.now < this.#silence.since + LONGEST_HOLD;
    if (without === 'replica-wait' || (this.#silence && !isHolding())) return undefined;
    const { failovers } = this;
    const isCurrent = () => failovers === this.failovers;
    return {
      isReplicaSilent: Boolean(this.#silence) && time.now > this.#silence.since + 3 * SECOND,
      isCurrent,
      async replicated() {
        const from = time.now;
        let heldMs = 0;
        for (; isCurrent() && isHolding(); heldMs = time.now - from) await time.sleep(SECOND / 2);
        const wasAcknowledged = isCurrent();
        await process.wait(time.between(0, 3));
        if (!wasAcknowledged) throw new StoreUnavailable('the primary changed');
        return { wasHeld: heldMs > ACKNOWLEDGE_WITHIN };
      },
    };
  }

  #failOver() {
    const lost = this.commits.splice(this.#silence.has);
    // A process whose commit is lost had, in effect, lost Redis when it made that commit.
    for (const { at, by } of lost) by.stalls.push(at);
    this.failovers++;
    this.lostCommits += lost.length;
    this.world.rebuildFrom(this.commits);
  }
}

/** Finds the cards whose request a failover has lost, and takes them out of the history, since no other check could read them. */
export function takeCardsOfLostRequests({ history }) {
  const ids = [...history.cards.keys()].filter((id) => !history.requests.has(id));
  for (const id of ids) history.cards.delete(id);
  return ids.map((id) => ({ promise: 5, what: `${id}'s card was shown, and its request lost` }));
}
