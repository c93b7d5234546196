// How much of Redis's memory a finished request takes.
import { APPROVER } from '../../support/stage.ts';
import { reported } from '../report.ts';
import { using } from '../rig.ts';

const GROUPS = 20;
const ROUNDS = 5;

async function raiseEveryGroup(stage) {
  const cards = [];
  for (let g = 0; g < GROUPS; g++) {
    const card = await stage.card(`scale c0/g${g} max=+1 reason=a sale`);
    await card.click(APPROVER, 'approve');
    cards.push(card);
  }
  for (const card of cards) await card.says('✅');
}

async function kibOf(redis, pattern) {
  let bytes = 0;
  for (const key of await redis.call('KEYS', pattern)) bytes += await redis.call('MEMORY', 'USAGE', key, 'SAMPLES', 0);
  return bytes / 1024;
}

export const redisMemory = () =>
  using({ clusters: 1, groups: GROUPS }, async ({ stage, redis }) => {
    await raiseEveryGroup(stage);
    const before = { all: await kibOf(redis, '*'), audit: await kibOf(redis, '*:audit') };
    for (let round = 0; round < ROUNDS; round++) await raiseEveryGroup(stage);
    const all = ((await kibOf(redis, '*')) - before.all) / (GROUPS * ROUNDS);
    const audit = ((await kibOf(redis, '*:audit')) - before.audit) / (GROUPS * ROUNDS);
    reported('Redis memory for a request, with its audit', all, 'its audit alone', audit, 'KiB');
  });
