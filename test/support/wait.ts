import { setTimeout as sleep } from 'node:timers/promises';

/** Retries `check` until it returns something truthy. `what` names what is awaited, and may be a function. */
export async function until(what, check, ms = 25_000) {
  // A long wait checks less often, so that it leaves the processor to the bot.
  for (let pause = 10, end = Date.now() + ms; ; pause = Math.min(pause * 1.3, 80)) {
    const found = await check();
    if (found) return found;
    if (Date.now() > end) throw new Error(`Gave up waiting for ${typeof what === 'function' ? what() : what}`);
    await sleep(pause);
  }
}
