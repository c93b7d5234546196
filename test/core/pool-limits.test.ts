import fc from 'fast-check';
import { expect, test } from 'vitest';
import { raiseForPool } from '../../src/core/buttons/raise-pool.ts';
import { formatCommand } from '../../src/core/command/command.ts';
import { parseCommand } from '../../src/core/command/parse.ts';
import { poolOwnerWarning } from '../../src/core/node-pool/owner.ts';
import { poolOf } from '../../src/core/node-pool/pool.ts';
import { askedOfPool } from '../../src/core/node-pool/typed.ts';
import { plainText } from '../../src/core/phrase.ts';
import { formatMemory, GIB } from '../../src/core/quantity.ts';
import { nodePoolSchema } from '../../src/kubernetes/wire/node-pool.ts';
import { raiseButton } from '../../src/slack/cards/buttons.ts';
import { PROD } from '../support/kubernetes-rig.ts';

const poolWith = (limits, metadata = {}) =>
  poolOf(
    PROD,
    nodePoolSchema.parse({
      metadata: { name: 'p', uid: 'u', generation: 1, ...metadata },
      spec: { limits, template: { spec: {} } },
    }),
  );

function askedBy(text, pool = poolWith({ cpu: '100500m', memory: '400Gi', 'nvidia.com/gpu': 3 })) {
  const parsed = parseCommand(text);
  const result =
    parsed.kind === 'refused' ? parsed : askedOfPool(pool, { sizes: parsed.command.sizes, extras: {}, isAlone: true });
  return result.asked ?? plainText(result.refusal.text);
}

test.for([
  ['cpu=200', { cpu: 200 }],
  ['CPU = +0.1', { cpu: 100.6 }],
  ['cpu=-500m', { cpu: 100 }],
  ['cpu+=1k', { cpu: 1100.5 }],
  ['cpu: 8, gpu=+10%', { cpu: 8, gpu: 4 }],
  ['memory=1.5Ti', { memory: 1536 * GIB }],
  ['memory=+100 GiB', { memory: 500 * GIB }],
  ['memory=8gi,cpu=4', { cpu: 4, memory: 8 * GIB }],
  ['memory=500GB', { memory: 500e9 }],
  ['memory=-1%', { memory: 396 * GIB }],
  ['memory=0', { memory: 0 }],
])('%s asks for %j', ([sizes, asked]) => {
  expect(askedBy(`scale prod/p ${sizes}`)).toEqual(asked);
});

test.for([
  ['memory=400', 'needs a unit'],
  ['memory=400m', 'needs a unit'],
  ['memory=2Pi', 'too large'],
  ['cpu=1e99', 'not a number of CPUs'],
  ['cpu=99999999999', 'too large'],
  ['cpu=50%', 'needs a sign'],
  ['gpu=1.5', 'not a whole number'],
  ['cpu=8 desired=2', 'a command for each kind'],
  ['cpu=8 reason=oom memory=1Ti', 'misplaced'],
])('%s is refused: %s', ([sizes, why]) => {
  expect(askedBy(`scale prod/p ${sizes}`)).toContain(why);
});

test('in a command for a group, cpu= may be part of the reason', () => {
  expect(parseCommand('scale prod/web max=8 reason=cpu=95%').command).toMatchObject({
    sizes: { max: '8' },
    reason: 'cpu=95%',
  });
});

test('a suggested command asks for exactly the limits that it was made from', () => {
  const memory = fc
    .tuple(fc.nat(5000), fc.constantFrom(2 ** 10, 1e6, 2 ** 20, 1e9, GIB))
    .map(([count, unit]) => count * unit);
  const limits = fc.record({
    cpu: fc.nat(1e6).map((millis) => millis / 1000),
    memory,
    gpu: fc.nat(99),
    nodes: fc.nat(99),
  });
  const readsBack = (asked) =>
    void expect(
      askedBy(formatCommand('scale', { cluster: 'prod', names: ['p'] }, asked), poolWith({ nodes: 1 })),
    ).toEqual(asked);
  fc.assert(fc.property(limits, readsBack), { seed: 9 });
});

test("memory is shown in the pool's unit where that is exact", () => {
  const shown = [
    [1536 * GIB, 'Ti'],
    [1100 * GIB, 'Ti'],
    [500e9, 'G'],
    [GIB, 'Mi'],
  ].map(([bytes, unit]) => formatMemory(bytes, unit));
  expect(shown).toEqual(['1.5Ti', '1100Gi', '500G', '1024Mi']);
});

test("the Raise button shows memory in the pool's unit", () => {
  const pool = poolWith({ memory: '1Ti' });
  pool.nodePool.isReady = true;
  const need = { pool, limitsNeeded: { memory: 1536 * GIB }, pods: 4, workloads: ['shop/cache'] };
  const { raise } = raiseForPool({ ...PROD, policy: { ...PROD.policy, nodePools: true } }, need, false);
  expect(raiseButton(raise).text.text).toBe('Raise to memory=1.5Ti');
});

test.for([
  [{ annotations: { 'argocd.argoproj.io/tracking-id': 'x' } }, 'Argo CD'],
  [{ labels: { 'kustomize.toolkit.fluxcd.io/name': 'x' } }, 'Flux'],
  [{ labels: { 'helm.toolkit.fluxcd.io/name': 'x' }, annotations: { 'meta.helm.sh/release-name': 'x' } }, 'Flux'],
  [{ annotations: { 'meta.helm.sh/release-name': 'x' } }, 'Helm'],
])('a pool with %j belongs to %s', ([metadata, owner]) => {
  const { text } = poolOwnerWarning(PROD, poolWith({}, metadata), { gpu: 8 });
  expect(plainText(text)).toMatch(new RegExp(`^${owner} manages prod/p.*nvidia.com/gpu: 8 under spec.limits`));
});
