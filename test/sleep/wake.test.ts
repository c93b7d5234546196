import { expect, test } from 'vitest';
import { tryWake } from '../../src/core/sleep/write.ts';
import { readyAt } from '../../src/core/write/attempt.ts';
import { clusterWith, groupAt } from '../support/groups.ts';

const saved = { min: 1, desired: 4, max: 4 };
const asleep = { ref: groupAt(saved).ref, state: 'asleep', saved, since: 0, retryAt: 0, told: [] };

function wake(group, sizes) {
  const now = group.retryAt;
  const observation = { at: now, reading: { kind: 'found', group: groupAt(sizes) } };
  return tryWake(group, readyAt(now), { sleep: {}, cluster: clusterWith(), observation, freezes: [], token: 't', now });
}

test('a group of the same name in another account does not cost the saved sizes', () => {
  const group = groupAt('1/1/2');
  Object.assign(group.ref, { id: 'arn:other', account: '999999999999' });
  const observation = { at: 0, reading: { kind: 'found', group } };
  const cluster = clusterWith({ accountId: '111111111111' });
  const { state, effects } = tryWake(asleep, readyAt(0), { sleep: {}, cluster, observation, freezes: [], now: 0 });
  expect([state.saved, state.note?.code, effects]).toEqual([saved, 'wrong-account', undefined]);
  expect(wake(state, '0/0/1').effects).toMatchObject([{ write: { plan: { after: saved } } }]);
});

test('a read that lags behind the sleep does not lose the saved sizes', () => {
  const { state } = wake(asleep, saved);
  expect([state.saved, state.retryAt]).toEqual([saved, 10_000]);
  expect(wake(state, { min: 0, desired: 0, max: 1 }).effects).toMatchObject([{ write: { plan: { after: saved } } }]);
  expect(wake(state, saved).state).toMatchObject({ state: 'starting', saved: undefined });
});
