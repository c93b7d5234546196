// A watched cluster, first healthy and then with 50,000 Pending pods. Kubernetes is the sandbox's.

import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../../../src/core/duration.ts';
import { startKubernetes } from '../../../src/sandbox/kubernetes/server.ts';
import { servePendingPods } from '../../support/pending-pods.ts';
import { CHANNEL } from '../../support/stage.ts';
import { until } from '../../support/wait.ts';
import { atMost, mustSay, show } from '../report.ts';
import { timed, using } from '../rig.ts';

const EVERY = 5 * SECOND;
const PODS = 50_000;
const POD_BYTES = 4000;

/** The longest block of the bot's event loop since the last call. */
async function longestBlockOf(bot) {
  const from = bot.stdout.length;
  bot.signal('SIGUSR2');
  return Number((await until('the longest block', () => /"longestBlockMs":([\d.]+)/.exec(bot.stdout.slice(from))))[1]);
}

/** Counts the calls of whole looks. The pause between two looks is the moment to begin and to end. */
async function callsPerLook({ callsDuring }, { calls }) {
  async function afterNextLook() {
    const before = calls.length;
    await until('a look', () => calls.length > before, 3 * EVERY);
    await sleep(SECOND);
  }
  await afterNextLook();
  const from = calls.length;
  const aws = await callsDuring(async () => {
    for (let look = 0; look < 3; look++) await afterNextLook();
  });
  return { aws: aws.length / 3, kubernetes: (calls.length - from) / 3 };
}

async function measureHealthyLook(rig, traffic) {
  const look = await callsPerLook(rig, traffic);
  atMost('AWS calls a look at a healthy cluster that is read', look.aws, 1, 'calls');
  atMost('Kubernetes calls in that look', look.kubernetes, 2, 'calls');
}

async function measurePendingPods({ stage, bot, timeAnswer, peakMiB }, traffic, jobs) {
  const healthy = `${show(peakMiB(), 'MiB')}, no pods`;
  servePendingPods(traffic, { count: PODS, jobs, bytes: POD_BYTES });
  await longestBlockOf(bot);
  const isAlert = ({ only, blocks }) => !only && /Pending: at least/.test(JSON.stringify(blocks));
  const toAlert = await timed(() => until('the alert', () => stage.workspace.messages.some(isAlert), MINUTE));
  // The watch goes on looking every 5 s meanwhile.
  const toStatus = [];
  for (let run = 0; run < 5; run++) {
    const { ms, shown } = await timeAnswer('respond', 'status c0');
    mustSay(shown.text, /at least [\d,]+ pods Pending/);
    toStatus.push(ms);
  }
  const pods = `50,000 Pending pods of ${jobs.toLocaleString('en')} Jobs`;
  atMost(`Slowest \`status\`, ${pods}`, Math.max(...toStatus), 3000, 'ms');
  atMost('From those pods to their alert, with `after: 5s`', toAlert / SECOND, 30, 's');
  atMost('Longest block of the event loop, through both', await longestBlockOf(bot), 200, 'ms');
  atMost('Peak memory, through both', peakMiB(), 300, 'MiB', healthy);
}

const withWatchedCluster = (measure) =>
  using(
    {
      clusters: 1,
      configOf: () => ({ kubernetes: 'read', alerts: { channel: CHANNEL, after: '5s' } }),
      environment: { NODE_OPTIONS: `--import=${new URL('../event-loop.js', import.meta.url)}` },
    },
    async (rig) => {
      const { stage } = rig;
      const { traffic, stop } = await startKubernetes(stage.cloud, 'c0');
      stage.onClose(stop);
      await until('a first look', () => traffic.calls.length, 2 * MINUTE);
      await measure(rig, traffic);
    },
  );

export async function pending() {
  await withWatchedCluster(async (rig, traffic) => {
    await measureHealthyLook(rig, traffic);
    await measurePendingPods(rig, traffic, 50);
  });
  // No two of these pods are equal, so each is kept and judged by itself.
  await withWatchedCluster((rig, traffic) => measurePendingPods(rig, traffic, PODS));
}
