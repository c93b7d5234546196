// Slack drops a command that is not acknowledged within 3 s, so in a burst the acknowledgements go before the work.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { SECOND } from '../../core/duration.ts';

/** A form must still open within 3 s of its command. */
const LONGEST_WAIT = 1.5 * SECOND;

/**
 * Returns a function to call as each command arrives. Its promise resolves after an event loop turn with no new
 * command, or after 1.5 s.
 */
export function backlogWaiter() {
  let arrivals = 0;
  return async () => {
    const limit = performance.now() + LONGEST_WAIT;
    arrivals++;
    for (let seen = 0; seen < arrivals && performance.now() < limit; ) {
      seen = arrivals;
      // Node accepts one connection a turn, and reads it in the next.
      await nextTurn();
      await nextTurn();
    }
  };
}
