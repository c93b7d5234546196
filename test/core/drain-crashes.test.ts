import { expect, test } from 'vitest';
import { drainOutcomeOf, holdsGroupLock, isStoppable } from '../../src/core/drain/drain.ts';
import { audit, podOf, three, World } from './drain-world.ts';

test('a crash after an eviction, before the pod has a new node, loses no record of that pod', async () => {
  const world = Object.assign(three(), { hasRoom: false });
  await world.act(await world.begin(2).upTo('evict'));
  world.pass(20_000);
  await world.runFor(30_000);
  expect(audit(world)).toEqual(['cordoned i-a', 'evicted i-a']);
  world.hasRoom = true;
  await world.run();
  expect(world.terminations).toEqual(['i-a']);
});

test('a crash with an eviction in hand, and then Stop, leaves it in the audit', async () => {
  const world = three();
  await world.act(await world.begin(2).upTo('evict'));
  world.stop();
  await world.run();
  expect(world.events.find(({ event }) => event === 'drain_stopped')).toMatchObject({ instance: 'i-a', unanswered: 1 });
});

test('a cordon that lands after Stop, with no answer, is still lifted', async () => {
  const world = three();
  const cordons = await world.begin(2).upTo('cordon');
  world.stop();
  await world.runFor(3000);
  await world.act(cordons);
  expect(world.cordoned()).toEqual(['i-a']);
  await world.run();
  expect(audit(world)).toEqual(['drain_stopped', 'cordoned i-a', 'uncordoned i-a']);
});

test('effects that a paused process wakes up with are not carried out', async () => {
  const world = three();
  const evictions = await world.begin(2).upTo('evict');
  world.pass(10_000);
  await world.act(evictions);
  expect(world.count('evict')).toBe(0);
});

test('a read made before Stop decides nothing after it', async () => {
  const world = three();
  const cordons = await world.begin(2).upTo('cordon');
  const old = await world.observe();
  world.hear(await world.act(cordons));
  world.stop();
  world.decide(old);
  await world.run();
  expect(world.cordoned()).toEqual([]);
});

test('a pod that arrives while the group is read is seen before the termination', async () => {
  const world = new World('1/2/5', { a: [], b: ['web'] });
  await world.begin(1).until(({ state }) => state === 'evicting');
  world.network = (name, proceed) => {
    if (name === 'group') world.pods.push(podOf('debug', 'a', { controller: undefined }));
    return proceed();
  };
  await world.run();
  expect([world.terminations, drainOutcomeOf(world.drain).why.code]).toEqual([[], 'node-cannot-go']);
});

test('a termination whose answer is lost is settled by reading the instance', async () => {
  const world = three();
  await world.act(await world.begin(2).upTo('terminate'));
  await world.run();
  expect([world.count('terminate'), drainOutcomeOf(world.drain).isReached]).toEqual([1, true]);
});

test('after Stop, a silent termination keeps the lock and its own cordon for two minutes, and is never resent', async () => {
  const world = three();
  const [{ deadline }] = await world.begin(1).upTo('terminate');
  world.stop();
  await world.runFor(120_000);
  expect([holdsGroupLock(world.drain), isStoppable(world.drain), world.cordoned()]).toEqual([true, false, ['i-a']]);
  await world.run();
  expect(world.now).toBeGreaterThanOrEqual(deadline + 120_000);
  expect([world.count('terminate'), world.cordoned(), drainOutcomeOf(world.drain).unsure.id]).toEqual([0, [], 'i-a']);
});

test('"try later" leads to another, and a late copy of that answer to none', async () => {
  const world = three();
  const [effect] = await world.begin(2).upTo('terminate');
  const later = [{ effect, answer: { kind: 'deferred', problem: 'Throttled.' } }];
  world.hear(later);
  await world.upTo('terminate');
  world.hear(later);
  await world.run();
  expect(audit(world).filter((line) => line.startsWith('termination_intended'))).toHaveLength(2);
});

test('a read that does not show an accepted termination yet is not taken for a rise', async () => {
  const world = three();
  const effects = await world.begin(1).upTo('terminate');
  const [old, until] = [{ kind: 'found', group: structuredClone(world.group) }, world.now + 3000];
  world.network = (name, proceed) => (name === 'group' && world.now < until ? old : proceed());
  world.hear(await world.act(effects));
  await world.run();
  expect(world.terminations).toEqual(['i-a', 'i-b']);
});

test('a drain that no replica ran for a timeout does not go on to the next node', async () => {
  const world = three();
  await world.act(await world.begin(1).upTo('terminate'));
  world.pass(3_600_000);
  await world.run();
  expect([world.terminations, drainOutcomeOf(world.drain).why.code]).toEqual([['i-a'], 'drain-timeout']);
});
