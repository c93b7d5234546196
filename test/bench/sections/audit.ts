import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { launchBin } from '../../support/processes.ts';
import { addAudited } from '../copies.ts';
import { atMost, show } from '../report.ts';
import { peakMiBOf, using } from '../rig.ts';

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

export const audit = () =>
  using({ clusters: 1 }, async (rig) => {
    await (await rig.stage.apply('scale c0/g0 max=6 reason=a sale')).says('✅');
    const one = `${show(await summaryPeak(rig, 1), 'MiB')}, one request`;
    await addAudited(rig, 100_000);
    atMost('Peak memory of `audit --summary`, 100,000 requests', await summaryPeak(rig, 100_001), 200, 'MiB', one);
  });
