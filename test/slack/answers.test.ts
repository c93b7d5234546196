// What a person gets for what they paste, mistype or look up.

import { transcribe } from '../../src/sandbox/slack/transcript.ts';
import { buttonsIn } from '../../src/sandbox/slack/user-actions.ts';
import { awsError, hold, slackError } from '../support/faults.ts';
import { APPROVER, CHANNEL, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

const commandsIn = (text) => [...text.matchAll(/`\/nodegroup (.*?)`/g)].map(([, command]) => command);

async function homeOf({ hands, workspace }, user) {
  workspace.homes.delete(user);
  await hands.openHome(user);
  return transcribe(await until('the App Home', () => workspace.homes.get(user)), workspace.names);
}

test('a suggested command keeps the intent, or the reply names what blocks it', async ({ empty: stage, expect }) => {
  await stage.start({ policy: { maxGroupSize: 50, protect: ['system'] } });
  for (const name of ['web-a', 'web-b', 'api', 'system']) stage.cloud.managedGroup(`prod/${name}`, '2/4/10');
  for (const [typed, wanted] of [
    ['scale prod/api min=55', /limit of 50 \(maxGroupSize\)/],
    ['scale prod/system max=1', /is protected/],
    ['scale prod api 8', ['scale prod/api max=8', 'scale prod/api desired=8']],
    ['scale prod/web-* min=12 for=1h', ['scale prod/web-* min=12 max=12 for=1h']],
    ['scale prod/api min=12 reason="set max=3 later"', ['scale prod/api min=12 max=12 reason="set max=3 later"']],
    ['scale prod/*,!system min=12', ['scale prod/*,!system min=12 max=12']],
    ['scale prod/*,!sytsem max=12', ['scale prod/*,!system max=12']],
    ['scale prod/* max=9', ['scale prod/*,!system max=9']],
    ['scale prod/apii,wbe-a max=12', ['scale prod/api,web-a max=12']],
    ['scale prdo/apii max=12 reason=sale', ['scale prod/api max=12 reason=sale']],
  ]) {
    const text = await stage.privately(typed);
    if (wanted instanceof RegExp) expect.soft([text, commandsIn(text)]).toEqual([expect.stringMatching(wanted), []]);
    else expect.soft(commandsIn(text), text).toEqual(expect.arrayContaining(wanted));
  }
});

test('what people paste gets its card, or a command that does', async ({ stage, expect }) => {
  const web = stage.cloud.managedGroup('prod/web', '1/2/4');
  stage.cloud.selfManagedGroup('prod/copy-1', '1/2/4', { tags: { 'eks:nodegroup-name': 'web' } });
  for (const [pasted, shown] of [
    ['$ eksctl scale nodegroup \\\n  --cluster prod \\\n  --name web -v 5 --profile ops --nodes-max 5', /4 +→ +5/],
    ['./eksctl scale nodegroup --cluster=prod --name=web -M 6', /4 +→ +6/],
    ['eksctl get nodegroup --cluster prod', /prod · eu-west-1 · 2 groups/],
    [
      'aws eks update-nodegroup-config --cluster-name prod --nodegroup-name web --scaling-config minSize=1,maxSize=7',
      /4 +→ +7/,
    ],
    [
      `aws autoscaling set-desired-capacity --auto-scaling-group-name ${web.asgName} --desired-capacity 3`,
      /prod\/web.*2 +→ +3/s,
    ],
    ['scale prod/web minSize=1,maxSize=8,desiredSize=3', /2 +→ +3.*4 +→ +8/s],
    [`scale prod/${web.asgName} max=9`, /prod\/web\nmanaged/],
    ['scale prod/copy-1 max=9', /prod\/copy-1\nself-managed/],
    ['scale prod/co* max=10', /prod\/copy-1\nself-managed/],
  ]) {
    const { text, message } = await stage.type(ONCALL, pasted);
    const [offered] = message.only && !shown.test(text) ? commandsIn(text) : [];
    expect.soft(offered ? (await stage.type(ONCALL, offered)).text : text, pasted).toMatch(shown);
  }
});

test('the fleet counts real trouble, and names what it could not read', async ({ empty: stage }) => {
  const names = ['calm', 'short', 'hanging'];
  const clusters = Object.fromEntries(names.map((name) => [name, { region: 'eu-west-1' }]));
  await stage.start({ clusters });
  for (const name of names) stage.cloud.managedGroup(`${name}/system`, '2/2/2');
  const gpu = stage.cloud.managedGroup('short/gpu', '0/1/9', { launchError: 'InsufficientInstanceCapacity' });
  gpu.autoscaleTo(4);
  stage.cloud.managedGroup('calm/sick', '1/2/9').condition = 'DEGRADED';
  expect(await stage.privately('status calm')).toMatch(
    /1 unhealthy\nsick {2}🔴 DEGRADED\n.*v1.34 · 30d old · zones a,b,c/,
  );
  await stage.privately('status short');

  const hangs = (proceed, call) => (JSON.stringify(call).includes('hanging') ? new Promise(() => {}) : proceed());
  const endFault = stage.aws.traffic.intercept('ListNodegroups', hangs, Infinity);
  const text = await stage.privately('status');
  expect(text).toMatch(/^hanging {2}🔴 unreadable\n.*\nshort .*🔴 1 failing to launch\ncalm · eu-west-1 · 2 groups\n/);
  endFault();

  stage.aws.traffic.intercept('DescribeNodegroup', awsError('AccessDeniedException', 'no', 403), Infinity);
  expect(await stage.privately('status short')).toMatch(/gpu {2}🔴 failing to launch, 3 short\n.*EKS's health unread/);
});

test('the App Home, history and the form hide no removal, freeze or failed look-up', async ({ stage }) => {
  for (const name of ['a', 'b', 'c']) stage.cloud.selfManagedGroup(`prod/${name}`, '1/2/4');
  stage.cloud.selfManagedGroup('prod/d', '1/8/9');
  const card = await stage.card('scale prod/* max=5');
  const endFault = stage.slack.traffic.intercept('usergroups.users.list', slackError('internal_error'), Infinity);
  const unsure = await homeOf(stage, APPROVER);
  expect(unsure).toContain('Slack could not say');
  expect(unsure).not.toContain('Nothing is waiting');
  endFault();
  expect(await homeOf(stage, APPROVER)).toMatch(/Waiting for your approval\nprod\/d .*\n.*removes 3 nodes/);
  expect(buttonsIn(card.message)[0].confirm).toMatchObject({
    text: { text: expect.stringContaining('3 nodes from prod/d') },
    confirm: { text: 'Remove' },
    deny: { text: 'Go back' },
  });
  await card.click(APPROVER, 'approve_removal');
  await card.says('[Undo]');
  expect(await stage.privately('history')).toContain('prod/d  1/8/9 → 1/5/5');

  await stage.type(APPROVER, 'freeze prod reason=release');
  expect(await homeOf(stage, ONCALL)).toContain('prod is frozen');
  await stage.hands.type(ONCALL, CHANNEL, '');
  const form = () => stage.workspace.modals.get(ONCALL)?.view ?? { blocks: [] };
  await until('the freeze on the form', () => transcribe(form(), {}).includes('prod is frozen'));
  expect(await stage.hands.submit(ONCALL, { pattern: 'a', max: '9', for: '6' })).toEqual({
    for: expect.stringMatching(/^For how long(?!.*for=)/),
  });
  expect(await stage.hands.submit(ONCALL, { pattern: 'a', max: '9' })).toEqual({
    pattern: expect.stringContaining('prod is frozen'),
  });
});

test('a late redraw of the form does not land on a newer one', async ({ empty: stage }) => {
  await stage.start({ clusters: { prod: { region: 'eu-west-1' }, dev: { region: 'eu-west-1' } } });
  stage.cloud.managedGroup('prod/slow', '1/2/4');
  stage.cloud.managedGroup('dev/quick', '1/2/4');
  await stage.privately('help');
  await stage.hands.type(ONCALL, CHANNEL, '');
  const modal = await until('the form', () => stage.workspace.modals.get(ONCALL));
  const listing = hold(stage.aws.traffic, 'ListNodegroups');
  await stage.hands.pick(ONCALL, 'cluster', { cluster: 'prod' });
  await listing.reached;
  await stage.hands.pick(ONCALL, 'cluster', { cluster: 'dev' });
  await until('the newer redraw', () => transcribe(modal.view, {}).includes('quick'));
  listing.release();
  await stage.privately('status prod');
  expect(transcribe(modal.view, {})).not.toContain('slow');
});

test('a card keeps owners apart, keeps control characters out, and offers no Reject to nobody', async ({
  empty: stage,
}) => {
  const groups = { 'web-c': { owner: 'terraform' }, heavy: { maxGroupSize: 10 } };
  await stage.start({ policy: { approvals: 0, groups } });
  for (const name of ['a', 'b'])
    stage.cloud.managedGroup(`prod/web-${name}`, '1/2/4', { tags: { 'crossplane-kind': '' } });
  const scheduled = [{ name: 'night\u202ely\u0085', recurrence: '0 20 * * *', sizes: { max: 1 } }];
  stage.cloud.selfManagedGroup('prod/web-c', '1/2/4', { scheduled, isRefreshing: true });
  stage.cloud.selfManagedGroup('prod/heavy', '0/8/16', { weight: 4 });

  const card = await stage.card('scale prod/web-* max=5');
  expect(card.text).toMatch(/Crossplane manages prod\/web-a.*Likewise: web-b\.\n/);
  expect(card.text).toMatch(/instance refresh.*"nightly ".*Terraform manages prod\/web-c.*`max_size = 5`/s);
  expect(card.text).not.toContain('111111111111');
  expect(card.buttons).toEqual(['approve', 'cancel']);
  await stage.card('scale prod/heavy max=40');
  expect(await stage.privately('scale prod/heavy max=41')).toContain('or up to 11 instances, above the limit of 10');
});

test('with 12 user groups, a burst of look-ups asks Slack once for each', async ({ empty: stage }) => {
  const approvers = Array.from({ length: 12 }, (_, i) => `S0TEAM${10 + i}`);
  for (const id of approvers) stage.workspace.userGroups.set(id, { name: id, members: [APPROVER] });
  await stage.start({ policy: { approvers } });
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  for (const max of [5, 6, 7]) await stage.card(`scale prod/web max=${max}`);
  await homeOf(stage, APPROVER);
  await stage.start({ policy: { approvers } });
  await stage.apply('scale prod/web max=8');
  expect(stage.calls('usergroups.users.list')).toHaveLength(12);
});

test('groups of two clusters in one list get a command for just those groups', async ({ empty: stage }) => {
  await stage.start({ clusters: { prod: { region: 'eu-west-1' }, dev: { region: 'eu-west-1' } } });
  const groups = ['prod/web', 'prod/api', 'dev/web', 'dev/api'].map((name) => stage.cloud.managedGroup(name, '1/3/4'));
  const [command] = commandsIn(await stage.privately('scale prod/web,dev/api max=8'));
  await stage.apply(command);
  await until('both writes', () => groups.filter(({ sizes }) => sizes === '1/3/8').length > 1);
  expect(groups.map(({ sizes }) => sizes)).toEqual(['1/3/8', '1/3/4', '1/3/4', '1/3/8']);
  expect(commandsIn(await stage.privately('scale prod/web dev/web max=8'))).toEqual(['scale prod,dev/web max=8']);
});
