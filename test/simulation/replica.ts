// One process of the bot: the real workflow, on ports that are slow, and that fail.
import { SECOND } from '../../src/core/duration.ts';
import { StoreUnavailable } from '../../src/workflow/ports.ts';
import { simulatedFleet } from './ports/fleet.ts';
import { simulatedKubernetes } from './ports/kubernetes.ts';
import { simulatedMessenger } from './ports/messenger.ts';

const FOREVER = () => new Promise(() => {});

export class Replica {
  isDead = false;
  pausedUntil = 0;
  /** When it died, began to stand still, or lost Redis. */
  stalls = [];
  claiming = new Set();

  constructor(world) {
    const { time, config, ledger } = world;
    this.world = world;
    this.skew = world.skewMs && time.pick([-1, 0, 1]) * (world.skewMs / 2);
    this.context = {
      config,
      store: this.#store(),
      fleet: simulatedFleet(world, this),
      kubernetes: simulatedKubernetes(world, this),
      messenger: simulatedMessenger(world, this),
      directory: { isFullMember: () => this.#lookUp(), profileOf: async () => ({}), membersOf: async () => [] },
      // A look-up in Slack or a look at a cluster that fails is logged, and is no fault of the bot's.
      observer: { recorded() {}, fault: (error, doing) => doing.startsWith('looking') || this.#noteFault(error) },
      clock: {
        now: this.now,
        sleep: world.without === 'lease-renewal' ? FOREVER : (ms) => this.wait(ms, 0),
        uuid: () => `id-${++ledger.serial}`,
      },
      wake() {},
    };
  }

  now = () => this.world.time.now + this.skew;

  get isAwake() {
    return !this.isDead && this.pausedUntil <= this.world.time.now;
  }

  /** Every call to the outside waits here, before it and after it. So the process can die or freeze at each step. */
  async wait(ms, exposure = 1) {
    const { time } = this.world;
    if (this.#suffers('crash', exposure)) this.#crash();
    if (this.#suffers('pause', exposure)) this.pausedUntil = time.now + time.between(2, 240) * SECOND;
    if (ms) await time.sleep(ms);
    while (!this.isDead && this.pausedUntil > time.now) await time.sleep(this.pausedUntil - time.now);
    if (this.isDead) await FOREVER();
  }

  handle = (work) => work(this.context).catch((error) => this.#noteFault(error));

  #suffers(fault, exposure) {
    return this.world.strikes(fault, exposure) && this.stalls.push(this.world.time.now);
  }

  async #lookUp() {
    if (this.world.strikes('lookupFails')) throw new Error('no answer');
    return true;
  }

  #noteFault(error) {
    if (!(error instanceof StoreUnavailable)) this.world.ledger.errors.push(error);
  }

  #crash() {
    const { time, replicas } = this.world;
    if (this.isDead) return;
    this.isDead = true;
    time.after(time.between(1, 30) * SECOND, () => replicas.splice(replicas.indexOf(this), 1, new Replica(this.world)));
  }

  #store() {
    const { time, store, commit } = this.world;
    const guarded =
      (call, latency) =>
      async (...args) => {
        await this.wait(latency && time.between(0, latency));
        if (this.#suffers('storeDown')) throw new StoreUnavailable('down');
        const result = await call(...args);
        await this.wait(0);
        if (this.#suffers('storeDown')) throw new StoreUnavailable('the reply was lost');
        return result;
      };
    return {
      commit: guarded(commit, 5),
      read: guarded(store.read, 0),
      lock: guarded(store.lock, 0),
      latest: guarded(store.latest, 0),
      upTo: guarded(store.upTo, 0),
      tally: guarded(store.tally, 0),
    };
  }
}
