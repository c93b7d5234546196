// Preflight on real cards, in `status` and in `doctor`.
import { preflightActionsIn } from '../../src/aws/preflight/actions.ts';
import { DAY, HOUR, MINUTE } from '../../src/core/duration.ts';
import { awsError, hold } from '../support/faults.ts';
import { runBin } from '../support/processes.ts';
import { APPROVER, ONCALL, RESPONDER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

const STANDARD = 'L-1216C47A';
const ON = { policy: { preflight: true } };
const ACTIONS = preflightActionsIn('eu-west-1').map((action) => action.split(':')[1]);
const callsOf = (stage) => ACTIONS.flatMap(stage.calls);
const interceptAll = ({ aws }, run) => ACTIONS.map((action) => aws.traffic.intercept(action, run, Infinity));

test('the card is posted first, and its new lines change neither its revision nor its buttons', async ({
  empty: stage,
}) => {
  const web = stage.cloud.managedGroup('prod/web', '1/3/9');
  stage.cloud.vcpuQuotas.set(STANDARD, 10);
  await stage.start(ON);
  const price = hold(stage.aws.traffic, 'GetProducts');
  const card = await stage.card('scale prod/web min=7');
  await price.reached;
  const before = card.frozen;
  expect(before.text).not.toContain('$');
  price.release();
  await card.says(/\$0\.40 an hour.*need 8 vCPUs.*4 of 10 free/s);
  expect(JSON.stringify(card.message.blocks)).toContain(`/quotas/${STANDARD}|Raise the quota>`);

  await before.click(APPROVER, 'approve');
  await card.threadSays('quota');
  expect([web.sizes, web.instances.length]).toEqual(['7/7/9', 5]);
  expect(await card.says('Applied')).toMatch(/^(?!.*Raise the quota).*\$0\.40/s);
});

test('a write is made while every one of these services hangs', async ({ empty: stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/3/9');
  await stage.start(ON);
  const price = hold(stage.aws.traffic, 'GetProducts');
  interceptAll(stage, () => new Promise(() => {}));
  const card = await stage.card('scale prod/web min=7');
  await price.reached;
  await card.click(APPROVER, 'approve');
  await card.says('Applied');
  await stage.idle();
  expect([web.sizes, card.text]).toEqual(['7/7/9', expect.not.stringMatching(/\$|quota|Checked/)]);
  expect(await stage.privately('status prod/web')).toContain('7/7/9');
});

test('without the rights a card is never edited, and nobody but doctor mentions it', async ({ empty: stage }) => {
  for (const name of ['web', 'api']) stage.cloud.managedGroup(`prod/${name}`, '1/3/9');
  await stage.start(ON);
  interceptAll(stage, awsError('AccessDeniedException', 'Not authorized', 403));
  await stage.card('scale prod/web min=7');
  await stage.idle();
  const calls = callsOf(stage).length;
  await stage.card('scale prod/api min=7');
  await stage.idle();
  expect([calls > 0, callsOf(stage).length, stage.calls('chat.update')]).toEqual([true, calls, []]);
  expect(await (await fetch(`http://127.0.0.1:${stage.bot.port}/metrics`)).text()).not.toContain('AccessDenied');
});

test('doctor names the missing rights once for clusters that share them, and still passes', async ({
  empty: stage,
}) => {
  const cluster = { region: 'eu-west-1', preflight: true };
  for (const name of ['prod', 'dev']) stage.cloud.managedGroup(`${name}/web`, '1/3/9');
  stage.aws.traffic.intercept('DescribeSubnets', awsError('UnauthorizedOperation', 'Not authorized', 403), Infinity);
  stage.aws.traffic.intercept('GetProducts', awsError('AccessDeniedException', 'Not authorized'), Infinity);
  const { code, stdout } = await runBin(['doctor'], stage.environment({ clusters: { prod: cluster, dev: cluster } }));
  expect(stdout).toMatch(/^warn {2}prod, dev: AWS denies ec2:DescribeSubnets, pricing:GetProducts, so .* iam-policy/m);
  expect([code, stage.calls('GetProducts').length]).toEqual([0, 1]);
});

test('a cluster with preflight: false gets no call, no right and no price', async ({ empty: stage }) => {
  const clusters = { on: { region: 'eu-west-1', preflight: true }, off: { region: 'us-west-2', preflight: false } };
  stage.cloud.managedGroup('on/web', '1/3/9');
  stage.cloud.managedGroup('off/web', '1/3/9', {}, { account: '111111111111', region: 'us-west-2' });
  await stage.start({ clusters });
  await stage.privately('status off/web');
  await (await stage.card('scale on,off/web min=7')).says(/\$0\.40 an hour.*leaves out off\/web/);
  expect(callsOf(stage).filter(({ region }) => region.startsWith('us-'))).toEqual([]);
  const { stdout } = await runBin(['iam-policy', '--own'], stage.environment({ clusters: { off: clusters.off } }));
  expect(stdout).not.toMatch(/ec2:|pricing:|servicequotas:|cloudwatch:/);
});

test('a revised card has the cost of its new numbers, and a rejected one has none', async ({ empty: stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/6/9');
  await stage.start(ON);
  const card = await stage.card('scale prod/web max=5');
  await card.says('Saves $0.10 an hour');
  web.autoscaleTo(8);
  await card.click(APPROVER, 'approve_removal');
  await card.says(/Saves \$0\.30 an hour.*revision 2/s);
  await card.click(APPROVER, 'reject');
  expect(await card.says(/rejected/i)).not.toContain('$');
});

test("the lines go below an emergency's buttons, which stay where the thumb is", async ({ empty: stage }) => {
  stage.cloud.managedGroup('prod/web', '1/3/9');
  await stage.start({ policy: { preflight: true, emergency: { responders: [RESPONDER], maxIncrease: 5 } } });
  await (await stage.type(RESPONDER, 'scale prod/web min=5')).says(/\[Emergency.*\$0\.20/s);
});

test('an approved start hears of a new obstacle a day before, of another 15 minutes before, and starts', async ({
  empty: stage,
}) => {
  const { cloud } = stage;
  const web = cloud.selfManagedGroup('prod/web', '1/3/9', { zones: ['eu-west-1a'] });
  cloud.vcpuQuotas.set(STANDARD, 20);
  await stage.start(ON);
  const at = new Date(stage.now() + 3 * DAY).toISOString().slice(0, 16);
  const card = await stage.card(`scale prod/web min=7 at=${at}Z`);
  await card.says('Checked: vCPU quota, subnet addresses, zones.');
  await card.click(APPROVER, 'approve');
  await stage.skip(DAY);
  cloud.managedGroup('prod/batch', '0/5/5');
  web.autoscaleTo(4);
  await stage.skip(DAY - HOUR);
  expect(card.thread).not.toContain('vCPU');

  await stage.skip(HOUR);
  expect(await card.threadSays(/need 6 vCPUs.*2 of 20 free/)).toContain(`@${stage.workspace.names[ONCALL]}`);
  cloud.freeAddresses.set('eu-west-1a', 1);
  await stage.skip(DAY - 14 * MINUTE);
  expect((await card.threadSays('need 3 addresses')).match(/vCPUs/g)).toHaveLength(1);
  await stage.skip(15 * MINUTE);
  await card.says('Applied');
});

test('an approved start that added no node is checked once the autoscaler has gone below it', async ({
  empty: stage,
}) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/8/9');
  stage.cloud.vcpuQuotas.set(STANDARD, 20);
  await stage.start(ON);
  const at = new Date(stage.now() + 10 * HOUR).toISOString().slice(0, 16);
  const card = await stage.card(`scale prod/web min=7 at=${at}Z`);
  await stage.idle();
  expect(card.text).not.toMatch(/\$|quota/);
  await card.click(APPROVER, 'approve');
  web.autoscaleTo(3);
  await stage.skip(HOUR);
  stage.cloud.managedGroup('prod/batch', '0/6/6');
  await stage.skip(9 * HOUR - 14 * MINUTE);
  await card.threadSays(/need 8 vCPUs.*2 of 20 free/);
});
