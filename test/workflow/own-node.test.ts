// The bot does not take its own last node away, unless it drains it.
import { MINUTE } from '../../src/core/duration.ts';
import { rememberOwnInstance } from '../../src/workflow/replicas/instances.ts';
import { runBin } from '../support/processes.ts';
import { APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

/** Another replica starts on the group's first instance, records that, and dies. */
async function replicaRanOn(stage, group) {
  const replica = await stage.replica({}, { NODEGROUP_INSTANCE_ID: group.machines[0].id });
  await until('its entry', async () => (await stage.store.latest('replica-instances', 1)).length);
  await replica.end();
  stage.ports.pop();
}

test("emptying another replica's group is refused, and shrinking it warns, until its entry expires", async ({
  empty: stage,
}) => {
  await stage.start();
  const home = stage.cloud.managedGroup('prod/home', '0/2/4');
  stage.cloud.managedGroup('prod/web', '0/2/4');
  await replicaRanOn(stage, home);

  const where = `This bot runs on prod/home (${home.machines[0].id})`;
  for (const text of ['prod/home desired=0', 'prod/* desired=0 for=12h', 'prod/home desired=0 at=tomorrow 06:00'])
    expect(await stage.privately(`scale ${text}`)).toContain(where);
  expect((await stage.card('scale prod/home desired=1')).text).toContain(where);
  expect((await stage.card('scale prod/home max=5')).text).not.toContain('This bot runs');
  expect((await stage.card('scale prod/web desired=0')).text).not.toContain('This bot runs');

  await stage.skip(2 * MINUTE);
  await stage.apply('scale prod/home desired=0');
  expect(home.sizes).toBe('0/0/4');
});

test('a replica that has moved to the group since the card stops the click and the start', async ({ empty: stage }) => {
  await stage.start();
  const home = stage.cloud.selfManagedGroup('prod/home', '0/2/4');
  const startsAt = new Date(stage.now() + 10 * MINUTE).toISOString().replace(/:\d\d\.\d+/, '');
  const later = await stage.card(`scale prod/home max=0 at=${startsAt}`);
  await later.click(APPROVER, 'approve_removal');
  await later.says('to start');
  const now = await stage.card('scale prod/home desired=0');
  await stage.skip(8.5 * MINUTE);
  await stage.store.commit({
    add: [{ index: 'replica-instances', member: home.machines[0].id, score: stage.now() + 3 * MINUTE }],
  });

  await now.click(APPROVER, 'approve_removal');
  await now.says('This bot runs on prod/home');
  await stage.skip(1.5 * MINUTE);
  await later.says('This bot runs on prod/home');
  expect([home.sizes, home.writes]).toEqual(['0/2/4', []]);
});

test('a look-up that failed is tried again, and its problem is reported once', async () => {
  const down = { kind: 'unknown', problem: 'down' };
  const answers = [down, down, { kind: 'instance', id: 'i-1' }];
  const problems = [];
  const ownInstance = rememberOwnInstance(
    async () => answers.shift(),
    (problem) => problems.push(problem),
  );
  expect(await ownInstance()).toBeUndefined();
  expect([await until('the instance', ownInstance), problems]).toEqual(['i-1', ['down']]);
});

test('doctor says whether the instance is known', async ({ empty: stage }) => {
  const doctor = async (more) => (await runBin(['doctor'], { ...stage.environment(), ...more })).stdout;
  const [unknown, known] = await Promise.all([doctor({}), doctor({ NODEGROUP_INSTANCE_ID: 'i-0abc' })]);
  expect(unknown).toMatch(/warn .*instance is unknown.*NODEGROUP_INSTANCE_ID/);
  expect(known).toMatch(/ok .*runs on the instance i-0abc/);
});
