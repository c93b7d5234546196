// Which pods count as one workload, and how a drain paces them.
import { describe, expect, test } from 'vitest';
import { drainOutcomeOf, hasEnded } from '../../src/core/drain/drain.ts';
import { podOf, World } from './drain-world.ts';

/** A pod of the Deployment `api`, under the ReplicaSet with this hash. */
const apiPod = (hash, key, rest = {}) =>
  podOf('api', key, {
    controller: { uid: hash, kind: 'ReplicaSet', name: `api-${hash}` },
    labels: { app: 'api', 'pod-template-hash': hash },
    ...rest,
  });
const scalesOf = (replicas) =>
  Object.fromEntries(
    Object.entries(replicas).map(([hash, count]) => [
      `api-${hash}`,
      { replicas: count, selector: `app=api,pod-template-hash=${hash}` },
    ]),
  );

function twoNodes(pods) {
  const world = Object.assign(new World('1/2/5', { a: [], b: [] }), { startMs: 20_000 });
  world.pods.push(...pods);
  return world;
}

/** Runs the drain to its end, and returns the lowest count of Ready pods. */
async function fewestReady(world) {
  let fewest = Infinity;
  await world.until((drain) => {
    fewest = Math.min(fewest, world.pods.filter(({ isReady }) => isReady).length);
    return hasEnded(drain);
  });
  return fewest;
}

describe.each([
  ['may', true],
  ['may not', false],
])('during a rollout, if the bot %s read scales', (_, mayRead) => {
  test.each([
    [1, 1, 1],
    [2, 2, 3],
    [4, 4, 6],
  ])('%i old and %i new pods on one node are never fewer than %i', async (old, fresh, fewest) => {
    const some = (hash, length) => Array.from({ length }, () => apiPod(hash, 'a'));
    const world = twoNodes([...some('old', old), ...some('new', fresh)]);
    world.scales = mayRead ? scalesOf({ old, new: fresh }) : undefined;
    expect(await fewestReady(world.begin(['a']))).toBe(fewest);
    expect([world.choice.cautions, world.terminations]).toEqual([{}, ['i-a']]);
  });

  test('a new pod that is Ready makes up for an old one', async () => {
    const world = twoNodes([apiPod('old', 'a'), apiPod('old', 'b')]);
    Object.assign(world, { startMs: Infinity, scales: mayRead ? scalesOf({ old: 2 }) : undefined });
    await world.begin(['a']).runFor(10_000);
    world.pods = [apiPod('new', 'b'), apiPod('new', 'b', { isReady: false })];
    if (mayRead) world.scales = scalesOf({ old: 0, new: 2 });
    await world.runFor(30_000);
    expect(world.terminations).toEqual([]);
    world.pods[1].isReady = true;
    await world.run();
    expect(world.terminations).toEqual(['i-a']);
  });
});

test.each(['StatefulSet', 'Job'])("a Deployment's only pod is named, though a %s has the same name", (kind) => {
  const world = twoNodes([apiPod('old', 'a'), podOf('api', 'b', { controller: { uid: 'other', kind, name: 'api' } })]);
  expect(world.begin(['a']).choice.cautions).toEqual({ 'only-ready': ['shop/api'] });
});

test('a budget that allows everything still leaves one Ready pod', async () => {
  const world = twoNodes([apiPod('old', 'a'), apiPod('old', 'a'), apiPod('new', 'a')]);
  world.budget('anything', 'api', 0);
  expect(await fewestReady(world.begin(['a']))).toBe(1);
});

test('a workload that is scaled down during the drain loses a quarter of its new size', async () => {
  const world = twoNodes(Array.from({ length: 16 }, () => apiPod('old', 'a')));
  world.scales = scalesOf({ old: 16 });
  await world.begin(['a']).runFor(5000);
  world.pods = world.pods.filter(({ isReady }) => isReady).slice(0, 4);
  world.scales = scalesOf({ old: 4 });
  expect(await fewestReady(world)).toBe(3);
});

test('the pod that has a place only after the termination is the last of its workload to go', async () => {
  const world = twoNodes([apiPod('old', 'a', { claims: ['zonal'] }), apiPod('old', 'a')]);
  await world.begin(['a']).upTo('exclude');
  world.drain.turn.afterTermination = { 'shop/api': world.pods[0].uid };
  world.isUnschedulable = ({ claims }) => claims.length > 0 && !world.terminations.length;
  expect(await fewestReady(world)).toBe(1);
  expect(drainOutcomeOf(world.drain).isReached).toBe(true);
});

test('a Job with a negative priority is named, since the drain waits for it', () => {
  const job = { controller: { uid: 'job', kind: 'Job', name: 'batch' }, runsToCompletion: true, priority: -5 };
  expect(twoNodes([podOf('batch', 'a', job)]).begin(['a']).choice.cautions).toEqual({ finishes: ['shop/batch'] });
});

test("all of the cluster's pods are not listed again and again while EKS updates the group", async () => {
  const world = twoNodes([apiPod('old', 'a'), apiPod('old', 'b')]);
  await world.begin(['a']).until(({ state }) => state === 'evicting');
  const { status } = world.group;
  world.group.status = 'UPDATING';
  await world.runFor(120_000);
  world.group.status = status;
  await world.run();
  expect([world.terminations, world.count('survey')]).toEqual([['i-a'], 2]);
});
