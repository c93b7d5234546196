// The watch, as AWS sees it.
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../../../src/core/duration.ts';
import { CHANNEL } from '../../support/stage.ts';
import { against, atMost, FLAT, show } from '../report.ts';
import { using } from '../rig.ts';

const FAR = 'us-east-1';
const POLLS = 6;
const EVERY = 5 * SECOND;

const ofTwoReplicas = () =>
  using(
    { clusters: 2, configOf: (c) => (c ? { region: FAR } : { alerts: { channel: CHANNEL, after: '5s' } }) },
    async ({ stage, clusters, callsDuring }) => {
      await sleep(2 * EVERY);
      async function callsPerPoll() {
        const calls = await callsDuring(() => sleep(POLLS * EVERY));
        const watched = calls.filter(({ region }) => region !== FAR).length;
        if (!watched) throw new Error('The watch never looked.');
        return { watched: watched / POLLS, unwatched: calls.length - watched };
      }
      const alone = await callsPerPoll();
      await stage.replica({ clusters });
      await sleep(SECOND);
      return { alone, pair: await callsPerPoll() };
    },
  );

function busiest(calls, ms) {
  return Math.max(...calls.map(({ at }) => calls.filter((other) => other.at >= at && other.at < at + ms).length));
}

export async function watch() {
  const unwatched = await using({ clusters: 100, configOf: () => ({ watch: false }) }, async (rig) => ({
    ...(await rig.changes()),
    peak: rig.peakMiB(),
  }));

  await using({ clusters: 100, configOf: () => ({ alerts: { channel: CHANNEL } }) }, async (rig) => {
    // Both measurements mostly wait, so they share the minute.
    const [{ alone, pair }, calls] = await Promise.all([
      ofTwoReplicas(),
      sleep(15 * SECOND).then(() => rig.callsDuring(() => sleep(MINUTE))),
    ]);
    // The window may catch one poll more than it has periods.
    const most = Number(((POLLS + 1) / POLLS).toFixed(2));
    const one = `${show(alone.watched, 'calls')}, one replica`;
    atMost('AWS calls a look at a well cluster, two replicas', pair.watched, most, 'calls', one);
    const watched = `${show(pair.watched * POLLS, 'calls')}, a watched one`;
    atMost('AWS calls for an unwatched cluster', alone.unwatched + pair.unwatched, 0, 'calls', watched);

    if (calls.length < 50) throw new Error(`100 clusters got only ${calls.length} calls in a minute.`);
    const even = calls.length / 12;
    against('Looks in the busiest 5 s, 100 clusters', busiest(calls, 5 * SECOND), 'if even', even, 2.5, 'calls');
    const { toWrite } = await rig.changes();
    against('Click to write, 100 clusters watched', toWrite, 'none watched', unwatched.toWrite, FLAT);
    const none = `${show(unwatched.peak, 'MiB')}, none watched`;
    atMost('Peak memory, 100 clusters of 30 groups watched', rig.peakMiB(), 280, 'MiB', none);
  });
}
