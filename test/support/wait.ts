import { setTimeout as sleep } from 'node:timers/promises';

/** Retries `look` until it returns something truthy. `what` says what was missing, and may be a function. */
export async function until(what, look, ms = 25_000) {
  for (const end = Date.now() + ms; ; await sleep(15)) {
    const found = await look();
    if (found) return found;
    if (Date.now() > end) throw new Error(`Gave up waiting for ${typeof what === 'function' ? what() : what}`);
  }
}
