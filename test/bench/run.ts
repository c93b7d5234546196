// npm run bench [-- section…]. Prints a Markdown table, and fails if a figure misses its target. Needs Linux, for /proc.

import { cpus } from 'node:os';
import { ahead } from './sections/ahead.ts';
import { audit } from './sections/audit.ts';
import { changes, clusters, load, takeovers } from './sections/changes.ts';
import { drainCalls } from './sections/drain-calls.ts';
import { handover } from './sections/handover.ts';
import { drain, pods } from './sections/kubernetes.ts';
import { pending } from './sections/pending.ts';
import { pools } from './sections/pools.ts';
import { preflight } from './sections/preflight.ts';
import { redisMemory } from './sections/redis-memory.ts';
import { replica } from './sections/replica.ts';
import { sleep } from './sections/sleep.ts';
import { status } from './sections/status.ts';
import { watch } from './sections/watch.ts';

process.env.AWS_EC2_METADATA_DISABLED = 'true';
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

const SECTIONS = {
  changes,
  preflight,
  replica,
  redisMemory,
  clusters,
  load,
  takeovers,
  status,
  handover,
  watch,
  pods,
  pending,
  pools,
  drain,
  drainCalls,
  ahead,
  sleep,
  audit,
};

const all = Object.keys(SECTIONS);
const asked = process.argv.slice(2);
const unknown = asked.filter((name) => !all.includes(name));
if (unknown.length) {
  console.error(`There is no section ${unknown.join(', ')}. Sections: ${all.join(', ')}.`);
  process.exit(2);
}

console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}\n`);
console.log('| Measure | Figure | Baseline | Target |\n|---|---|---|---|');
for (const name of asked.length ? asked : all) {
  await SECTIONS[name]().catch((error) => {
    console.log(`| Section \`${name}\` | **failed** | | |`);
    console.error(error);
    process.exitCode = 1;
  });
}
