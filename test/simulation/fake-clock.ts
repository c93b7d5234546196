import { setImmediate } from 'node:timers/promises';
import seedrandom from 'seedrandom';

/** A fake clock and a seeded random generator. Nothing else in a simulation may be a source of time or chance. */
export class FakeClock {
  now = Date.UTC(2026, 0, 1);
  #queue = [];
  #random;

  constructor(seed) {
    this.#random = seedrandom.alea(String(seed));
  }

  chance = (probability) => probability > 0 && this.#random() < probability;
  between = (low, high) => low + Math.floor(this.#random() * (high - low + 1));
  pick = (items) => items[this.between(0, items.length - 1)];
  sleep = (ms) => new Promise((resolve) => this.after(ms, resolve));

  after(ms, run) {
    this.at(this.now + ms, run);
  }

  /** Schedules `run`. The event is dropped if `isWanted` returns false by the time it is due. */
  at(at, run, isWanted) {
    let index = this.#queue.length;
    while (index && this.#queue[index - 1].at <= at) index--;
    this.#queue.splice(index, 0, { at, run, isWanted });
  }

  /** Runs the scheduled events of the next `ms`. Returns true if no later event is scheduled. */
  async run(ms) {
    const end = this.now + ms;
    for (;;) {
      // Lets every promise chain that the last event set off run to its next wait.
      await setImmediate();
      while (this.#queue.at(-1)?.isWanted?.() === false) this.#queue.pop();
      const next = this.#queue.at(-1);
      if (!next || next.at > end) break;
      this.#queue.pop();
      this.now = next.at;
      next.run();
    }
    this.now = end;
    return !this.#queue.length;
  }
}
