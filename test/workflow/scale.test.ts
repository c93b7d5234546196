import { awsError, slackError } from '../support/faults.ts';
import { APPROVER, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

const KINDS = ['managedGroup', 'selfManagedGroup'];

test.for(KINDS)('raising max keeps the nodes that the autoscaler added: %s', async (kind, { stage }) => {
  const web = stage.cloud[kind]('prod/web', '1/2/4');
  const card = await stage.card('scale prod/web max=5');
  web.autoscaleTo(4);
  await card.click(APPROVER, 'approve');
  expect(await card.says('Applied')).toMatch(/desired +4 +4\n.*Approved by @approver/s);
  expect(web.sizes).toBe('1/4/5');
  expect(web.writes).toHaveLength(1);
});

const UNCONFIRMED = ['copy', 'asg'].flatMap((validatesAgainst) =>
  [true, false].map((pushesOldCopy) => ({ validatesAgainst, pushesOldCopy })),
);

test.for(UNCONFIRMED)("EKS's old copy costs no node, however EKS treats it: %o", async (behaviour, { stage }) => {
  Object.assign(stage.cloud.behaviour, behaviour);
  const web = stage.cloud.managedGroup('prod/web', '1/2/20');
  web.autoscaleTo(15);
  const card = await stage.card('scale prod/web min=10');
  expect(card.text).toMatch(/desired +15 +15/);
  await card.click(APPROVER, 'approve');
  await card.says('Applied');
  expect(web.sizes).toBe('10/15/20');
});

test.for(KINDS)('a min above desired lifts it in the same write: %s', async (kind, { stage }) => {
  const web = stage.cloud[kind]('prod/web', '1/1/2');
  await stage.apply('scale prod/web min=3 max=4');
  expect(web.sizes).toBe('3/3/4');
  expect(web.writes.map(({ sizes }) => sizes)).toEqual([
    { min: 3, max: 4, desired: kind === 'managedGroup' ? 3 : undefined },
  ]);
});

test('an asked desired is written, and a relative size is fixed at preview', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/9');
  const card = await stage.card('scale prod/web desired=+4');
  web.autoscaleTo(3);
  await card.click(APPROVER, 'approve');
  await card.says('6 of 6 in service');
  expect(web.sizes).toBe('1/6/9');
});

test("eksctl's flags and a Terraform name find the group", async ({ stage }) => {
  const general = stage.cloud.managedGroup('prod/general-20260505082734383300000010', '1/2/4');
  await stage.apply('scale nodegroup --cluster prod --name general -M 7');
  expect(general.sizes).toBe('1/2/7');
});

test('a group on the last page of either listing is found', async ({ stage }) => {
  const groups = KINDS.flatMap((kind) =>
    Array.from({ length: 120 }, (_, i) => stage.cloud[kind](`prod/${kind}-${i}`, '0/0/1')),
  );
  await stage.apply('scale prod/managedGroup-119,selfManagedGroup-119 max=3');
  expect(groups.filter(({ sizes }) => sizes === '0/0/3').map(({ name }) => name)).toEqual([
    'managedGroup-119',
    'selfManagedGroup-119',
  ]);
});

test('a managed group whose ASG has lost its tags is still read from that ASG', async ({ stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '1/2/9');
  web.traits.tags = {};
  web.autoscaleTo(7);
  await stage.apply('scale prod/web max=10');
  expect(web.sizes).toBe('1/7/10');
});

test('bad input is answered privately with how to correct it, and writes nothing', async ({ stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '1/2/5');
  stage.cloud.managedGroup('prod/old', '1/2/5').condition = 'UPDATING';
  stage.cloud.selfManagedGroup('prod/going', '1/2/5', { isDeleting: true });
  stage.cloud.selfManagedGroup('prod/owned', '1/2/5', { operator: 'ecs.amazonaws.com' });
  for (const suffix of ['10', '11']) stage.cloud.managedGroup(`prod/twin-202605050827343833000000${suffix}`, '1/2/5');
  const answers = {
    'scale prod/web desired=8': '`/nodegroup scale prod/web desired=8 max=8`',
    'scale prod/web max=5': 'Nothing to change',
    'scale prod/wbe max=6': 'Did you mean web? `/nodegroup scale prod/web max=6`',
    'scale prd/web max=6': 'Did you mean prod?',
    'scale prod/twin max=6': 'fits several groups',
    'scale prod/old max=6': 'is being updated',
    'scale prod/going max=6': 'being deleted',
    'scale prod/owned max=6': 'run by ecs.amazonaws.com',
    'scale prod/web max=10001': 'the limit is 10,000',
    help: '/nodegroup scale prod/web max=5',
  };
  for (const [text, answer] of Object.entries(answers)) expect(await stage.privately(text)).toContain(answer);
  expect(web.writes).toEqual([]);
});

test('retyping an open request links to its card', async ({ stage }) => {
  stage.cloud.managedGroup('prod/web', '1/2/5');
  const card = await stage.card('scale prod/web max=6');
  await stage.idle();
  const answer = await stage.type(ONCALL, 'SCALE prod/web max=+1');
  expect(answer.message.text).toContain(`/p${card.message.ts.replace('.', '')}|`);
});

test("people's text never becomes a mention or a link", async ({ stage }) => {
  stage.cloud.managedGroup('prod/web', '1/2/5');
  await stage.card('scale prod/web max=6 reason=<!channel> &lt;!here&gt; <@U0MEMBER>');
  await stage.privately('scale prod/<!channel> max=6');
  await stage.type(APPROVER, 'freeze prod reason=<!channel>');
  const markup = stage.workspace.messages.flatMap(({ text, blocks }) => [
    text,
    ...blocks.filter((b) => b.text?.type === 'mrkdwn').map((b) => b.text.text),
  ]);
  expect(markup.join()).not.toMatch(/<!channel|<!here|<@U0MEMBER/);
  expect(markup.join()).toContain('&lt;!channel&gt;');
});

test('where the bot cannot post, the person is told to invite it and the request is cancelled', async ({ stage }) => {
  stage.cloud.managedGroup('prod/web', '1/2/5');
  expect(await stage.privately('scale prod/web max=6', ONCALL, 'C0PRIVATE')).toContain('/invite');
  expect((await stage.audit()).map(({ event }) => event)).toEqual(['requested', 'cancelled']);
  await stage.card('scale prod/web max=6');
});

test('an AWS or Slack failure during a preview still gets an answer', async ({ stage }) => {
  stage.cloud.managedGroup('prod/web', '1/2/5');
  stage.slack.traffic.intercept('users.info', slackError('internal_error'));
  expect(await stage.privately('scale prod/web max=6')).toContain('could not check with Slack');
  stage.aws.traffic.intercept('DescribeNodegroup', awsError('AccessDeniedException', 'not authorized', 403));
  expect(await stage.privately('scale prod/web max=6')).toContain('AccessDeniedException: not authorized');
});

test('more than 600 commands in a minute are told to slow down', async ({ stage }) => {
  for (let i = 0; i < 599; i++) await stage.store.tally(ONCALL, stage.now(), 60_000);
  expect(await stage.privately('help')).not.toContain('slow down');
  expect(await stage.privately('help')).toContain('slow down');
  expect(await stage.privately('help', APPROVER)).not.toContain('slow down');
  await stage.skip(61_000);
  expect(await stage.privately('help')).not.toContain('slow down');
});

test('a managed group seen before is read by its full name alone, unless it has gone or may be emptied', async ({
  stage,
}) => {
  const web = stage.cloud.managedGroup('prod/web', '0/2/4');
  await stage.card('scale prod/web max=5');
  web.autoscaleTo(3);
  expect((await stage.card('scale prod/web max=6')).text).toMatch(/desired +3 +3/);
  expect(stage.calls('ListNodegroups')).toHaveLength(1);
  expect((await stage.card('scale prod/web desired=0')).text).toContain('last populated group');

  stage.cloud.remove(web);
  stage.cloud.managedGroup('prod/web-2026122608000000010000000a', '1/1/2');
  expect((await stage.card('scale prod/web max=7')).text).toMatch(/max +2 +→ +7/);
});
