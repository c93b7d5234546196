// A stage for measuring: the built bin, a Redis of its own, and an AWS that takes 100 ms a call.

import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { HOME } from '../../src/sandbox/aws/cloud.ts';
import { startRedis } from '../support/redis.ts';
import { startWithReplica } from '../support/redis-topologies.ts';
import { APPROVER, ONCALL, Stage } from '../support/stage.ts';

export const AWS_DELAY_MS = 100;
export const CHANGES = 21;
export const WARM_UP = 3;

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function medianOf(count, measure) {
  const samples = [];
  for (let i = 0; i < count; i++) samples.push(await measure(i));
  return median(samples);
}

export const peakMiBOf = ({ pid }) =>
  Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;

/** The clusters are c0, c1 and so on, and their groups g0, g1. `configOf` adds to a cluster's config, by its number. */
async function openRig({
  clusters: clusterCount,
  groups = 30,
  configOf = (_) => ({}),
  hasReplica = false,
  environment = {},
}) {
  const replicated = hasReplica && (await startWithReplica());
  const redis = replicated ? replicated.primary : await startRedis();
  const stage = await Stage.open(redis.url);
  stage.onClose(() => (replicated || redis).remove());
  await stage.connect();
  const clusters = {};
  for (let c = 0; c < clusterCount; c++) {
    clusters[`c${c}`] = { region: HOME.region, preflight: true, ...configOf(c) };
    const place = { ...HOME, region: clusters[`c${c}`].region };
    for (let g = 0; g < groups; g++) stage.cloud.managedGroup(`c${c}/g${g}`, '1/3/5', {}, place);
  }

  /** Every call to AWS, with the time at which it came in. */
  const arrivals = [];
  const [hangingRegions, hangingActions] = [new Set(), new Set()];
  const listeners = new Map();
  const answer = (proceed, { action }) => {
    const reply = proceed();
    listeners.get(action)?.();
    return reply;
  };
  async function answerSlowly(proceed, call) {
    arrivals.push({ ...call, at: Date.now() });
    const hangs = hangingRegions.has(call.region) || hangingActions.has(call.action);
    await (hangs ? new Promise(() => {}) : sleep(AWS_DELAY_MS));
    return answer(proceed, call);
  }
  stage.aws.traffic.intercept('*', answerSlowly, Infinity);
  stage.slack.traffic.intercept('*', answer, Infinity);
  const timeUntil = (action, trigger) =>
    timed(() => Promise.all([new Promise((done) => listeners.set(action, done)), trigger()]));

  const bot = await stage.replica({ clusters }, environment);
  const groupNumber = (n) => `c${n % clusterCount}/g${Math.floor(n / clusterCount) % groups}`;
  let turn = 0;
  const nextGroup = () => groupNumber(turn++);

  /** Types a command, and returns what answers it by `action`, with the time until then. */
  async function timeAnswer(action, text) {
    let pending = null;
    const ms = await timeUntil(action, () => {
      pending = action === 'respond' ? stage.type(ONCALL, text) : stage.card(text);
    });
    return { ms, shown: await pending };
  }

  /** Medians over changes made one at a time, after some that warm the process up. `again` takes the last call's groups. */
  async function changes({ again = false } = {}) {
    if (again) turn -= CHANGES + WARM_UP;
    const samples = [];
    for (let i = 0; i < CHANGES + WARM_UP; i++) {
      const { ms: toCard, shown: card } = await timeAnswer('chat.postMessage', `scale ${nextGroup()} max=+1`);
      await sleep(50);
      const clickedAt = Date.now();
      const toWrite = await timeUntil('UpdateNodegroupConfig', () => card.click(APPROVER, 'approve'));
      const toArrival = arrivals.findLast(({ action }) => action === 'UpdateNodegroupConfig').at - clickedAt;
      samples.push({ toCard, toWrite, toArrival });
    }
    await sleep(2000);
    const of = (key) => median(samples.slice(WARM_UP).map((sample) => sample[key]));
    return { toCard: of('toCard'), toWrite: of('toWrite'), toArrival: of('toArrival') };
  }

  async function idleRedisCommands(seconds) {
    const count = async () => Number(/total_commands_processed:(\d+)/.exec(await redis.call('INFO', 'stats'))[1]);
    const before = await count();
    await sleep(seconds * 1000);
    return ((await count()) - before) / seconds;
  }

  /** The calls that reach AWS during `action`. */
  async function callsDuring(action) {
    const from = arrivals.length;
    await action();
    return arrivals.slice(from);
  }

  const measures = { timeUntil, timeAnswer, changes, idleRedisCommands, callsDuring, peakMiB: () => peakMiBOf(bot) };
  return { stage, redis, bot, clusters, nextGroup, hangingRegions, hangingActions, ...measures };
}

export async function using(shape, measure) {
  const rig = await openRig(shape);
  return measure(rig).finally(() => rig.stage.close());
}
