// The part of the contract that is about NodePools.

import { expect, test } from 'vitest';
import { checkNodePools } from '../../src/cli/doctor/node-pools.ts';
import { NO_CHANGE, planLimits } from '../../src/core/node-pool/plan.ts';
import { poolOf } from '../../src/core/node-pool/pool.ts';
import { UNLIMITED } from '../../src/core/sizes.ts';
import { PROD, valueIn } from '../support/kubernetes-rig.ts';

const SOON = { timeout: 20_000 };
const CHANGES_POOLS = { ...PROD, policy: { ...PROD.policy, nodePools: true } };

export function nodePoolContract(rigOf) {
  const read = async (name) => (await valueIn(rigOf().api.nodePools(PROD))).find((pool) => pool.name === name);
  const patchFor = async (name, asked) => planLimits(poolOf(PROD, await read(name)), asked, {}).plan.conditional.patch;
  const send = (name, patch, options?) => rigOf().api.patchNodePool(PROD, name, patch, options);
  const doctor = (cluster = CHANGES_POOLS) => checkNodePools(rigOf().api, cluster);

  test('NodePools are listed where Karpenter is installed', async () => {
    const { api, kube } = rigOf();
    expect(await valueIn(api.nodePools(PROD))).toEqual([]);
    const template = {
      labels: { team: 'shop' },
      taints: [{ key: 'team', value: 'shop', effect: 'NoSchedule' }],
      requirements: [{ key: 'kubernetes.io/arch', operator: 'In', values: ['arm64'] }],
    };
    const annotations = { 'argocd.argoproj.io/tracking-id': 'pools' };
    await kube.nodePool('general', { cpu: 100, memory: '1Ti' }, { ...template, annotations, nodes: 2 });
    expect(await read('general')).toMatchObject({
      ...template,
      generation: 1,
      isReady: true,
      managedBy: 'Argo CD',
      limits: { cpu: 100_000, memory: 2 ** 40 },
      limitSpellings: { cpu: 100, memory: '1Ti' },
      used: { cpu: 4000, memory: 14 * 2 ** 30, nodes: 2 },
    });
  });

  test('only the RBAC for nodePools allows a patch, and a dry run shows that', async () => {
    const dryRun = () => send('general', NO_CHANGE, { isDryRun: true });
    expect(await dryRun()).toMatchObject({ cause: 'forbidden', problem: expect.stringContaining('patch nodepools') });
    expect(await doctor()).toMatchObject([{ level: 'FAIL', text: expect.stringContaining('rbac --cluster prod') }]);
    expect(await doctor(PROD)).toEqual([]);
    await rigOf().kube.grant('drain', true);
    await expect.poll(doctor, SOON).toMatchObject([{ level: 'ok' }]);
    expect(await dryRun()).toEqual({ kind: 'patched' });
    expect(await send('general', await patchFor('general', { cpu: 1 }), { isDryRun: true })).toEqual({
      kind: 'patched',
    });
    expect(await read('general')).toMatchObject({ generation: 1, limitSpellings: { cpu: 100 } });
  });

  test('a patch survives a move of usage, lands only once, and fails after any other change', async () => {
    const pool = await rigOf().kube.nodePool('racing', { cpu: 100, memory: '400Gi' });
    const first = await patchFor('racing', { cpu: 150, gpu: 4 });
    await pool.use(3);
    expect([await send('racing', first), await send('racing', first)]).toEqual([
      { kind: 'patched' },
      { kind: 'invalid' },
    ]);
    expect((await read('racing')).generation).toBe(2);
    const second = await patchFor('racing', { cpu: 200 });
    await pool.edit({ memory: '500Gi' });
    expect(await send('racing', second)).toEqual({ kind: 'invalid' });
    expect(await send('general', await patchFor('racing', { cpu: 200 }))).toEqual({ kind: 'invalid' });
    expect(await send('missing', second)).toEqual({ kind: 'gone' });
    expect((await read('racing')).limitSpellings).toEqual({ cpu: 150, memory: '500Gi', 'nvidia.com/gpu': '4' });
  });

  test('a pool without limits can be given one, and lose it again', async () => {
    await rigOf().kube.nodePool('open', undefined);
    expect(await send('open', await patchFor('open', { gpu: 2 }))).toEqual({ kind: 'patched' });
    expect((await read('open')).limitSpellings).toEqual({ 'nvidia.com/gpu': '2' });
    expect(await send('open', await patchFor('open', { gpu: UNLIMITED }))).toEqual({ kind: 'patched' });
    expect((await read('open')).limitSpellings).toEqual({});
  });

  test('the admission policy holds the bot to the limits, and doctor notices when it is gone', async () => {
    const outside = [
      { op: 'add', path: '/spec/template/metadata/labels', value: { roll: 'all' } },
      { op: 'add', path: '/spec/weight', value: 5 },
      { op: 'remove', path: '/spec/template' },
      { op: 'remove', path: '/metadata/annotations' },
      { op: 'add', path: '/metadata/finalizers', value: ['example.com/hold'] },
    ];
    for (const operation of outside)
      expect(await send('general', [operation])).toEqual({
        kind: 'denied',
        problem: expect.stringContaining('nodegroup-bot-limits-only'),
      });
    await rigOf().kube.removeLimitsPolicy();
    await expect.poll(doctor, SOON).toMatchObject([{ level: 'FAIL', text: expect.stringContaining('any part') }]);
  });
}
