// One process of the bot: the real workflow, on ports that are slow, and that fail.
import { NO_PREFLIGHT } from '../../src/aws/preflight/load.ts';
import { SECOND } from '../../src/core/duration.ts';
import { StoreUnavailable } from '../../src/workflow/ports.ts';
import { simulatedFleet } from './ports/fleet.ts';
import { simulatedKubernetes } from './ports/kubernetes.ts';
import { simulatedMessenger } from './ports/messenger.ts';

const FOREVER = () => new Promise(() => {});

export class Replica {
  isDead = false;
  pausedUntil = 0;
  /** The times at which this replica crashed, was paused, or lost Redis. */
  stalls = [];
  claiming = new Set();

  constructor(world) {
    const { time, config, history } = world;
    this.world = world;
    this.skew = world.skewMs && time.pick([-1, 0, 1]) * (world.skewMs / 2);
    this.context = {
      config,
      store: this.#store(),
      fleet: simulatedFleet(world, this),
      kubernetes: simulatedKubernetes(world, this),
      preflight: NO_PREFLIGHT,
      messenger: simulatedMessenger(world, this),
      directory: { isFullMember: () => this.#lookUp(), profileOf: async () => ({}), membersOf: async () => [] },
      // A failed Slack look-up or cluster poll is logged, but is not a bug in the bot.
      observer: { recorded() {}, fault: (error, doing) => doing.startsWith('looking') || this.#noteFault(error) },
      clock: {
        now: this.now,
        sleep: world.without === 'lease-renewal' ? FOREVER : (ms) => this.wait(ms, 0),
        uuid: () => `id-${++history.serial}`,
      },
      wake() {},
    };
  }

  now = () => this.world.time.now + this.skew;

  get isAwake() {
    return !this.isDead && this.pausedUntil <= this.world.time.now;
  }

  /** Runs before and after every external call, so that the process can crash or pause at each step. */
  async wait(ms, faultWeight = 1) {
    const { time } = this.world;
    if (this.#stallsOn('crash', faultWeight)) this.#crash();
    if (this.#stallsOn('pause', faultWeight)) this.pausedUntil = time.now + time.between(2, 240) * SECOND;
    if (ms) await time.sleep(ms);
    while (!this.isDead && this.pausedUntil > time.now) await time.sleep(this.pausedUntil - time.now);
    if (this.isDead) await FOREVER();
  }

  handle = (work) => work(this.context).catch((error) => this.#noteFault(error));

  #stallsOn(fault, faultWeight) {
    return this.world.faultOccurs(fault, faultWeight) && this.stalls.push(this.world.time.now);
  }

  async #lookUp() {
    if (this.world.faultOccurs('lookupFails')) throw new Error('no answer');
    return true;
  }

  #noteFault(error) {
    if (!(error instanceof StoreUnavailable)) this.world.history.errors.push(error);
  }

  /** The process dies, and a new one takes its place. */
  restartAfter(ms) {
    const { time, replicas } = this.world;
    this.isDead = true;
    time.after(
      ms,
      () => replicas.includes(this) && replicas.splice(replicas.indexOf(this), 1, new Replica(this.world)),
    );
  }

  #crash() {
    const { time } = this.world;
    if (this.isDead) return;
    this.restartAfter(time.between(1, 30) * SECOND);
  }

  #store() {
    const { world } = this;
    const { time } = world;
    const guarded =
      (call, latency) =>
      async (...args) => {
        await this.wait(latency && time.between(0, latency));
        if (this.#stallsOn('storeDown')) throw new StoreUnavailable('down');
        const result = await call(...args);
        await this.wait(0);
        if (this.#stallsOn('storeDown')) throw new StoreUnavailable('the reply was lost');
        return result;
      };
    return {
      checkpoint: () => world.redisReplica?.checkpoint(this),
      commit: guarded((commit) => world.commit(commit, this), 5),
      // A failover replaces the world's store.
      read: guarded((key) => world.store.read(key), 0),
      lock: guarded((name) => world.store.lock(name), 0),
      latest: guarded((...args) => world.store.latest(...args), 0),
      upTo: guarded((...args) => world.store.upTo(...args), 0),
      tally: guarded((...args) => world.store.tally(...args), 0),
    };
  }
}
