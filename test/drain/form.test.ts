// The form's fields for a cluster that drains.
import { hostsOf, short } from '../kubernetes/on-stage.ts';
import { APPROVER, CHANNEL, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { setUpCluster } from './helpers.ts';

/** Returns a function that submits the form. */
async function openForm(stage) {
  await stage.hands.type(ONCALL, CHANNEL, '');
  await until('the groups', () => JSON.stringify(stage.workspace.modals.get(ONCALL) ?? '').includes('groups:prod'));
  return (values) => stage.hands.submit(ONCALL, values);
}

async function approve(stage, submit) {
  const card = await stage.next(submit);
  await card.click(APPROVER, 'approve_removal');
  await card.laterSays('✅');
}

test('the form names nodes to remove, or goes without a drain', async ({ empty: stage }) => {
  const { web, hosts } = await setUpCluster(stage);
  const group = { 'groups:prod': ['web'] };
  const submit = await openForm(stage);
  expect(await submit({ ...group, remove: 'ip-10-9-9-9' })).toEqual({
    remove: expect.stringContaining(short(hosts[0])),
  });
  await approve(stage, () => submit({ ...group, remove: `${short(hosts[1])}, ${web.machines[2].id}` }));
  expect(hostsOf(web)).toEqual([hosts[0], hosts[3]]);

  await openForm(stage);
  await approve(stage, () => submit({ ...group, desired: '1', drain: ['no'] }));
  expect([web.sizes, web.terminations.length]).toEqual(['1/1/6', 2]);
});

test('the form replaces a node without its group being picked, and refuses a size beside it', async ({
  empty: stage,
}) => {
  const { web, hosts } = await setUpCluster(stage);
  const submit = await openForm(stage);
  expect(await submit({ replace: 'ip-10-9-9-9' })).toEqual({ replace: expect.stringContaining('I found no node') });
  expect(await submit({ replace: hosts[0], max: '9' })).toEqual({ max: expect.stringContaining('only a reason') });
  await approve(stage, () => submit({ replace: ` ${short(hosts[0])}, `, reason: 'bad disk' }));
  expect([web.sizes, web.writes, hostsOf(web).includes(hosts[0])]).toEqual(['1/4/6', [], false]);
});
