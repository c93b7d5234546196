// What people are told under `kubernetes: read`.
import { MINUTE } from '../../src/core/duration.ts';
import { status } from '../../src/sandbox/kubernetes/endpoint.ts';
import { json } from '../../src/sandbox/loopback.ts';
import { loseRequest } from '../support/faults.ts';
import { APPROVER, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { hostsOf, withKubernetes } from './on-stage.ts';

const reading = (stage, policy = {}) => withKubernetes(stage, { kubernetes: 'read', ...policy });

test('Pending pods lead to a raise that is sized for them, and the check mark waits for Ready nodes', async ({
  empty: stage,
}) => {
  const { model } = await reading(stage);
  const web = stage.cloud.managedGroup('prod/web', '1/2/2');
  model.daemonSet('logs', { cpu: 100 });
  model.workload('checkout', { replicas: 10, cpu: 900, env: { PASSWORD: 'hunter2' } });
  model.workload('trainer', { replicas: 1, requests: { 'nvidia.com/gpu': 1 } });
  model.timing.joinMs = 2 * MINUTE;

  const answer = await stage.type(ONCALL, 'status prod');
  expect(answer.text).toMatch(/7 pods Pending.*checkout: 6 pods, likely to fit web/s);
  expect(answer.text).toMatch(/trainer: 1 pod, likely to fit no group.*Insufficient/);
  const raise = await answer.answerTo(ONCALL, 'raise');
  await raise.click(APPROVER, 'approve');
  await raise.says('⏳ Applied. 2 of 2 Ready');
  expect(web.sizes).toBe('1/2/5');

  const card = await stage.apply('scale prod/web desired=5');
  await stage.skip(MINUTE);
  await card.says('⏳ Applied. 2 of 5 Ready');
  await stage.skip(2 * MINUTE);
  await card.says('✅ Applied. 5 of 5 Ready');
  await raise.says('✅ Applied. 5 of 5 Ready');
  expect(await stage.privately('status prod/web')).not.toContain('checkout');
  expect(JSON.stringify([stage.workspace.messages, await stage.audit()])).not.toContain('hunter2');
});

test('an instance with no Ready node is reported once, after 5 minutes', async ({ empty: stage }) => {
  await reading(stage);
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/5', { joinLimit: 4 });
  const card = await stage.apply('scale prod/web desired=5');
  await card.says('4 of 5 Ready');
  await stage.skip(4 * MINUTE);
  expect(card.thread).toBe('');
  await stage.skip(2 * MINUTE);
  await card.threadSays(new RegExp(`not joined.*: ${web.machines[4].id}\\.`));
  await stage.skip(15 * MINUTE);
  expect(card.thread.match(/not joined to/g)).toHaveLength(1);
  expect(card.text).not.toContain('✅');
});

test.for([
  [4, true],
  [9, false],
])('an autoscaler that sees a max of %i after a raise to 9', async ([max, isTold], { empty: stage }) => {
  const { model } = await reading(stage);
  const { asgName } = stage.cloud.managedGroup('prod/web', '1/2/4');
  model.autoscaler = { at: stage.now(), groups: [{ asgName, min: 1, max, backOff: 'out of m6i.large' }] };
  expect(await stage.privately('status prod/web')).toMatch(/back-off.*out of m6i.large/);
  const card = await stage.apply('scale prod/web max=9');
  await stage.skip(2 * MINUTE);
  expect(card.thread).toBe('');
  await stage.skip(2 * MINUTE);
  await stage.skip(2 * MINUTE);
  expect(card.replies.map(({ text }) => text.includes('still sees min=1 max=4'))).toEqual(isTold ? [true] : []);
});

test("a removal's card counts the pods and names the budgets, and nothing is evicted", async ({ empty: stage }) => {
  const { model } = await reading(stage);
  const web = stage.cloud.selfManagedGroup('prod/web', '1/3/4');
  model.daemonSet('logs');
  model.workload('checkout', { on: hostsOf(web) });
  model.budget('checkout-pdb', 'checkout', { maxUnavailable: 0 });
  const card = await stage.card('scale prod/web desired=2');
  expect(card.text).toMatch(/runs 3 pods.*disruption budgets will not stop that: .*checkout-pdb/);
  await card.click(APPROVER, 'approve_removal');
  await card.says('✅');
  expect([web.sizes, model.evictions]).toEqual(['1/2/4', []]);
});

test.for([
  ['is down', loseRequest],
  ['hangs', () => new Promise(() => {})],
  ['forbids it', () => status(403, 'forbidden')],
  ['does not know the bot', () => status(401, 'Unauthorized')],
  ['answers with a web page', () => ({ status: 200, body: '<html>Sign in</html>' })],
  ['answers with other JSON', () => json({ items: [{ metadata: 7 }] })],
])("when the API %s, the bot falls back to AWS's counts and says so", async ([, fault], { empty: stage }) => {
  const { traffic } = await reading(stage);
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const writesByThen = [];
  traffic.intercept('*', () => writesByThen.push(web.writes.length) && fault(), Infinity);

  const card = await stage.apply('scale prod/web desired=3');
  await card.says("3 of 3 in service, by AWS's count");
  expect(writesByThen[0]).toBe(1);
  for (const target of ['prod', 'prod/web']) {
    const text = await stage.privately(`status ${target}`);
    expect(text).toMatch(/1\/3\/4 · 3 in service.*These are AWS's counts/s);
    expect(text).not.toContain('Ready');
  }
  expect((await stage.card('scale prod/web desired=2')).text).toContain('I cannot say which pods run');
});

const raisesIn = (text) => [...text.matchAll(/Make room in (\w+)/g)].map(([, name]) => name);

test.for([
  ['whose launches fail', '1/1/9', { launchError: 'VcpuLimitExceeded' }, {}],
  ['at its max whose launches fail', '1/1/3', { launchError: 'VcpuLimitExceeded' }, {}],
  ['at its ceiling', '1/3/3', {}, { groups: { api: { maxGroupSize: 3 } } }],
])(
  'pods do not wait for a group %s while another can be raised',
  async ([, sizes, traits, policy], { empty: stage }) => {
    const { model } = await reading(stage, policy);
    stage.cloud.managedGroup('prod/api', sizes, traits).autoscaleTo(3);
    stage.cloud.managedGroup('prod/web', '1/2/2');
    model.workload('checkout', { replicas: 14, cpu: 900 });
    for (const target of ['prod', 'prod/web'])
      expect(raisesIn(await stage.privately(`status ${target}`))).toEqual(['web']);
  },
);

test('no raise is offered for a group whose launches fail', async ({ empty: stage }) => {
  const { model } = await reading(stage);
  stage.cloud.managedGroup('prod/web', '1/1/3', { launchError: 'VcpuLimitExceeded' }).autoscaleTo(3);
  model.workload('checkout', { replicas: 14, cpu: 900 });
  const text = await stage.privately('status prod');
  expect([text, raisesIn(text)]).toEqual([expect.stringContaining('12 pods Pending'), []]);
});

test("one group's status allows for another group's taints, which only EKS reports", async ({ empty: stage }) => {
  const { model } = await reading(stage);
  stage.cloud.managedGroup('prod/web', '1/2/2');
  stage.cloud.managedGroup('prod/ml', '0/0/9', { taints: [{ key: 'dedicated', effect: 'NoSchedule' }] });
  model.workload('checkout', { replicas: 10, cpu: 900 });
  expect(raisesIn(await stage.privately('status prod/web'))).toEqual(['web']);
});

test('status flags instances that have no Ready node', async ({ empty: stage }) => {
  await reading(stage);
  stage.cloud.managedGroup('prod/web', '1/4/9', { joinLimit: 1 });
  for (const target of ['prod', 'prod/web'])
    expect(await stage.privately(`status ${target}`)).toContain('🔴 3 not Ready');
});
