// Promise 6 under crashes, lost and late answers, an autoscaler, and people at kubectl. DRAIN_SEEDS runs more.
import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';
import { drainOutcomeOf, hasEnded, holdsGroupLock } from '../../src/core/drain/drain.ts';
import { DOWN, isRunning, podOf, REQUEST, World } from './drain-world.ts';

const SEEDS = Number(process.env.DRAIN_SEEDS ?? 200);
const KEYS = ['a', 'b', 'c', 'd', 'e'];
const SILENCE = {
  group: { kind: 'unreadable', problem: 'Down.', lasting: false },
  terminate: { kind: 'unanswered', problem: 'Silence.' },
};

async function play(seed) {
  const random = seedrandom(`${seed}`);
  const chance = (odds) => random() < odds;
  const oneOf = (items) => items[Math.floor(random() * items.length)];
  const workloads = () => Array.from({ length: oneOf([0, 1, 2, 3]) }, () => oneOf(['web', 'api']));
  const world = new World('1/5/9', Object.fromEntries(KEYS.map((key) => [key, workloads()])));
  const budget = world.budget('quorum', 'web', Math.max(world.placed('web') - oneOf([0, 1, 1, 9]), 0));
  const [faults, meddling] = [oneOf([0, 0.03, 0.15]), oneOf([0, 0.05, 0.2])];
  const approved = oneOf([2, 3, 4]);
  world.timeoutMs = oneOf([20_000, 200_000]);
  world.begin(chance(0.25) ? KEYS.slice(approved) : approved);

  const broken = [];
  const must = (holds, rule) => holds || broken.push(`seed ${seed}: ${rule}`);
  const theirs = new Set();
  const sent = new Set();
  const evictedFrom = new Map();

  world.network = (name, proceed) => {
    if (name === 'terminate' && chance(0.15)) return { kind: 'deferred', problem: 'Throttled.' };
    if (name === 'terminate') {
      const { id } = world.drain.termination.target;
      must(!sent.has(id), 'a termination was sent twice');
      sent.add(id);
    }
    if (!chance(faults)) return proceed();
    if (chance(0.5)) proceed();
    return SILENCE[name] ?? DOWN;
  };

  /** Judged when the termination is decided, which is as of its read. */
  function judge(id) {
    const node = world.node(id.slice(2));
    must(
      world.choice.instances.some((target) => target.id === id),
      'an unapproved node',
    );
    must(node.isCordoned, 'a schedulable node');
    must(!world.pods.some((pod) => pod.node === node.name), 'a node with pods');
    for (const [workload, had] of evictedFrom.get(id) ?? []) must(world.placed(workload) >= had, 'a pod with no place');
    must(world.group.sizes.desired > (world.choice.byName ? 1 : approved), 'a node too many');
    must(!hasStopped, 'a termination after Stop');
  }
  function noteEviction({ instance, pod: { workload } }) {
    const counts = evictedFrom.get(instance) ?? new Map();
    if (!counts.has(workload)) counts.set(workload, world.placed(workload));
    evictedFrom.set(instance, counts);
  }

  let hasStopped = false;
  const stop = () => {
    hasStopped = true;
    world.stop();
  };
  const meddle = (node = oneOf(world.nodes)) =>
    oneOf([
      () => world.group.sizes.desired++,
      () => world.group.sizes.desired > 2 && world.lose(node.instanceId, { decrement: chance(0.5) }),
      () => !node.isCordoned && !node.cordonedBy && theirs.add(world.patch(node, { isCordoned: true }).name),
      () => theirs.delete(world.patch(node, { isCordoned: false }).name),
      () => world.patch(node, {}),
      () => world.pods.push(podOf('late', node.instanceId.slice(2), chance(0.3) ? { controller: undefined } : {})),
      () => Object.assign(world, { hasRoom: !world.hasRoom }),
      () => Object.assign(budget, { minAvailable: 0 }),
      () => world.pass(oneOf([5000, 300_000])),
    ])();

  const late = [];
  let unlockedAt = 0;
  const start = world.now;
  for (let turn = 0; !hasEnded(world.drain) && must(turn < 2000, 'it never ends') === true; turn++) {
    if (turn < 60 && world.nodes.length && chance(meddling)) meddle();
    const observation = await world.observe();
    if (chance(meddling / 10)) stop();
    const effects = world.decide(observation);
    for (const effect of effects) {
      if (effect.kind === 'terminate') judge(effect.instance);
      if (effect.kind === 'evict') noteEviction(effect);
      if (effect.kind === 'evict')
        must(effect.pod.controller && isRunning(effect.pod), 'a pod that may not be evicted');
    }
    if (chance(meddling / 10)) stop();
    if (chance(faults)) late.push(async () => world.hear(await world.act(effects)));
    else {
      const answered = await world.act(effects);
      if (chance(meddling / 10)) stop();
      if (chance(faults)) late.push(() => world.hear(answered));
      else world.hear(answered);
    }
    // A process that was slow wakes up, or turns out to have died.
    if (chance(0.3)) await (chance(0.5) ? late.shift()?.() : late.shift());
    if (!holdsGroupLock(world.drain)) unlockedAt ||= world.now;
  }
  for (const wake of late) await wake();

  world.pass(5000);
  const { removed, isReached, why } = drainOutcomeOf(world.drain);
  must(!world.nodes.some(({ cordonedBy }) => cordonedBy === REQUEST), 'a cordon was left');
  must(
    world.nodes.every(({ name, isCordoned }) => isCordoned || !theirs.has(name)),
    "someone's cordon was lifted",
  );
  must(
    removed.every(({ id }) => !world.instance(id.slice(2))),
    'it claims a node that is still there',
  );
  must(isReached || why, 'it fell short and gives no reason');
  must(meddling || unlockedAt - start < 3 * (world.timeoutMs + 150_000), 'the lock was held too long');
  return { broken, ending: why?.code ?? 'reached' };
}

test('a drain never forces', async () => {
  const results = [];
  for (let seed = 0; seed < SEEDS; seed++) results.push(await play(seed));
  expect(results.flatMap(({ broken }) => broken)).toEqual([]);
  const endings = [
    'reached',
    'stopped',
    'drain-timeout',
    'desired-rose',
    'uncordoned',
    'node-cannot-go',
    'termination-unsettled',
  ];
  expect(results.map(({ ending }) => ending)).toEqual(expect.arrayContaining(endings));
});
