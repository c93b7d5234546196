import { MINUTE, SECOND } from '../../src/core/duration.ts';
import { offeredIn, typed } from '../ahead/times.ts';
import { hostsOf, short } from '../kubernetes/on-stage.ts';
import { APPROVER, ONCALL, RESPONDER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { setUpCluster, startDrain } from './helpers.ts';

test('each node goes only once the one before has a Ready successor, and no size is written', async ({
  empty: stage,
}) => {
  const policy = { protect: ['web'], emergency: { responders: [RESPONDER], maxIncrease: 5 } };
  const { model, web, hosts, cordoned } = await setUpCluster(stage, { sizes: '3/3/3', kind: 'managedGroup', policy });
  model.nodes();
  model.timing.joinMs = MINUTE;
  const card = await stage.card(`replace ${short(hosts[0])} ${web.machines[1].id} reason=bad disk`);
  expect(card.text).toContain('Drains and replaces 2 nodes');
  expect(card.buttons).toEqual(['approve_removal', 'reject', 'cancel']);
  await card.click(APPROVER, 'approve_removal');
  await card.laterSays('Waiting for the new node');
  expect([web.terminations.length, cordoned().includes(hosts[1])]).toEqual([1, false]);
  await card.laterSays('✅ Replaced');

  expect(web.terminations[1].at - web.terminations[0].at).toBeGreaterThan(MINUTE);
  expect([web.sizes, web.writes, model.killed, model.nodes().length]).toEqual(['3/3/3', [], [], 3]);
  expect(hostsOf(web).filter((host) => hosts.includes(host))).toEqual([hosts[2]]);
});

test.for([
  ['never joins', ({ model }) => Object.assign(model.timing, { joinMs: 11 * MINUTE }), /10m/],
  ['cannot be launched', ({ web }) => Object.assign(web.traits, { launchError: 'No capacity.' }), /No capacity/],
])('a successor that %s stops the replacement', async ([, spoil, reason], { empty: stage }) => {
  const cluster = await setUpCluster(stage);
  const { web, hosts, cordoned } = cluster;
  const card = await stage.card(`replace ${hosts[0]},${hosts[1]}`);
  spoil(cluster);
  await card.click(APPROVER, 'approve_removal');
  await stage.passUntil(() => card.text.includes('Partly done'), 30 * SECOND);
  expect(card.text).toMatch(reason);
  expect([web.terminations.length, cordoned()]).toEqual([1, []]);
});

test('a node that is not Ready is replaced whatever runs on it, after a minute for its budget', async ({
  empty: stage,
}) => {
  const { model, web, hosts, block } = await setUpCluster(stage);
  model.barePod('debug', hosts[0]);
  expect(await stage.privately(`replace ${hosts[0]}`)).toContain('no controller');
  model.editNode(hosts[0], { isReady: false });
  block();
  const card = await startDrain(stage, `replace ${hosts[0]}`);
  await card.says('allows no eviction');
  await stage.skip(50 * SECOND);
  expect(web.terminations).toEqual([]);
  await card.laterSays('✅ Replaced');
  expect(hostsOf(web)).not.toContain(hosts[0]);
});

test("a change of the group's sizes before the click costs no second approval", async ({ empty: stage }) => {
  const { web, hosts } = await setUpCluster(stage, { sizes: '1/3/3' });
  const card = await stage.card(`replace ${hosts[0]}`);
  web.edit({ desired: 5, max: 5 });
  await card.click(APPROVER, 'approve_removal');
  await card.laterSays('✅ Replaced');
  expect([web.sizes, web.writes, hostsOf(web).includes(hosts[0])]).toEqual(['1/5/5', [], false]);
});

test('if something else removes the current node, the next still waits for the evicted pods', async ({
  empty: stage,
}) => {
  const { model, web, hosts } = await setUpCluster(stage);
  model.workload('api', { on: hosts, startMs: 5 * MINUTE });
  const card = await startDrain(stage, `replace ${hosts[0]},${hosts[1]}`);
  await card.laterSays('default/api are not Ready yet');
  web.replace(web.machines[0].id);
  for (let skip = 0; skip < 4; skip++) await stage.skip(30 * SECOND);
  await card.says(/Something else removed.*default\/api are not Ready yet/s);
  expect(model.evictions.filter(({ pod }) => pod.startsWith('api'))).toHaveLength(1);
  await stage.passUntil(() => card.text.includes('✅ Replaced'), 30 * SECOND);
  expect(hostsOf(web)).not.toContain(hosts[1]);
});

test('a node that recovers during its replacement is drained with the usual care', async ({ empty: stage }) => {
  const { model, web, hosts, block } = await setUpCluster(stage);
  model.editNode(hosts[0], { isReady: false });
  block();
  const card = await startDrain(stage, `replace ${hosts[0]}`);
  await card.says('allows no eviction');
  model.editNode(hosts[0], { isReady: true });
  await stage.skip(2 * MINUTE);
  await stage.skip(2 * MINUTE);
  expect([web.terminations, model.evictions]).toEqual([[], []]);
});

test('a node whose pods have no place is refused, with the command that adds a node first', async ({
  empty: stage,
}) => {
  const { hosts } = await setUpCluster(stage, { sizes: '1/1/1' });
  const refusal = await stage.privately(`replace ${hosts[0]}`);
  expect(refusal).toContain('no other place for default/checkout');
  expect(offeredIn(refusal)).toBe('scale prod/web desired=2 max=2');
});

test.for([
  ['suspended launches', ({ web }) => web.traits.suspended.push('Launch'), /Launch/],
  ['a cluster that does not drain', ({ restart }) => restart({ kubernetes: 'read' }), /kubernetes: drain/],
  ['a freeze', ({ stage }) => typed(stage, 'freeze prod reason=release', APPROVER), /release/],
])('it is refused under %s', async ([, prevent, reason], { empty: stage }) => {
  const cluster = await setUpCluster(stage);
  await prevent({ ...cluster, stage });
  expect(await stage.privately(`replace ${cluster.hosts[0]}`)).toMatch(reason);
});

test('a pasted drain or termination is answered with both commands, and both work', async ({ empty: stage }) => {
  const { web, hosts } = await setUpCluster(stage);
  const [name, { id }] = [short(hosts[0]), web.machines[0]];
  for (const [text, node] of [
    [`drain ${name}`, name],
    [`kubectl drain ${hosts[0]} --ignore-daemonsets`, name],
    [`aws autoscaling terminate-instance-in-auto-scaling-group --instance-id ${id}`, id],
  ]) {
    const answer = await stage.privately(text);
    const commands = [...answer.matchAll(/`\/nodegroup ([^`]+)`/g)].map(([, command]) => command);
    expect(commands).toEqual([expect.stringMatching(`^replace .*${node}$`), `scale prod/web remove=${node}`]);
    for (const command of commands) {
      const card = await stage.card(command);
      expect(card.text).toContain(`${name} ·`);
      await card.click(ONCALL, 'cancel');
      await card.says('cancelled');
    }
  }
});
