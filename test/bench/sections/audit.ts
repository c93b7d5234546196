import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { HOUR } from '../../../src/core/duration.ts';
import { launchBin, runBin } from '../../support/processes.ts';
import { addAudited } from '../copies.ts';
import { against, atMost, mustSay, show } from '../report.ts';
import { medianOf, peakMiBOf, timed, using } from '../rig.ts';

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

/** The time for a period in which nothing happened, which is mostly that of starting the process. */
function timeEmptyPeriod({ stage }) {
  const since = new Date(Date.now() + HOUR).toISOString();
  const run = async () => mustSay((await runBin(['audit', '--since', since], stage.environment())).stderr, /No event/);
  return medianOf(9, () => timed(run));
}

export const audit = () =>
  using({ clusters: 1 }, async (rig) => {
    await (await rig.stage.apply('scale c0/g0 max=6 reason=a sale')).says('✅');
    const one = `${show(await summaryPeak(rig, 1), 'MiB')}, one request`;
    const shortStream = await timeEmptyPeriod(rig);
    await addAudited(rig, 100_000);
    against('`audit --since` after 100,000 requests', await timeEmptyPeriod(rig), 'one request', shortStream, 1.5);
    atMost('Peak memory of `audit --summary`, 100,000 requests', await summaryPeak(rig, 100_001), 200, 'MiB', one);
  });
