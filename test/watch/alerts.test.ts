import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { startKubernetes } from '../../src/sandbox/kubernetes/server.ts';
import { due } from '../../src/workflow/records/keys.ts';
import { APPROVER, CHANNEL, ONCALL, OTHER_CHANNEL, RESPONDER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { alerts, gauges, looks, posted, refusal } from './scene.ts';

async function alerted(stage, policy = {}, sizes = '1/8/8') {
  const web = stage.cloud.managedGroup('prod/web', sizes);
  await stage.start({ policy: { alerts, ...policy } });
  await looks(stage, 2);
  return { web, alert: posted(stage)[0] };
}

test('a responder goes from an alert to a raised max in two taps, and the alert ends', async ({ empty: stage }) => {
  const { web, alert } = await alerted(stage, { emergency: { responders: [RESPONDER], maxIncrease: 5 } });
  expect(alert.text).toMatch(/prod\/web is at its max of 8.*\[Raise max to 10]/s);
  expect(await gauges(stage.bot.port, 'groups_in_trouble')).toEqual(['{cluster="prod",kind="at_max"} 1']);
  const card = await alert.answerTo(RESPONDER, 'raise');
  expect((await alert.answerTo(ONCALL, 'raise')).text).toContain('There is a card for this already');
  await card.click(RESPONDER, 'emergency');
  await card.says('Applied');
  await looks(stage, 1);
  expect([web.sizes, alert.buttons]).toEqual(['1/8/10', []]);
  expect(alert.text).toContain('was at its max');
  expect(await gauges(stage.bot.port, 'groups_in_trouble')).toEqual([]);
});

test('raise asks for a required reason, and posts in an allowed channel', async ({ empty: stage }) => {
  const { alert } = await alerted(stage, { requireReason: true, channels: [CHANNEL] });
  await alert.click(ONCALL, 'raise');
  await until('the question', () => stage.workspace.modals.has(ONCALL));
  await stage.hands.submit(ONCALL, { reason: 'checkout is slow' });
  const card = await until('the card', () => stage.workspace.messages.find(({ channel }) => channel === CHANNEL));
  expect(JSON.stringify(card.blocks)).toContain('Reason: checkout is slow');
});

test('a raise from an alert ends at the same time as the pending restore of max', async ({ empty: stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '1/3/5');
  await stage.start({ policy: { alerts } });
  await stage.apply('scale prod/web max=8 for=1h');
  web.autoscaleTo(8);
  await looks(stage, 3);
  const card = await posted(stage)[0].answerTo(ONCALL, 'raise');
  await card.click(APPROVER, 'approve');
  await card.says('Applied');
  web.autoscaleTo(3);
  await stage.skip(50 * MINUTE);
  expect(web.sizes).toBe('1/3/10');
  await stage.skip(6 * MINUTE);
  await until('the restore', () => web.sizes === '1/3/5');
});

test('trouble that returns within the hour gets a thread reply, later trouble gets a new alert, and a restart repeats nothing', async ({
  empty: stage,
}) => {
  const { web, alert } = await alerted(stage);
  await stage.start({ policy: { alerts } });
  for (const desired of [8, 5, 8]) {
    web.autoscaleTo(desired);
    await looks(stage, 3);
  }
  expect(posted(stage).map(({ buttons }) => buttons)).toEqual([[], ['raise']]);
  expect([alert.replies.length, alert.text]).toEqual([1, expect.stringContaining('It is back')]);

  web.autoscaleTo(5);
  await looks(stage, 1);
  await stage.skip(HOUR);
  web.autoscaleTo(8);
  await looks(stage, 3);
  expect(posted(stage).map(({ message }) => message.threadTs)).toEqual([undefined, alert.message.ts, undefined]);
});

test('an alert is not edited while nothing in it changes', async ({ empty: stage }) => {
  await alerted(stage);
  await looks(stage, 3);
  expect([posted(stage).length, stage.calls('chat.update').length]).toEqual([1, 0]);
});

test('trouble that returns after its alert was deleted gets a new alert, and no reply', async ({ empty: stage }) => {
  const { web, alert } = await alerted(stage);
  web.autoscaleTo(5);
  await looks(stage, 2);
  const { messages } = stage.workspace;
  messages.splice(messages.indexOf(alert.message), 1);
  web.autoscaleTo(8);
  await looks(stage, 3);
  expect(posted(stage).map(({ buttons, message }) => [buttons, message.threadTs])).toEqual([[['raise'], undefined]]);
});

test('sixty groups at once share a message that Slack takes, and that names each', async ({ empty: stage }) => {
  const names = Array.from({ length: 60 }, (_, index) => `a-rather-long-name-for-workers-${index}-x`);
  for (const name of names) stage.cloud.managedGroup(`prod/${name}`, '1/2/2');
  await stage.start({ policy: { alerts } });
  await looks(stage, 2);
  const [alert, ...others] = posted(stage);
  expect([others, names.filter((name) => !alert.text.includes(name))]).toEqual([[], []]);
});

test('an unreadable cluster is not reported healthy and ends no alert, and throttling slows the polls', async ({
  empty: stage,
}) => {
  const { web, alert } = await alerted(stage);
  const endFault = stage.aws.traffic.intercept('DescribeAutoScalingGroups', refusal('Throttling'), Infinity);
  web.autoscaleTo(5);
  const before = stage.aws.traffic.calls.length;
  await looks(stage, 10);
  expect(stage.aws.traffic.calls.length - before).toBeLessThanOrEqual(4);
  expect(alert.buttons).toEqual(['raise']);
  expect(await gauges(stage.bot.port, 'groups_in_trouble')).toEqual(['{cluster="prod",kind="unreadable"} 1']);
  endFault();
  await stage.skip(9 * MINUTE);
  expect(alert.buttons).toEqual([]);
});

test('no alert begins or ends during an EKS update, and one ends with its group', async ({ empty: stage }) => {
  const api = Object.assign(stage.cloud.managedGroup('prod/api', '1/4/4'), { condition: 'UPDATING' });
  const { web, alert } = await alerted(stage);
  web.condition = 'UPDATING';
  web.autoscaleTo(5);
  await looks(stage, 2);
  expect(posted(stage).map(({ buttons }) => buttons)).toEqual([['raise']]);
  for (const group of [api, web]) stage.cloud.remove(group);
  await looks(stage, 1);
  expect(alert.text).toContain('It no longer exists');
});

test('an alert that Slack will not take is counted, and posted once the bot is invited', async ({ empty: stage }) => {
  stage.workspace.channels.delete(OTHER_CHANNEL);
  await alerted(stage);
  expect(await gauges(stage.bot.port, 'undelivered_messages')).toEqual(['1']);
  stage.workspace.channels.set(OTHER_CHANNEL, 'random');
  await looks(stage, 2);
  expect([posted(stage).length, await gauges(stage.bot.port, 'undelivered_messages')]).toEqual([1, []]);
});

test('with Kubernetes, at max alerts only for Pending pods, and the raise is sized for them', async ({
  empty: stage,
}) => {
  const { model, stop } = await startKubernetes(stage.cloud, 'prod');
  stage.onClose(stop);
  expect((await alerted(stage, { kubernetes: 'read' }, '1/2/2')).alert).toBeUndefined();
  expect(stage.calls('DescribeNodegroup')).toEqual([]);
  model.workload('checkout', { cpu: 900, replicas: 14 });
  await looks(stage, 2);
  const [alert] = posted(stage);
  expect(alert.text).toMatch(/Pending: 10 pods of checkout.*Raise max to 7/s);
  model.denied.add('list pods');
  await looks(stage, 1);
  expect([alert.text, alert.buttons]).toEqual([expect.stringContaining('could not read Kubernetes'), ['raise']]);
});

test('a healthy cluster costs one listing per poll, and none once a new config has no alerts', async ({
  empty: stage,
}) => {
  stage.cloud.selfManagedGroup('prod/spot', '0/1/5');
  await alerted(stage, {}, '1/3/5');
  const actions = () => stage.aws.traffic.calls.map(({ action }) => action);
  expect(actions()).toEqual(Array(3).fill('DescribeAutoScalingGroups'));
  await stage.start();
  await looks(stage, 2);
  expect([actions().length, await stage.store.latest(due.watches, 1)]).toEqual([3, []]);
});

test('under a freeze, raise is refused before a reason is asked for', async ({ empty: stage }) => {
  const { alert } = await alerted(stage, { requireReason: true });
  await stage.type(APPROVER, 'freeze prod reason=migration');
  expect((await alert.answerTo(ONCALL, 'raise')).text).toContain('migration');
  expect(stage.workspace.modals.has(ONCALL)).toBe(false);
});

test('an alert keeps its cause while launches cannot be read, and that throttling slows the polls too', async ({
  empty: stage,
}) => {
  stage.cloud.managedGroup('prod/web', '1/4/8', { launchError: 'VcpuLimitExceeded' }).autoscaleTo(8);
  await stage.start({ policy: { alerts } });
  await looks(stage, 2);
  const [alert] = posted(stage);
  stage.aws.traffic.intercept('DescribeScalingActivities', refusal('Throttling'), Infinity);
  const before = stage.calls('DescribeNodegroup').length;
  await looks(stage, 8);
  expect([alert.text, alert.buttons]).toEqual([expect.stringContaining('vCPU quota'), []]);
  expect(stage.calls('DescribeNodegroup').length - before).toBeLessThanOrEqual(4);
});

test('an alert that ends because min has reached max says so', async ({ empty: stage }) => {
  const { web, alert } = await alerted(stage);
  web.edit({ min: 8 });
  await looks(stage, 1);
  expect(alert.text).toContain('at 8/8/8 (min/desired/max): it now has one fixed size');
});

test('with Kubernetes, a weighted group at its max alerts too', async ({ empty: stage }) => {
  const { model, stop } = await startKubernetes(stage.cloud, 'prod');
  stage.onClose(stop);
  stage.cloud.selfManagedGroup('prod/web', '4/16/16', { weight: 4 });
  model.workload('checkout', { cpu: 900, replicas: 14 });
  await stage.start({ policy: { alerts, kubernetes: 'read' } });
  await looks(stage, 2);
  expect(posted(stage)[0].text).toMatch(/Pending: 6 pods.*Raise max to 24/s);
});
