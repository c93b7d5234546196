import { setUpCluster, startBlockedDrain } from '../drain/helpers.ts';
import { hold } from '../support/faults.ts';
import { onOwnRedis } from '../support/redis.ts';
import { APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

const stateOf = ({ isCordoned, cordonedBy, isExcludedByBot }) => [isCordoned, cordonedBy, isExcludedByBot];
const CLEAN = [false, undefined, false];
const orphans = async (stage) => (await stage.eventsOf('uncordoned')).filter(({ code }) => code === 'orphaned');
const lifted = (stage, count) => until('the cordons to be lifted', async () => (await orphans(stage)).length >= count);

test('after a flush in the middle of a drain, its cordons are lifted and audited, even with watch: false', async ({
  open,
}) => {
  const { redis, stage } = await onOwnRedis(open);
  const { model, block, cordoned, restart } = await setUpCluster(stage, { policy: { watch: false } });
  block();
  await startBlockedDrain(stage, 'scale prod/web desired=2');
  await stage.bot.stop();
  const names = cordoned();
  const { cordonedBy } = model.node(names[0]);
  model.excludeFromLoadBalancers(model.node(names[0]));
  await redis.call('FLUSHALL');

  await restart();
  await lifted(stage, 2);
  expect(model.nodes().map(stateOf)).toEqual([CLEAN, CLEAN, CLEAN, CLEAN]);
  expect(await orphans(stage)).toMatchObject(
    names.map((node) => ({ cluster: 'prod', node, detail: expect.stringContaining(cordonedBy) })),
  );
});

test("a request without a running drain explains no cordon. A person's cordon, and an unreadable record's, stay", async ({
  empty: stage,
}) => {
  const { model, hosts, restart } = await setUpCluster(stage);
  await stage.storedCard('scale prod/web desired=3');
  const [{ request: stillOpen }] = await stage.eventsOf('requested');
  await stage.store.commit({ saves: [{ key: 'request:newer', version: 0, body: '{"format":99}' }] });
  model.cordon(model.node(hosts[0]), 'newer');
  model.editNode(hosts[1], { isCordoned: true });
  model.editNode(hosts[2], { isCordoned: true, isExcludedByBot: true });
  model.cordon(model.node(hosts[3]), stillOpen);

  await restart();
  await lifted(stage, 2);
  expect(hosts.map((host) => stateOf(model.node(host)))).toEqual([
    [true, 'newer', false],
    [true, undefined, false],
    [true, undefined, false],
    CLEAN,
  ]);
});

test('a drain that begins while the check reads the nodes keeps its cordon', async ({ empty: stage }) => {
  const { model, traffic, block, cordoned, restart } = await setUpCluster(stage, { policy: { watch: false } });
  block();
  await until('the first check', () => traffic.calls.some(({ action }) => action === 'list nodes'));
  const card = await stage.storedCard('scale prod/web desired=3');
  const listing = hold(traffic, 'list nodes');
  await restart();
  await listing.reached;
  await card.click(APPROVER, 'approve_removal');
  await until('the cordon', () => cordoned().length);
  const drained = cordoned();
  model.cordon(
    model.nodes().findLast(({ isCordoned }) => !isCordoned),
    'gone',
  );

  listing.release();
  await lifted(stage, 1);
  expect([cordoned(), drained.length]).toEqual([drained, 1]);
});

test('a node that changed since it was read is read again', async ({ empty: stage }) => {
  const { model, traffic, hosts, cordoned, restart } = await setUpCluster(stage, { policy: { watch: false } });
  await until('the first check', () => traffic.calls.some(({ action }) => action === 'list nodes'));
  model.cordon(model.node(hosts[0]), 'gone');
  const patch = hold(traffic, 'patch nodes');
  await restart();
  await patch.reached;
  model.editNode(hosts[0], {});
  patch.release();
  await lifted(stage, 1);
  expect(cordoned()).toEqual([]);
});
