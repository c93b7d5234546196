// Changes with a start time.
import { setTimeout as sleep } from 'node:timers/promises';
import { DAY, SECOND } from '../../../src/core/duration.ts';
import { APPROVER, CHANNEL, ONCALL } from '../../support/stage.ts';
import { until } from '../../support/wait.ts';
import { addWaiting } from '../copies.ts';
import { against, atMost, FLAT, show } from '../report.ts';
import { using } from '../rig.ts';

async function schedule({ stage, nextGroup }, count, inMs) {
  const start = Math.ceil((Date.now() + inMs) / SECOND) * SECOND;
  const at = new Date(start).toISOString().replace('.000', '');
  const { messages } = stage.workspace;
  const from = messages.length;
  const cards = () => messages.slice(from).filter(({ threadTs, only }) => !threadTs && !only);
  for (let i = 0; i < count; i++) await stage.hands.type(ONCALL, CHANNEL, `scale ${nextGroup()} max=+1 at=${at}`);
  await until(
    () => `the cards: ${messages.at(-1)?.text}`,
    () => cards().length === count,
  );
  for (const card of cards()) await stage.hands.click(APPROVER, card, 'approve');
  await until('the approvals', () => cards().every(({ text }) => text.includes('Approved')));
  if (Date.now() > start) throw new Error('The start came before the last approval.');
  return start;
}

/** From the start time until the last of `count` writes reaches AWS. */
async function lateness(rig, count, inMs) {
  const start = await schedule(rig, count, inMs);
  const expected = rig.stage.calls('UpdateNodegroupConfig').length + count;
  const calls = await rig.callsDuring(async () => {
    await sleep(start - Date.now());
    await until('the writes', () => rig.stage.calls('UpdateNodegroupConfig').length >= expected);
  });
  const delays = calls.filter(({ action }) => action === 'UpdateNodegroupConfig').map(({ at }) => at - start);
  if (delays.length < count || Math.min(...delays) < 0) throw new Error('A write came before its start.');
  await sleep(3 * SECOND);
  return Math.max(...delays);
}

// The watch is off, since its polls of the changed groups would count as idle traffic.
export const ahead = () =>
  using({ clusters: 100, configOf: () => ({ watch: false }) }, async (rig) => {
    await schedule(rig, 1, 7 * DAY);
    const alone = `${show(await lateness(rig, 1, 5 * SECOND), 'ms')}, one with one more waiting`;
    const idle = await rig.idleRedisCommands(5);
    await addWaiting(rig, 10_000);
    const waiting = await rig.idleRedisCommands(5);
    against('Redis commands when idle, 10,000 changes waiting', waiting, 'one waiting', idle, FLAT, '/s');
    atMost('Start time to write, 10,000 more waiting', await lateness(rig, 1, 5 * SECOND), 2000, 'ms', alone);
    atMost(
      'Start time to the last of 100 writes that share it',
      await lateness(rig, 100, 20 * SECOND),
      2000,
      'ms',
      alone,
    );
  });
