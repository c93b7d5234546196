// npm run simulate [-- --seeds N] [--from N] [--jobs N] [--seed N] [--flavour NAME] [--without SAFEGUARD]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { replay } from './replay.ts';
import { FLAVOURS } from './scenario.ts';
import { SAFEGUARDS } from './world.ts';

const text = { type: 'string' };
const { values } = parseArgs({
  options: { seeds: text, from: text, jobs: text, seed: text, flavour: text, without: text },
});
for (const [flag, known] of Object.entries({ without: SAFEGUARDS, flavour: FLAVOURS }))
  if (values[flag] && !known[values[flag]]) throw new Error(`--${flag} takes one of ${Object.keys(known).join(', ')}`);
const options = { without: values.without, flavour: values.flavour ?? SAFEGUARDS[values.without] };
const [from, seeds, jobs] = [values.from ?? 0, values.seeds ?? 100_000, values.jobs ?? availableParallelism()].map(
  Number,
);

/** A seed makes much short-lived garbage, and no core is free for parallel GC, since each runs its own process. */
const V8_FLAGS = ['--min-semi-space-size=64', '--max-semi-space-size=64', '--single-threaded-gc'];

async function runShare(program, share) {
  const child = fork(program, [JSON.stringify({ from, seeds, share, jobs, options })], { execArgv: V8_FLAGS });
  const [counts] = await Promise.race([
    once(child, 'message'),
    once(child, 'close').then(() => Promise.reject(new Error('A share crashed'))),
  ]);
  return Object.entries(counts);
}

async function runAll() {
  const started = performance.now();
  const folder = await mkdtemp(join(tmpdir(), 'nodegroup-simulation-'));
  const outfile = join(folder, 'share.cjs');
  const totals = {};
  try {
    // A bundle runs faster than tsx, which sets the name of every closure as it is created.
    await build({
      logLevel: 'error',
      entryPoints: [join(import.meta.dirname, 'share.ts')],
      outfile,
      bundle: true,
      platform: 'node',
    });
    const shares = await Promise.all(Array.from({ length: jobs }, (_, share) => runShare(outfile, share)));
    for (const [name, count] of shares.flat()) totals[name] = (totals[name] ?? 0) + count;
  } finally {
    await rm(folder, { recursive: true });
  }
  console.log(`${seeds} seeds in ${Math.round((performance.now() - started) / 1000)} s`);
  for (const name of Object.keys(totals).sort()) console.log(`${String(totals[name]).padStart(9)}  ${name}`);
  return totals.violations;
}

process.exitCode = (await (values.seed ? replay(Number(values.seed), options) : runAll())) ? 1 : 0;
