// Rare turns of events, each set up by hand on the simulation's world.
import { expect, test } from 'vitest';
import { DAY, MINUTE, SECOND } from '../../src/core/duration.ts';
import { Cloud } from '../../src/sandbox/aws/cloud.ts';
import { KubernetesModel } from '../../src/sandbox/kubernetes/model.ts';
import { check } from './checker.ts';
import { moment } from './flavours/people.ts';
import { buttonsOf } from './reading.ts';
import { Timeline } from './timeline.ts';
import { Witness } from './witness.ts';
import { APPROVERS, PROD, REQUESTER, World } from './world.ts';

function stage(policy = {}) {
  const time = new Timeline(1);
  const cloud = new Cloud(() => time.now);
  const web = cloud.selfManagedGroup('prod/web', '1/3/5');
  const api = cloud.selfManagedGroup('prod/api', '1/2/5');
  const model = new KubernetesModel(cloud.cluster('prod'), () => time.now);
  const witness = new Witness(model, [web, api]);
  const world = new World({ time, groups: [web, api], model, witness, clusters: { prod: { ...PROD, ...policy } } });
  const card = () => [...world.ledger.cards.values()][0];
  const shown = () => card().versions.at(-1).content;
  const buttonFor = (action) => buttonsOf(shown()).find(({ action_id }) => action_id.startsWith(action));
  const press = (user, action) => world.click(user, card(), shown(), buttonFor(action));
  const approve = () => press(APPROVERS[0], 'approve');
  const violations = async () => (await check(world, await time.run(2 * DAY))).violations;
  return { time, web, model, world, shown, press, approve, violations, ports: world.replicas[0].context };
}

test('a card that Slack never confirmed loses its buttons once a click has found it', async () => {
  const { time, world, ports, shown, approve, violations } = stage();
  const { postCard } = ports.messenger;
  ports.messenger.postCard = (...card) => postCard(...card).then(() => ({ kind: 'unanswered', error: 'no_answer' }));
  world.type(REQUESTER, 'scale prod/web max=9');
  await time.run(MINUTE);
  approve();

  expect(await violations()).toEqual([]);
  expect(buttonsOf(shown())).toEqual([]);
});

test('a write that is held up until after until= is not sent', async () => {
  const { time, web, world, ports, approve, violations } = stage();
  const { send } = ports.fleet;
  ports.fleet.send = (...write) => time.sleep(8 * SECOND).then(() => send(...write));
  world.type(REQUESTER, `scale prod/web max=9 until=${moment(time.now + MINUTE)}`);
  await time.run(55 * SECOND);
  approve();

  expect(await violations()).toEqual([]);
  expect(world.ledger.events.map(({ event }) => event)).toContain('write_intended');
  expect(web.writes).toEqual([]);
});

test('a card offers the command for what failed only until its end', async () => {
  const { time, world, ports, shown, approve, violations } = stage();
  ports.fleet.send = async () => ({ kind: 'refused', code: 'AccessDenied', problem: 'Not allowed.' });
  world.type(REQUESTER, `scale prod/* max=9 until=${moment(time.now + 2 * MINUTE)}`);
  await time.run(5 * SECOND);
  approve();
  await time.run(MINUTE);
  expect(JSON.stringify(shown())).toContain('To try again');

  expect(await violations()).toEqual([]);
  expect(JSON.stringify(shown())).not.toContain('To try again');
});

test('a drain that is still waiting at until= stops, and removes no node afterwards', async () => {
  const { time, web, model, world, approve, violations } = stage({ kubernetes: 'drain' });
  model.workload('shop', { on: model.nodes().map(({ name }) => name) });
  const limit = model.budget('shop', 'shop', { maxUnavailable: 0 });
  time.after(90 * SECOND, () => limit({ maxUnavailable: 1 }));
  world.type(REQUESTER, `scale prod/web desired=2 until=${moment(time.now + MINUTE)}`);
  await time.run(5 * SECOND);
  approve();

  expect(await violations()).toEqual([]);
  expect(world.ledger.events).toContainEqual(expect.objectContaining({ event: 'drain_stopped', code: 'too-late' }));
  expect(web.terminations).toEqual([]);
});

test('a notice that fails long after another turn has posted it leaves nothing undelivered', async () => {
  const { time, world, ports, violations } = stage();
  const { postNotices } = ports.messenger;
  ports.messenger.postNotices = () => {
    ports.messenger.postNotices = postNotices;
    return time.sleep(10 * MINUTE).then(() => ({ kind: 'unanswered', error: 'no_answer' }));
  };
  world.type(REQUESTER, 'scale prod/web max=9');

  expect(await violations()).toEqual([]);
  expect(await world.store.latest('undelivered', 1)).toEqual([]);
});

test('a request that is cancelled while its group is read at the start writes nothing', async () => {
  const { time, web, world, ports, press, approve, violations } = stage();
  world.type(REQUESTER, `scale prod/web max=9 at=${moment(time.now + MINUTE)}`);
  await time.run(5 * SECOND);
  approve();
  const { read } = ports.fleet;
  ports.fleet.read = (...what) => {
    press(REQUESTER, 'cancel');
    return time.sleep(SECOND).then(() => read(...what));
  };

  expect(await violations()).toEqual([]);
  expect(world.ledger.events.map(({ event }) => event)).toContain('cancelled');
  expect(web.writes).toEqual([]);
});

/** The first write takes 4 s to get that answer, and never arrives. */
function failFirstWrite({ time, ports: { fleet } }, kind) {
  const { send } = fleet;
  fleet.send = () => {
    fleet.send = send;
    return time.sleep(4 * SECOND).then(() => ({ kind, code: 'Trouble', problem: 'Not now.' }));
  };
}

test.for(['deferred', 'unanswered'])('Stop holds when the opening write is then %s', async (kind) => {
  const scene = stage({ kubernetes: 'drain' });
  const { time, web, world, press, approve, violations } = scene;
  failFirstWrite(scene, kind);
  world.type(REQUESTER, 'scale prod/web min=0 desired=2');
  await time.run(5 * SECOND);
  approve();
  await time.run(3 * SECOND);
  press(REQUESTER, 'stop');

  expect(await violations()).toEqual([]);
  expect(world.ledger.events.map(({ event }) => event)).toEqual(
    expect.arrayContaining(['write_intended', 'drain_stopped']),
  );
  expect([web.sizes, world.ledger.acts]).toEqual(['1/3/5', []]);
});

test.for(['deferred', 'unanswered'])('Cancel holds for a group whose write is then %s', async (kind) => {
  const scene = stage();
  const { time, web, world, press, approve, violations } = scene;
  failFirstWrite(scene, kind);
  world.type(REQUESTER, `scale prod/* max=9 at=${moment(time.now + MINUTE)}`);
  await time.run(5 * SECOND);
  approve();
  await time.run(5 * SECOND);
  world.type(APPROVERS[0], 'freeze prod/api for=5m reason=release');
  await time.run(53 * SECOND);
  press(REQUESTER, 'cancel');

  expect(await violations()).toEqual([]);
  expect(world.ledger.events).toContainEqual(expect.objectContaining({ event: 'write_intended', group: 'web' }));
  expect(web.writes).toEqual([]);
});
