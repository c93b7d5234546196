import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { HOUR } from '../../../src/core/duration.ts';
import { launchBin, runBin } from '../../support/processes.ts';
import { addAudited } from '../copies.ts';
import { against, atMost, mustSay, show } from '../report.ts';
import { median, peakMiBOf, timed, using } from '../rig.ts';

async function summaryPeak({ stage }, expected) {
  const summary = launchBin(['audit', '--summary'], stage.environment());
  let peak = 0;
  // Peak memory cannot be read once the process has exited, so keep the last reading.
  do peak = peakMiBOf(summary) || peak;
  while (
    (await Promise.race([summary.exited.then(() => false), sleep(10, true)])) &&
    existsSync(`/proc/${summary.pid}`)
  );
  const code = await summary.exited;
  const lines = summary.stdout.split('\n').length - 1;
  if (code || lines !== expected) throw new Error(`${lines} lines of ${expected}. ${summary.stderr}`);
  return peak;
}

/** Times a period in which nothing happened, taking turns with an empty stream on the same Redis. */
async function timeEmptyPeriod({ stage }) {
  const args = ['audit', '--since', new Date(Date.now() + HOUR).toISOString()];
  const run = (more) =>
    timed(async () => mustSay((await runBin(args, { ...stage.environment(), ...more })).stderr, /No event/));
  const [long, empty] = [[], []];
  for (let i = 0; i < 9; i++) {
    long.push(await run());
    empty.push(await run({ REDIS_PREFIX: '{empty}:' }));
  }
  return { long: median(long), empty: median(empty) };
}

export const audit = () =>
  using({ clusters: 1 }, async (rig) => {
    await (await rig.stage.apply('scale c0/g0 max=6 reason=a sale')).says('✅');
    const one = `${show(await summaryPeak(rig, 1), 'MiB')}, one request`;
    await addAudited(rig, 100_000);
    const { long, empty } = await timeEmptyPeriod(rig);
    against('`audit --since` after 100,000 requests', long, 'an empty stream', empty, 1.5);
    atMost('Peak memory of `audit --summary`, 100,000 requests', await summaryPeak(rig, 100_001), 200, 'MiB', one);
  });
