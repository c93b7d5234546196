// A stage for measuring: the built bin, a Redis of its own, and an AWS that takes 100 ms a call.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { startRedis } from '../support/redis.ts';
import { APPROVER, Stage } from '../support/stage.ts';

const AWS_DELAY_MS = 100;
const GROUPS = 30;

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function openRig(clusterCount) {
  const redis = await startRedis();
  const stage = await Stage.open(redis.url);
  stage.onClose(() => redis.remove());
  const clusters = {};
  for (let c = 0; c < clusterCount; c++) {
    clusters[`c${c}`] = { region: 'eu-west-1' };
    for (let g = 0; g < GROUPS; g++) stage.cloud.managedGroup(`c${c}/g${g}`, '1/3/5');
  }

  const listeners = new Map();
  const slowly = (ms) => async (proceed, call) => {
    if (ms) await sleep(ms);
    const reply = proceed();
    listeners.get(call.action)?.();
    return reply;
  };
  stage.aws.traffic.intercept('*', slowly(AWS_DELAY_MS), Infinity);
  stage.slack.traffic.intercept('*', slowly(0), Infinity);
  const timeUntil = (action, deed) =>
    timed(() => Promise.all([new Promise((done) => listeners.set(action, done)), deed()]));

  const bot = await stage.replica({ clusters });
  let turn = 0;
  const nextGroup = () => `c${turn % clusterCount}/g${Math.floor(turn++ / clusterCount) % GROUPS}`;

  /** Medians over `count` changes, one at a time, after three that warm the process up. */
  async function changes(count) {
    const samples = [];
    for (let i = 0; i < count + 3; i++) {
      let card = null;
      const toCard = await timeUntil('chat.postMessage', () => {
        card = stage.card(`scale ${nextGroup()} max=+1`);
      });
      card = await card;
      await sleep(50);
      samples.push({
        toCard,
        toWrite: await timeUntil('UpdateNodegroupConfig', () => card.click(APPROVER, 'approve')),
      });
    }
    await sleep(2000);
    const of = (key) => median(samples.slice(3).map((sample) => sample[key]));
    return { toCard: of('toCard'), toWrite: of('toWrite') };
  }

  async function idleRedisCommands(seconds) {
    const count = async () => Number(/total_commands_processed:(\d+)/.exec(await redis.call('INFO', 'stats'))[1]);
    const before = await count();
    await sleep(seconds * 1000);
    return ((await count()) - before) / seconds;
  }

  const peakMiB = () => Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${bot.pid}/status`, 'utf8'))[1]) / 1024;
  return { stage, bot, clusters, nextGroup, timeUntil, changes, idleRedisCommands, peakMiB };
}
