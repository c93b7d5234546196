import { HOUR } from '../../src/core/duration.ts';
import { hold } from '../support/faults.ts';
import { APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

test('a freeze stops new requests and open cards until it is lifted', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.card('scale prod/web max=5');
  const announcement = await stage.type(APPROVER, 'freeze prod reason=release day');
  expect(announcement.message.only).toBeUndefined();
  expect(await stage.privately('scale prod/web max=6')).toContain('prod is frozen, by @approver: “release day”');
  expect(await stage.privately('status')).toContain('release day');
  expect((await card.answerTo(APPROVER, 'approve')).text).toContain('frozen');
  expect(web.writes).toEqual([]);

  await stage.type(APPROVER, 'unfreeze prod');
  await card.click(APPROVER, 'approve');
  await card.says('Applied');
  expect((await stage.audit()).map(({ event }) => event)).toEqual(
    expect.arrayContaining(['frozen', 'refused', 'denied', 'unfrozen']),
  );
});

test("a group's freeze spares the others, and ends by itself", async ({ stage }) => {
  for (const name of ['web', 'api']) stage.cloud.selfManagedGroup(`prod/${name}`, '1/2/4');
  await stage.type(APPROVER, 'freeze prod/web for=2h reason=migration');
  await stage.card('scale prod/api max=5');
  expect(await stage.privately('scale prod/* max=6')).toContain('prod/web is frozen');
  expect(await stage.privately('unfreeze prod', APPROVER)).toContain('Still frozen: prod/web');
  await stage.skip(2 * HOUR);
  expect(await stage.privately('status prod/web')).not.toContain('frozen');
});

test('a freeze that comes between the click and the write stops the write', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.card('scale prod/web max=5');
  const read = hold(stage.aws.traffic, 'DescribeAutoScalingGroups');
  await card.click(APPROVER, 'approve');
  await read.reached;
  await stage.type(APPROVER, 'freeze prod reason=stop');
  expect((await stage.next(read.release)).text).toContain('not counted');
  expect(web.writes).toEqual([]);
});

test('a second freeze can lengthen the first, and never cuts it short', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  await stage.type(APPROVER, 'freeze prod for=2h reason=release');
  expect(await stage.privately('freeze prod for=1h reason=deploy', APPROVER)).toContain('That lasts longer');
  expect((await stage.type(APPROVER, 'freeze prod reason=audit')).text).toContain('does not end by itself');
  expect(await stage.privately('freeze prod for=3h reason=deploy', APPROVER)).toContain('That lasts longer');
  await stage.skip(4 * HOUR);
  expect(await stage.privately('scale prod/web max=6')).toContain('“audit”');
});

test('the command that a freeze announces lifts it, however its groups were named', async ({ stage }) => {
  const [web] = ['web', 'api', 'system'].map((name) => stage.cloud.managedGroup(`prod/${name}`, '1/2/4'));
  for (const names of ['*,!system', 'web,prod/api', `${web.asgName},api`, '*']) {
    const { text } = await stage.type(APPROVER, `freeze prod/${names} reason=release`);
    const lifted = await stage.type(APPROVER, /To lift it: `\/nodegroup (.*)`/.exec(text)[1]);
    expect(lifted.text).toMatch(/lifted the freeze on [^\n]*$/);
  }
});
