// The watch and status, where Kubernetes is read. A node has 2 CPUs, and nothing plays the autoscaler unless a test does.

import { MINUTE, SECOND } from '../../src/core/duration.ts';
import { hostsOf, short, withKubernetes } from '../kubernetes/on-stage.ts';
import { servePendingPods } from '../support/pending-pods.ts';
import { APPROVER, CHANNEL, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { alerts, gauges, looks, posted } from './scene.ts';

/** Makes the groups, and starts the bot with alerts after a minute. */
async function watching(stage, sizesByName, policy = {}) {
  const groups = Object.entries(sizesByName).map(([name, sizes]) =>
    stage.cloud.managedGroup(`prod/${name}`, ...[sizes].flat()),
  );
  const kube = await withKubernetes(stage, { kubernetes: 'read', alerts, ...policy });
  return { ...kube, groups, web: groups[0] };
}

const troubles = (stage) => gauges(stage.bot.port, 'groups_in_trouble');
const CHECKOUT = { replicas: 8, cpu: 900 };

test('dead nodes are named in an alert, in every status and in the metrics, until they are Ready', async ({
  empty: stage,
}) => {
  const { model, web } = await watching(stage, { web: '1/4/9' }, { alerts: { ...alerts, mention: [ONCALL] } });
  const [cordoned, ...dead] = hostsOf(web);
  model.editNode(cordoned, { isCordoned: true });
  for (const host of dead) model.editNode(host, { isReady: false });
  await looks(stage, 2);
  const [alert] = posted(stage);
  expect([alert.message.text, alert.buttons]).toEqual([expect.stringContaining(`<@${ONCALL}>`), []]);
  expect(alert.text).toContain(`Not Ready: ${dead.join(', ')}`);
  for (const command of ['status', 'status prod', 'status prod/web'])
    expect(await stage.privately(command)).toContain(`Not Ready: ${dead.join(', ')}`);
  expect(await stage.privately('status prod')).toContain(`Cordoned: ${cordoned}`);
  expect(await troubles(stage)).toEqual(['{cluster="prod",kind="not_ready"} 1']);

  model.denied.add('list nodes');
  for (const host of dead) model.editNode(host, { isReady: true });
  await looks(stage, 2);
  expect(alert.text).toMatch(/🔴.*could not read Kubernetes/s);
  expect(await stage.privately('status')).toContain('could not read Kubernetes in prod');
  expect(await troubles(stage)).toEqual(['{cluster="prod",kind="unreadable"} 1']);
  model.denied.clear();
  await looks(stage, 1);
  expect([alert.text, await troubles(stage)]).toEqual([expect.stringContaining('☑️'), []]);
});

test('with 3 of 4 nodes dead, the alert also names the 6 Pending pods and adds their nodes', async ({
  empty: stage,
}) => {
  const { model, web } = await watching(stage, { web: '1/4/9' });
  for (const host of hostsOf(web).slice(1)) model.editNode(host, { isReady: false, hasFailed: true });
  model.workload('checkout', CHECKOUT);
  await looks(stage, 2);
  expect(posted(stage).map(({ text }) => text)).toEqual([
    expect.stringMatching(/has 3 nodes not Ready.*Pending: 6 pods of checkout.*Raise desired to 7/s),
  ]);
});

test('Replace asks for a required reason, and makes one card in an allowed channel', async ({ empty: stage }) => {
  const policy = { kubernetes: 'drain', requireReason: true, channels: [CHANNEL] };
  const { model, web } = await watching(stage, { web: '1/3/5' }, policy);
  const dead = web.machines[1];
  model.editNode(dead.host, { isReady: false, hasFailed: true });
  await looks(stage, 2);
  const [alert] = posted(stage);
  await alert.click(ONCALL, 'replace');
  await until('the question', () => stage.workspace.modals.has(ONCALL));
  await stage.hands.submit(ONCALL, { reason: 'kubelet hangs' });
  const { blocks } = await until('the card', () => stage.workspace.messages.find((one) => one.channel === CHANNEL));
  expect(JSON.stringify(blocks)).toMatch(new RegExp(`${short(dead.host)}.*approve_removal`));
  await until('the link', () => stage.workspace.messages.some(({ only }) => only === ONCALL));
  expect((await alert.answerTo(ONCALL, 'replace')).text).toContain('You already have this open');
});

test('an instance that never joined gets an alert, which names the pods that wait for it', async ({ empty: stage }) => {
  const { model, web } = await watching(stage, { web: ['1/3/9', { joinLimit: 2 }] });
  model.workload('checkout', { replicas: 3, cpu: 1500 });
  await looks(stage, 2);
  expect(posted(stage)[0].text).toContain(`${web.machines[2].id} (not joined)`);
  expect(posted(stage)[0].text).toContain('Pending: 1 pod of checkout');
});

test('a group that keeps growing raises no alert, although some node or pod is waiting at every look', async ({
  empty: stage,
}) => {
  const { model, web } = await watching(stage, { web: '1/1/20' }, { alerts: { ...alerts, after: '2m' } });
  model.timing.joinMs = 100 * SECOND;
  model.workload('base', { on: hostsOf(web), cpu: 1500 });
  for (let size = 2; size < 8; size++) {
    model.workload(`job-${size}`, { replicas: 1, cpu: 1500 });
    web.autoscaleTo(size);
    await looks(stage, 1);
    expect(await troubles(stage)).not.toEqual([]);
  }
  expect(posted(stage)).toEqual([]);
});

test('after a raise of max, the alert and the card both wait for the pods', async ({ empty: stage }) => {
  const { model, web } = await watching(stage, { web: '1/2/2' });
  model.workload('checkout', CHECKOUT);
  await looks(stage, 2);
  expect(await troubles(stage)).toEqual(['{cluster="prod",kind="pods_waiting"} 1']);
  const [alert] = posted(stage);
  const card = await alert.answerTo(ONCALL, 'raise');
  await card.click(APPROVER, 'approve');
  await card.says('⏳ Applied');
  await looks(stage, 1);
  expect([web.sizes, alert.text]).toEqual(['1/2/4', expect.stringMatching(/🔴.*wait for the autoscaler/s)]);

  model.timing.joinMs = 2 * MINUTE;
  web.autoscaleTo(4);
  await looks(stage, 1);
  expect(alert.text).toContain('2 nodes that desired already asks for');
  expect(card.text).not.toContain('✅');
  await looks(stage, 2);
  await card.says('✅');
  expect(alert.text).toContain('its pods no longer wait');
});

test('a card whose pods never get nodes ends without a tick', async ({ empty: stage }) => {
  const { model } = await watching(stage, { web: '1/2/2' });
  model.workload('checkout', CHECKOUT);
  const card = await (await stage.type(ONCALL, 'status prod')).answerTo(ONCALL, 'raise');
  await card.click(APPROVER, 'approve');
  await card.says('⏳ Applied');
  await stage.skip(16 * MINUTE);
  await card.threadSays(/4 pods that this raise was for still have no node/);
  await card.says('⚠️ Applied');
});

test('a raise of max that was not made for pods says that it starts no node', async ({ empty: stage }) => {
  await watching(stage, { web: '1/2/2' });
  await (await stage.apply('scale prod/web max=4')).says('2 of 2 Ready. A higher max starts no node by itself.');
});

test('a card that never had its node gains no tick from a later request', async ({ empty: stage }) => {
  await watching(stage, { gpu: ['0/0/4', { joinLimit: 0 }] });
  const card = await stage.apply('scale prod/gpu desired=1');
  await stage.apply('scale prod/gpu max=6');
  await stage.skip(MINUTE);
  await card.says('⚠️ Applied, but I never saw all of its nodes.');
  expect(card.text).not.toMatch(/✅|☑️/);
});

test('a raise of max removes no node if someone has gone further by the approval', async ({ empty: stage }) => {
  const { model, web } = await watching(stage, { web: '1/2/2' });
  model.workload('checkout', CHECKOUT);
  const card = await (await stage.type(ONCALL, 'status prod')).answerTo(ONCALL, 'raise');
  web.edit({ max: 9, desired: 6 });
  await card.click(APPROVER, 'approve');
  await card.says('already at 1/6/9');
  expect([web.sizes, web.writes]).toEqual(['1/6/9', []]);
});

test.for([
  [{ amiType: 'WINDOWS_CORE_2022_x86_64' }, { 'kubernetes.io/os': 'windows' }],
  [{ amiType: 'AL2023_ARM_64_STANDARD' }, { 'kubernetes.io/arch': 'arm64' }],
  [{ capacityType: 'SPOT' }, { 'eks.amazonaws.com/capacityType': 'SPOT' }],
])(
  'a group at zero with %j gets the alert of the pods that select it',
  async ([eks, nodeSelector], { empty: stage }) => {
    const { model } = await watching(stage, { web: '1/1/9', special: ['0/0/4', { eks }] });
    model.workload('builder', { replicas: 1, nodeSelector });
    await looks(stage, 2);
    expect(posted(stage).map(({ text }) => text)).toEqual([
      expect.stringContaining('Pods are waiting for prod/special'),
    ]);
  },
);

test('pods that wait beside room get a raise of desired, which never lowers it', async ({ empty: stage }) => {
  const { model, web } = await watching(stage, { web: '1/2/3' });
  model.workload('checkout', CHECKOUT);
  await looks(stage, 2);
  const [alert] = posted(stage);
  expect(alert.text).toContain('Raise desired and max to 4');
  const card = await alert.answerTo(ONCALL, 'raise');
  await card.click(APPROVER, 'approve');
  await card.says('Applied');
  expect(web.sizes).toBe('1/4/4');
});

test('a raise writes nothing if the autoscaler has passed it by the approval', async ({ empty: stage }) => {
  const { model, web } = await watching(stage, { web: '1/2/9' });
  model.workload('checkout', CHECKOUT);
  await looks(stage, 2);
  const card = await posted(stage)[0].answerTo(ONCALL, 'raise');
  web.autoscaleTo(6);
  await card.click(APPROVER, 'approve');
  await card.says('already at 1/6/9');
  expect([web.sizes, web.writes]).toEqual(['1/6/9', []]);
});

test('a larger raise gets its own card, and a smaller one leads to the open card', async ({ empty: stage }) => {
  const { model } = await watching(stage, { web: '1/2/2' });
  model.workload('checkout', CHECKOUT);
  const earlier = await stage.type(ONCALL, 'status prod');
  const small = await earlier.answerTo(ONCALL, 'raise');
  model.workload('search', CHECKOUT);
  const large = await (await stage.type(ONCALL, 'status prod')).answerTo(ONCALL, 'raise');
  expect(large.buttons).toContain('approve');
  await small.click(ONCALL, 'cancel');
  await small.says('cancelled this request');
  expect((await earlier.answerTo(ONCALL, 'raise')).text).toContain('You already have this open');
});

test('a group in back-off is not room', async ({ empty: stage }) => {
  const { model, groups } = await watching(stage, { spot: '0/1/9', steady: '0/1/1' });
  model.autoscaler = { at: stage.now(), groups: [{ asgName: groups[0].asgName, backOff: 'no instances' }] };
  model.workload('checkout', { replicas: 5, cpu: 1500 });
  await looks(stage, 2);
  expect(posted(stage).map(({ text }) => text)).toEqual([
    expect.stringMatching(/steady is at its max.*Raise max to 4/s),
  ]);
});

test('placeholders raise no alert, and pods that fit no group show in the status of the fleet', async ({
  empty: stage,
}) => {
  const { model } = await watching(stage, { web: '1/2/2' });
  model.workload('reserve', { ...CHECKOUT, priority: -5 });
  model.workload('giant', { replicas: 2, cpu: 3000 });
  await looks(stage, 3);
  expect([posted(stage), await stage.privately('status')]).toEqual([
    [],
    expect.stringContaining('1 at max, 2 pods Pending'),
  ]);
});

test('a deleted alert is posted anew, although nothing in it has changed', async ({ empty: stage }) => {
  const { model } = await watching(stage, { web: '1/2/2' });
  model.workload('checkout', CHECKOUT);
  await looks(stage, 2);
  const { messages } = stage.workspace;
  messages.splice(messages.indexOf(posted(stage)[0].message), 1);
  await looks(stage, 2);
  expect(posted(stage).map(({ buttons }) => buttons)).toEqual([['raise']]);
});

test("a healthy cluster's look is one listing and two Kubernetes lists", async ({ empty: stage }) => {
  const { traffic } = await watching(stage, { web: '1/2/2', spare: '0/0/4' });
  await looks(stage, 1);
  const from = [stage.aws.traffic.calls.length, traffic.calls.length];
  await looks(stage, 1);
  const calls = [...stage.aws.traffic.calls.slice(from[0]), ...traffic.calls.slice(from[1])];
  expect(calls.map(({ action }) => action).sort()).toEqual(['DescribeAutoScalingGroups', 'list nodes', 'list pods']);
});

test('a list of Pending pods that breaks off still gives its pods, and the dead nodes', async ({
  empty: stage,
  expect,
}) => {
  const { model, traffic, web } = await watching(stage, { web: '1/2/2' }, { alerts: undefined });
  model.editNode(hostsOf(web)[0], { isReady: false, hasFailed: true });
  servePendingPods(traffic, { count: 1000, jobs: 50, bytes: 0, failsAfter: 500 });
  // On a busy machine the time for an answer can run out before the first page.
  await expect
    .poll(() => stage.privately('status prod'), { timeout: 30_000 })
    .toMatch(/Not Ready: .*at least 500 pods Pending/s);
});

test('an endless list of Pending pods is cut, and the answer says "at least"', async ({ empty: stage }) => {
  const { traffic } = await watching(stage, { web: '1/2/2' }, { alerts: undefined });
  servePendingPods(traffic, { count: Infinity, jobs: 50, bytes: 0 });
  expect(await stage.privately('status prod')).toMatch(/at least [\d,]+ pods Pending/);
  expect(traffic.calls.filter(({ action }) => action === 'list pods').length).toBeLessThanOrEqual(81);
  expect(await stage.privately('status')).toContain('more Pending pods than I read');
});
