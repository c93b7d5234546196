// Rare sequences of events, each scripted in the simulation's world.
import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/core/duration.ts';
import { durationOf } from '../../src/core/request/timing.ts';
import { indexes } from '../../src/workflow/records/keys.ts';
import { buttonsOf } from './card-text.ts';
import { isoTime } from './flavours/people.ts';
import { stage } from './scripted-world.ts';
import { APPROVERS, REQUESTER } from './world.ts';

test('a card that Slack never confirmed loses its buttons once a click reveals its timestamp', async () => {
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
  world.type(REQUESTER, `scale prod/web max=9 until=${isoTime(time.now + MINUTE)}`);
  await time.run(55 * SECOND);
  approve();

  expect(await violations()).toEqual([]);
  expect(world.history.events.map(({ event }) => event)).toContain('write_intended');
  expect(web.writes).toEqual([]);
});

test('a card offers a retry command for failed groups only before until=', async () => {
  const { time, world, ports, shown, approve, violations } = stage();
  ports.fleet.send = async () => ({ kind: 'refused', code: 'AccessDenied', problem: 'Not allowed.' });
  world.type(REQUESTER, `scale prod/* max=9 until=${isoTime(time.now + 2 * MINUTE)}`);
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
  world.type(REQUESTER, `scale prod/web desired=2 until=${isoTime(time.now + MINUTE)}`);
  await time.run(5 * SECOND);
  approve();

  expect(await violations()).toEqual([]);
  expect(world.history.events).toContainEqual(expect.objectContaining({ event: 'drain_stopped', code: 'too-late' }));
  expect(web.terminations).toEqual([]);
});

test('a notice that fails long after another replica has posted it leaves nothing undelivered', async () => {
  const { time, world, violations } = stage({}, { replicas: 2 });
  const answers = [];
  let isFirst = true;
  for (const replica of world.replicas) {
    const { messenger } = replica.context;
    const { postNotices } = messenger;
    messenger.postNotices = async (...notices) => {
      if (!isFirst) return postNotices(...notices).finally(() => answers.push('posted'));
      isFirst = false;
      // Pause the whole process, or it would renew its lease and no other replica could take the notice.
      replica.pausedUntil = time.now + 10 * MINUTE;
      await time.sleep(10 * MINUTE);
      answers.push('failed');
      return { kind: 'unanswered', error: 'no_answer' };
    };
  }
  world.type(REQUESTER, 'scale prod/web max=9');

  expect(await violations()).toEqual([]);
  expect([answers[0], answers.at(-1)]).toEqual(['posted', 'failed']);
  expect(await world.store.latest(indexes.undelivered, 1)).toEqual([]);
});

test('a request that is cancelled while its group is read at the start writes nothing', async () => {
  const { time, web, world, ports, press, approve, violations } = stage();
  world.type(REQUESTER, `scale prod/web max=9 at=${isoTime(time.now + MINUTE)}`);
  await time.run(5 * SECOND);
  approve();
  const { read } = ports.fleet;
  ports.fleet.read = (...what) => {
    press(REQUESTER, 'cancel');
    return time.sleep(SECOND).then(() => read(...what));
  };

  expect(await violations()).toEqual([]);
  expect(world.history.events.map(({ event }) => event)).toContain('cancelled');
  expect(web.writes).toEqual([]);
});

/** The first write never reaches AWS, and returns a result of this `kind` after 4 s. */
function failFirstWrite({ time, ports: { fleet } }, kind) {
  const { send } = fleet;
  fleet.send = () => {
    fleet.send = send;
    return time.sleep(4 * SECOND).then(() => ({ kind, code: 'Trouble', problem: 'Not now.' }));
  };
}

test.for(['deferred', 'unanswered'])('Stop still applies if the write before the drain is then %s', async (kind) => {
  const setup = stage({ kubernetes: 'drain' });
  const { time, web, world, press, approve, violations } = setup;
  failFirstWrite(setup, kind);
  world.type(REQUESTER, 'scale prod/web min=0 desired=2');
  await time.run(5 * SECOND);
  approve();
  await time.run(3 * SECOND);
  press(REQUESTER, 'stop');

  expect(await violations()).toEqual([]);
  expect(world.history.events.map(({ event }) => event)).toEqual(
    expect.arrayContaining(['write_intended', 'drain_stopped']),
  );
  expect([web.sizes, world.history.drainCalls]).toEqual(['1/3/5', []]);
});

test.for(['deferred', 'unanswered'])('Cancel still applies to a group whose write is then %s', async (kind) => {
  const setup = stage();
  const { time, web, world, press, approve, violations } = setup;
  failFirstWrite(setup, kind);
  world.type(REQUESTER, `scale prod/* max=9 at=${isoTime(time.now + MINUTE)}`);
  await time.run(5 * SECOND);
  approve();
  await time.run(5 * SECOND);
  world.type(APPROVERS[0], 'freeze prod/api for=5m reason=release');
  await time.run(53 * SECOND);
  press(REQUESTER, 'cancel');

  expect(await violations()).toEqual([]);
  expect(world.history.events).toContainEqual(expect.objectContaining({ event: 'write_intended', group: 'web' }));
  expect(web.writes).toEqual([]);
});

test('a cancel that skips the last waiting group ends the request at once', async () => {
  const { time, web, api, world, apply, press, eventsOf, violations } = stage();
  const card = await apply(`scale prod/* max=9 at=${isoTime(time.now + MINUTE)}`);
  const state = () => world.history.requests.get(card.id).state;
  world.type(APPROVERS[0], 'freeze prod/api for=30m reason=release');
  await time.run(2 * MINUTE);
  expect([web.sizes, api.sizes, state()]).toEqual(['1/3/9', '1/2/5', 'applying']);
  press(REQUESTER, 'cancel');
  await time.run(SECOND);

  expect(eventsOf('skipped')).toMatchObject([{ group: 'api', code: 'cancelled' }]);
  expect(state()).toBe('done');
  expect(await violations()).toEqual([]);
  expect(api.writes).toEqual([]);
});

/** Raises max to 9 for 10 minutes, then to 12 with no end, and undoes the second. That brings the timer back. */
async function undoWithTimer({ web, apply }) {
  await apply('scale prod/web max=9 for=10m');
  await apply('scale prod/web max=12');
  expect(web.sizes).toBe('1/3/12');
  const card = await apply('undo prod/web');
  expect(web.sizes).toBe('1/3/9');
  return card;
}

test("Extend on an undo whose timer has ended asks for the undo's size again, for an hour", async () => {
  const setup = stage();
  const { time, web, world, shown, newestCard, press, approve, violations } = setup;
  const undo = await undoWithTimer(setup);
  const beforeTheEnd = shown(undo);
  await time.run(10 * MINUTE);
  expect(web.sizes).toBe('1/3/5');
  press(REQUESTER, 'extend', undo, beforeTheEnd);
  await time.run(5 * SECOND);

  expect(durationOf(world.history.requests.get(newestCard().id))).toBe(HOUR);
  approve();
  await time.run(59 * MINUTE);
  expect(web.sizes).toBe('1/3/9');
  expect(await violations()).toEqual([]);
  expect(web.sizes).toBe('1/3/5');
});

test('the watch does not report a restore that an undo reinstated as a change by someone else', async () => {
  const setup = stage({ watch: true });
  const { web, world, watchFor, eventsOf, violations } = setup;
  const undo = await undoWithTimer(setup);
  // A lasting change to the other group keeps the watch polling after the restore.
  await setup.apply('scale prod/api max=6');
  watchFor(30 * MINUTE);
  // A watch goes on for days after the last change.
  await setup.time.run(7 * DAY);

  expect(await violations()).toEqual([]);
  const restore = eventsOf('applied').at(-1);
  expect(restore).toMatchObject({ request: undo.id, restore: true, sent: { max: 5 } });
  expect(world.history.polls.filter(({ group, at }) => group === web && at > restore.at).length).toBeGreaterThan(3);
  expect(eventsOf('changed_since')).toEqual([]);
});
