import { setTimeout as sleep } from 'node:timers/promises';

/** Retries `check` until it returns something truthy. `what` names what is awaited, and may be a function. */
export async function until(what, check, ms = 25_000) {
  for (const end = Date.now() + ms; ; await sleep(15)) {
    const found = await check();
    if (found) return found;
    if (Date.now() > end) throw new Error(`Gave up waiting for ${typeof what === 'function' ? what() : what}`);
  }
}
