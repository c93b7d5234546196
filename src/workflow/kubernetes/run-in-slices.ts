import type { Clock } from '../ports.ts';

const SLICE_MS = 20;

/** Runs a long computation to its end. Every 20 ms it lets other work run, such as acknowledging a Slack command. */
export async function runInSlices<Result>(clock: Clock, computation: Generator<void, Result>): Promise<Result> {
  let sliceBegan = performance.now();
  for (;;) {
    const step = computation.next();
    if (step.done) return step.value;
    if (performance.now() - sliceBegan < SLICE_MS) continue;
    await clock.sleep(0);
    sliceBegan = performance.now();
  }
}
