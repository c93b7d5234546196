// Loaded into the bot with --import. Prints the longest block of the event loop since the last SIGUSR2.
import { monitorEventLoopDelay } from 'node:perf_hooks';

const delays = monitorEventLoopDelay({ resolution: 1 });
delays.enable();
process.on('SIGUSR2', () => {
  console.log(JSON.stringify({ longestBlockMs: delays.max / 1e6 }));
  delays.reset();
});
