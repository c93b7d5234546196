import { SECOND } from '../../core/duration.ts';
import { type Context, StoreUnavailable } from '../ports.ts';

/** Redis is not connected in the first moments of a start, so a run that it failed is repeated this soon. */
const RETRY_AFTER = SECOND / 2;

/** Runs `work` at once, and again `everyMs` after each run has ended. */
export function repeatUntilStopped(
  { observer }: Context,
  doing: string,
  everyMs: number,
  work: () => Promise<unknown>,
) {
  let timer: NodeJS.Timeout | undefined;
  let isStopped = false;
  async function run() {
    let pause = everyMs;
    await work().catch((error) => {
      // While Redis is away, /readyz and the connection's own log line say so.
      if (error instanceof StoreUnavailable) pause = RETRY_AFTER;
      else observer.fault(error, doing);
    });
    if (!isStopped) timer = setTimeout(run, pause);
  }
  void run();
  return {
    stop() {
      isStopped = true;
      clearTimeout(timer);
    },
  };
}
