import fc from 'fast-check';
import { expect, test } from 'vitest';
import { choiceSchema, chooseNodes, recheckChoice } from '../../src/core/drain/choice.ts';
import { plainText } from '../../src/core/phrase.ts';
import { groupAt } from '../support/groups.ts';
import { nodeNamed, podOf, World } from './drain-world.ts';

const three = () => new World('0/3/5', { a: ['web', 'web', 'api'], b: ['api'], c: ['web', 'web'] });
const ids = ({ instances }) => instances.map(({ id }) => id);
const refusal = (result) => plainText(result.refusal.text);

const anyMachine = fc.record({
  zone: fc.constantFrom('x', 'y', 'z'),
  state: fc.constantFrom('in-service', 'in-service', 'in-service', 'launching', 'standby', 'leaving'),
  trait: fc.constantFrom('none', 'none', 'none', 'no-node', 'not-ready', 'cordoned', 'protected', 'pinned'),
  pods: fc.nat(4),
});
const anyCase = fc.tuple(fc.array(anyMachine, { maxLength: 9 }), fc.nat(2), fc.nat(6)).map(([all, slots, wanted]) => {
  const machines = all.map((machine, key) => ({ ...machine, key: `${key}`, id: `i-${key}` }));
  const counted = machines.filter(({ state }) => state === 'in-service' || state === 'launching');
  const joined = machines.filter(({ trait }) => trait !== 'no-node');
  const desired = counted.length + slots;
  const drop = Math.min(wanted, desired);
  const instances = machines.map(({ id, zone, state, trait }) => ({
    id,
    zone,
    state,
    isProtected: trait === 'protected',
  }));
  const inputs = {
    group: groupAt({ min: 0, desired, max: 20 }, { instances, zones: ['x', 'y', 'z'] }),
    desired: desired - drop,
    purpose: 'remove',
    timeoutMs: 600_000,
    nodes: [
      nodeNamed('spare'),
      ...joined.map(({ key, trait }) =>
        nodeNamed(key, { isReady: trait !== 'not-ready', isCordoned: trait === 'cordoned' }),
      ),
    ],
    pods: [
      podOf('web', 'spare'),
      ...joined.flatMap(({ key, pods, trait }) => [
        ...Array.from({ length: pods }, () => podOf('web', key)),
        ...(trait === 'pinned' ? [podOf('db', key, { pinnedBy: 'do-not-disrupt' })] : []),
      ]),
    ],
    budgets: [],
  };
  return {
    inputs,
    counted,
    slots,
    drop,
    free: counted.filter(({ trait }) => !['protected', 'pinned'].includes(trait)),
  };
});
const always = (check) => fc.assert(fc.property(anyCase, check), { seed: 6, numRuns: 300 });

test('empty slots go first, then exactly enough nodes that can go, or it is refused', () =>
  always(({ inputs, slots, drop, free }) => {
    const { kind, choice } = chooseNodes(inputs);
    expect(kind).toBe(drop - slots > free.length ? 'refused' : 'choice');
    if (!choice) return;
    expect(choice.emptySlots).toBe(Math.min(slots, drop));
    expect(free.filter(({ id }) => ids(choice).includes(id))).toHaveLength(drop - choice.emptySlots);
    expect(choice.instances).toHaveLength(drop - choice.emptySlots);
  }));

test('each node is the least useful one of the fullest zones that have one to give', () =>
  always(({ inputs, counted, free }) => {
    const taken = [];
    const staying = (machines) => machines.filter(({ id }) => !taken.includes(id));
    const fullness = ({ zone }) => staying(counted).filter((other) => other.zone === zone).length;
    const worth = ({ trait, pods }) => (trait === 'no-node' ? 0 : (trait === 'none' ? 20 : 10) + pods);
    const score = (machine) => worth(machine) - 100 * fullness(machine);
    for (const { id } of chooseNodes(inputs).choice?.instances ?? []) {
      expect(score(free.find((machine) => machine.id === id))).toBe(Math.min(...staying(free).map(score)));
      taken.push(id);
    }
  }));

test('a choice is the same in whatever order things are listed, survives storage, and holds while nothing changes', () =>
  always(({ inputs }) => {
    const { choice } = chooseNodes(inputs);
    const group = { ...inputs.group, instances: inputs.group.instances.toReversed() };
    expect(chooseNodes({ ...inputs, group, pods: inputs.pods.toReversed() }).choice).toEqual(choice);
    if (!choice) return;
    expect(recheckChoice(choiceSchema.parse(JSON.parse(JSON.stringify(choice))), inputs)).toEqual({
      kind: 'holds',
      choice,
    });
  }));

test('whatever changes by the click, a choice that holds names no other instance', () => {
  let heldWithNodes = 0;
  fc.assert(
    fc.property(anyCase, anyCase, (card, click) => {
      const { choice } = chooseNodes(card.inputs);
      const held = choice && recheckChoice(choice, click.inputs).choice;
      if (!held) return;
      if (held.instances.length) heldWithNodes++;
      expect(ids(choice)).toEqual(expect.arrayContaining(ids(held)));
      expect(click.free.map(({ id }) => id)).toEqual(expect.arrayContaining(ids(held)));
    }),
    { seed: 6, numRuns: 800 },
  );
  expect(heldWithNodes).toBeGreaterThan(8);
});

test.each([
  ['protection', (w) => Object.assign(w.instance('b'), { isProtected: true }), /scale-in protection/],
  ['an annotation', (w) => Object.assign(w.node('b'), { scaleDownDisabled: true }), /scale-down-disabled/],
  ['a bare pod', (w) => w.pods.push(podOf('debug', 'b', { controller: undefined })), /shop\/debug.*no controller/],
  ['a pinned pod', (w) => w.pods.push(podOf('db', 'b', { pinnedBy: 'safe-to-evict' })), /safe-to-evict/],
  [
    'a pod under two budgets',
    (w) => [w.pods.push(podOf('db', 'b')), w.budget('one', 'db', 0), w.budget('two', 'db', 0)],
    /one, two/,
  ],
])('a node with %s is passed over, cannot be named, and revises a card', (_, block, reason) => {
  const world = three();
  const { choice } = chooseNodes(world.inputs(2));
  block(world);
  expect(ids(chooseNodes(world.inputs(2)).choice)).toEqual(['i-c']);
  expect(refusal(chooseNodes(world.inputs(0)))).toMatch(reason);
  expect(refusal(chooseNodes(world.inputs(2, ['ip-b'])))).toMatch(reason);
  expect(plainText(recheckChoice(choice, world.inputs(2)).why.text)).toMatch(reason);
});

test('DaemonSet, mirror and finished pods neither count nor block', () => {
  const world = three();
  world.pods.push(
    podOf('logs', 'b', { controller: { uid: 'logs', kind: 'DaemonSet' }, pinnedBy: 'safe-to-evict' }),
    podOf('proxy', 'b', { controller: undefined, isMirror: true }),
    podOf('job', 'b', { controller: undefined, isFinished: true }),
  );
  expect(chooseNodes(world.inputs(2)).choice.instances).toMatchObject([{ id: 'i-b', pods: 1 }]);
});

test('remove= takes short names, full names and ids of this group, and each node once', () => {
  const world = three();
  world.nodes.push(nodeNamed('other'));
  expect(ids(chooseNodes(world.inputs(0, ['IP-C', 'ip-a.internal', 'i-c'])).choice)).toEqual(['i-c', 'i-a']);
  expect(refusal(chooseNodes(world.inputs(0, ['ip-other'])))).toBe(
    'prod/web has no node "ip-other". Its nodes: ip-a, ip-b, ip-c.',
  );
  world.node('b').name = 'ip-a.elsewhere';
  expect(refusal(chooseNodes(world.inputs(0, ['ip-a'])))).toMatch(/i-a or i-b/);
});

test('sizes that are not node counts are refused', () => {
  const world = three();
  world.group.ref.unit = 'vcpu';
  expect(refusal(chooseNodes(world.inputs(2)))).toMatch(/not node counts/);
});

test('by the click: a replaced node is not made up for, however often it is checked, and a rise revises', () => {
  const world = three();
  const { choice } = chooseNodes(world.inputs(2));
  world.instance('b').id = 'i-new';
  const held = recheckChoice(choice, world.inputs(2));
  expect(held.choice).toMatchObject({ instances: [], gone: [{ id: 'i-b' }], emptySlots: 0 });
  expect(recheckChoice(held.choice, world.inputs(2))).toEqual(held);
  expect(recheckChoice(choice, world.inputs(1)).why.code).toBe('more-nodes');
});

test('the forecast has the budgets that slow it and emptyDir, and a pod without room keeps its node', () => {
  const world = three();
  world.budget('tight', 'web', 4);
  world.budget('loose', 'api', 0);
  world.pods.push(podOf('cache', 'c', { name: 'cache-0', hasEmptyDir: true, requests: { cpu: 1500 } }));
  const inputs = world.inputs(1, ['ip-b', 'ip-c']);
  expect(chooseNodes(inputs).choice).toMatchObject({
    budgets: { names: ['shop/tight'] },
    emptyDir: { names: ['shop/cache-0'] },
    cautions: { 'only-ready': ['shop/cache'] },
  });
  world.pods.push(podOf('big', 'a', { requests: { cpu: 1000 } }));
  expect(refusal(chooseNodes(inputs))).toBe('ip-c cannot go: there is no other place for shop/cache.');
  const beside = { instances: ['i-a'], lowered: [] };
  expect(refusal(chooseNodes({ ...inputs, beside }))).toMatch(/ip-b cannot go.*shop\/api.*ip-c cannot go.*shop\/web/);
});

test.each([
  [['i-c'], [], true],
  [['i-c'], ['AZRebalance'], false],
  [['i-a'], [], false],
  [['i-a', 'i-b'], [], false],
])('of zones x, x and y, removing %j with %j suspended warns of a rebalance: %s', (named, suspended, warns) => {
  const world = three();
  for (const instance of world.group.instances) instance.zone = instance.id === 'i-c' ? 'y' : 'x';
  Object.assign(world.group, { zones: ['x', 'y'], suspended });
  expect(chooseNodes(world.inputs(0, named)).choice.willRebalance).toBe(warns);
});

test.each([
  ['a Job', { runsToCompletion: true }, 'finishes'],
  ['a CI run with no controller', { runsToCompletion: true, controller: undefined }, 'finishes'],
  ['a pod that tolerates the cordon', { tolerations: [{ operator: 'Exists' }] }, 'tolerates'],
  ['a grace period past drainTimeout', { gracePeriodMs: 3_600_000 }, 'slow'],
  ['the only Ready pod of a workload', {}, 'only-ready'],
])('a node with %s goes after fuller nodes, and the card names it', (_, fields, caution) => {
  const world = new World('0/3/5', { a: [], b: ['web', 'web', 'web'], c: ['web', 'web', 'web', 'web'] });
  world.pods.push(podOf('odd', 'a', fields));
  expect(ids(chooseNodes(world.inputs(2)).choice)).toEqual(['i-b']);
  expect(chooseNodes(world.inputs(2, ['ip-a'])).choice.cautions[caution]).toEqual(['shop/odd']);
});

test('a card is revised if by the click a workload would go down that it did not name', () => {
  const world = three();
  const { choice } = chooseNodes(world.inputs(2));
  world.pods.find(({ workload, node }) => workload === 'api' && node === 'ip-a.internal').isReady = false;
  expect(plainText(recheckChoice(choice, world.inputs(2)).why.text)).toMatch(/interrupt shop\/api/);
});

test('a drain is refused while AWS runs more instances than desired', () => {
  const world = three();
  world.group.sizes.desired = 2;
  expect(refusal(chooseNodes(world.inputs(1)))).toMatch(/1 instance more than desired/);
});
