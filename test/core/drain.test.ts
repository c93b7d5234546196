import { describe, expect, test } from 'vitest';
import { drainOutcomeOf, holdsGroupLock } from '../../src/core/drain/drain.ts';
import { plainText } from '../../src/core/phrase.ts';
import { audit, DOWN, nodeNamed, podOf, three, World } from './drain-world.ts';

const why = (world) => plainText(drainOutcomeOf(world.drain).why.text);
const failing = (name, answer) => (called, proceed) => (called === name ? answer : proceed());
const AWS_DOWN = { kind: 'unreadable', problem: 'AWS did not answer in time.', lasting: false };

/** Two nodes are named, and a budget holds the first. */
async function heldUp(aim = 1) {
  const world = three();
  const budget = world.budget('quorum', 'web', 3);
  await world.begin(aim).runFor(3000);
  expect(world.cordoned()).toEqual(['i-a', 'i-b']);
  return Object.assign(world, { release: () => Object.assign(budget, { minAvailable: 2 }) });
}

describe('a drain that goes through', () => {
  test('cordons all, then empties and terminates one at a time', async () => {
    const world = three();
    world.pods.push(podOf('logs', 'a', { controller: { uid: 'logs', kind: 'DaemonSet' } }));
    await world.begin(1).run();
    expect(audit(world).join(', ')).toBe(
      'cordoned i-a, cordoned i-b, evicted i-a, termination_intended i-a, terminated i-a, evicted i-b, termination_intended i-b, terminated i-b',
    );
    expect(world.events.flatMap(({ pods }) => pods ?? [])).toEqual([1, 2]);
    expect(drainOutcomeOf(world.drain)).toMatchObject({ isReached: true, why: undefined });
    expect(world.group.sizes.desired).toBe(1);
  });

  test('takes little longer than its nodes take to leave their load balancers', async () => {
    const full = Array.from({ length: 20 }, (_, index) => `app-${index}`);
    const world = new World('1/4/5', { a: full, b: full, c: full, d: [...full, 'api'] });
    world.stopMs = 3000;
    const start = world.now;
    await world.begin(1).run();
    expect(world.terminations).toHaveLength(3);
    expect(world.now - start).toBeGreaterThanOrEqual(15_000);
    expect(world.now - start).toBeLessThan(17_000);
  });

  test('retries evictions slowly while a disruption budget blocks them, and notices its release within 5 s', async () => {
    const world = await heldUp();
    await world.runFor(60_000);
    const before = world.count('evict');
    await world.runFor(120_000);
    expect(world.count('evict') - before).toBeLessThanOrEqual(31);
    expect(plainText(world.drain.waiting.text)).toContain('shop/quorum');
    world.release();
    const released = world.now;
    await world.until(() => audit(world).includes('evicted i-a'));
    expect(world.now - released).toBeLessThan(5000);
  });

  test('a node that is not Ready goes after the grace period, without its StatefulSet', async () => {
    const world = three();
    world.pods.push(podOf('db', 'c', { controller: { uid: 'db', kind: 'StatefulSet', name: 'db' } }));
    world.node('c').isReady = false;
    world.stopMs = 30_000;
    await world.begin(2).runFor(29_000);
    expect(world.terminations).toEqual([]);
    await world.run();
    expect(world.terminations).toEqual(['i-c']);
  });

  test("an operator's pod is awaited only while its owner has a pod that is starting", async () => {
    const world = new World('1/2/5', { a: [], b: [] });
    const owned = { controller: { uid: 'cache', kind: 'Cache', name: 'cache' } };
    world.pods.push(podOf('cache', 'a', owned), podOf('cache', 'b', owned));
    await world.begin(['a']).upTo('evict').then(world.act).then(world.hear);
    const starting = podOf('cache', 'b', { ...owned, isReady: false });
    world.pods.push(starting);
    await world.runFor(30_000);
    expect(world.terminations).toEqual([]);
    world.pods = world.pods.filter((pod) => pod !== starting);
    await world.run();
    expect(world.terminations).toEqual(['i-a']);
  });

  test('an instance that joins after the cordons is cordoned and drained too', async () => {
    const world = three();
    world.nodes.shift();
    world.pods.shift();
    await world.begin(2).until(({ state }) => state === 'evicting');
    world.nodes.unshift(nodeNamed('a'));
    world.pods.push(podOf('web', 'a'));
    await world.run();
    expect(audit(world)).toEqual(['cordoned i-a', 'evicted i-a', 'termination_intended i-a', 'terminated i-a']);
  });

  test('no further node goes once the autoscaler has brought desired down', async () => {
    const world = await heldUp();
    world.lose('i-c', { decrement: true });
    world.group.sizes.desired = 1;
    await world.run();
    expect([world.terminations, world.cordoned(), drainOutcomeOf(world.drain).isReached]).toEqual([[], [], true]);
  });

  test('under remove= a rise in desired stops nothing', async () => {
    const world = await heldUp(['a', 'b']);
    world.group.sizes.desired = 5;
    world.release();
    await world.run();
    expect([world.terminations, drainOutcomeOf(world.drain).isReached]).toEqual([['i-a', 'i-b'], true]);
  });
});

describe('a drain that stops', () => {
  test.each([
    ['Stop', (w) => w.stop(), /Stop was pressed/],
    ['a freeze', (w) => Object.assign(w, { halt: { code: 'frozen', text: ['Frozen.'] } }), /Frozen/],
    ['a rise in desired', (w) => w.group.sizes.desired++, /rose from 3 to 4/],
    ['a min raised to desired', (w) => Object.assign(w.group.sizes, { min: 3 }), /min of 3/],
    ['an uncordon of the next node', (w) => w.patch(w.node('b'), { isCordoned: false }), /uncordoned ip-b/],
    ['protection', (w) => Object.assign(w.instance('b'), { isProtected: true }), /ip-b .* protection/],
    ['standby', (w) => Object.assign(w.instance('a'), { state: 'standby' }), /standby/],
    ['a bare pod', (w) => w.pods.push(podOf('debug', 'a', { controller: undefined })), /debug.* no controller/],
    ['a second budget', (w) => w.budget('other', 'web', 0), /quorum, other/],
    ['time passing with no replica', (w) => w.pass(600_000), /ip-a timed out after 10m.*quorum/],
    ['a group that is gone', (w) => Object.assign(w, { network: failing('group', { kind: 'gone' }) }), /is gone/],
    ['unreadable AWS', (w) => Object.assign(w, { network: failing('group', AWS_DOWN) }), /timed out.*AWS did not/],
    ['unreadable pods', (w) => Object.assign(w, { network: failing('pods', DOWN) }), /timed out.*Kubernetes did not/],
    ['an EKS update that lasts', (w) => Object.assign(w.group, { status: 'UPDATING' }), /timed out.*updating/],
    ['a deleted Node', (w) => w.nodes.shift(), /timed out.*Node is gone/],
    ['no room', (w) => Object.assign(w, { hasRoom: false }), /For a minute .* no node for shop\/web/],
    [
      'a refused eviction',
      (w) => Object.assign(w, { network: failing('evict', { kind: 'refused', problem: 'No.' }) }),
      /cannot be evicted/,
    ],
    [
      'a refused termination',
      (w) => Object.assign(w, { network: failing('terminate', { kind: 'refused', problem: 'Denied.' }) }),
      /not terminated. Denied/,
    ],
  ])('for %s terminates nothing, and leaves no cordon or mark', async (_, happen, reason) => {
    const world = await heldUp();
    happen(world);
    world.release();
    await world.run();
    expect(why(world)).toMatch(reason);
    expect([world.terminations, world.cordoned(), drainOutcomeOf(world.drain).isReached]).toEqual([[], [], false]);
    expect(world.nodes.filter(({ cordonedBy }) => cordonedBy)).toEqual([]);
    expect(audit(world).filter((line) => line === 'drain_stopped')).toHaveLength(1);
  });

  test('a node that AWS replaced is not made up for', async () => {
    const world = await heldUp();
    world.lose('i-a', { decrement: false });
    world.release();
    await world.run();
    expect([world.terminations, world.group.sizes.desired]).toEqual([['i-b'], 2]);
    expect(why(world)).toMatch(/Something else removed ip-a.*Desired is 2, not 1/);
  });

  test('a node that was detached, and lives on, is uncordoned', async () => {
    const world = await heldUp();
    world.group.instances.shift();
    world.release();
    await world.run();
    expect(audit(world).at(-1)).toBe('uncordoned i-a');
  });

  test("someone else's cordon stays, and an earlier request's is taken over", async () => {
    const world = three();
    world.patch(world.node('a'), { isCordoned: true });
    world.patch(world.node('b'), { isCordoned: true, cordonedBy: 'request-0' });
    await world.begin(1).upTo('evict');
    world.stop();
    await world.run();
    expect(world.cordoned()).toEqual(['i-a']);
  });

  test('an uncordon that fails frees the lock, gives the command once, and is retried', async () => {
    const world = await heldUp();
    world.network = failing('uncordon', DOWN);
    world.stop();
    await world.runFor(1);
    expect(holdsGroupLock(world.drain)).toBe(false);
    await world.runFor(300_000);
    expect(world.notices.map(({ text }) => text.at(-1))).toEqual([
      { literal: 'kubectl uncordon ip-a.internal ip-b.internal' },
    ]);
    world.patch(world.node('b'), { cordonedBy: 'request-2' });
    world.network = failing();
    await world.run();
    expect(world.cordoned()).toEqual(['i-b']);
  });

  test.each([
    ['nodes', DOWN],
    ['uncordon', { kind: 'conflict' }],
  ])('the retries end after a day of failing %s', async (call, answer) => {
    const world = await heldUp();
    world.network = failing(call, answer);
    world.stop();
    await world.runFor(15_000);
    expect(holdsGroupLock(world.drain)).toBe(false);
    await world.run();
    expect(plainText(world.notices.at(-1).text)).toMatch(/given up.*kubectl uncordon/);
  });
});
