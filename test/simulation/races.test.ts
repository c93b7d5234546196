// The races that docs/guarantees.md admits to, each forced by hand. The checker must name the race, and report no violation.
import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../src/core/duration.ts';
import { formatSizes } from '../../src/core/sizes.ts';
import { isoTime } from './flavours/people.ts';
import { stage } from './scripted-world.ts';

/** Makes a fault occur at its next opportunity, and only then. `seconds` replaces the random draw of how long it lasts. */
function injectFaultOnce(world, fault, seconds = 0) {
  const { time } = world;
  const { between } = time;
  const fixedDraw = () => {
    time.between = between;
    return seconds;
  };
  world.faults = {
    get [fault]() {
      world.faults = {};
      if (seconds) time.between = fixedDraw;
      return 1;
    },
  };
}

/** Waits on the simulated clock, for five minutes at most. */
async function until(time, isMet) {
  const limit = time.now + 5 * MINUTE;
  while (!isMet() && time.now < limit) await time.sleep(50);
}

/** The second write is planned as usual, but leaves only once the first has reached AWS. */
function holdSecondWrite({ time, world }) {
  const { sent } = world.history;
  for (const { fleet } of world.replicas.map(({ context }) => context)) {
    const { send } = fleet;
    fleet.send = async (...write) => {
      if (sent.length) await until(time, () => sent[0].arrivedAt);
      return send(...write);
    };
  }
}

const landingsOn = (group) =>
  group.writes.map(({ landed }) => `${formatSizes(landed.before)} → ${formatSizes(landed.after)}`);

const race = (promise, name, what) => ({ promise, race: name, what: expect.stringContaining(what) });

test('a frozen process sends its write just as another replica sends it again, so it is made twice', async () => {
  const setup = stage({}, { replicas: 2 });
  const { time, web, world, ask, approve, findings } = setup;
  const { sent, reads } = world.history;
  await ask('scale prod/web max=9');
  // A write with no answer is sent again after 130 s: its 10 s deadline, and two minutes.
  injectFaultOnce(world, 'frozenAtSend', 135);
  holdSecondWrite(setup);
  until(time, () => sent.length).then(() => {
    reads.at(-1).by.pausedUntil = time.now + 135 * SECOND;
  });
  approve();

  const { violations, races } = await findings();
  expect(sent.map(({ wasFrozen }) => wasFrozen)).toEqual([true, false]);
  expect(landingsOn(web)).toEqual(['1/3/5 → 1/3/9', '1/3/9 → 1/3/9']);
  expect(violations).toEqual([]);
  expect(races).toEqual([race(3, 'frozen', 'a second time')]);
});

test('someone reverts a write whose reply was lost, so the bot assumes the write never arrived and resends it', async () => {
  const { time, web, world, ask, approve, eventsOf, findings } = stage();
  await ask('scale prod/web max=9');
  injectFaultOnce(world, 'lostReply');
  approve();
  await time.run(5 * SECOND);
  world.move('console', web, () => web.edit({ max: 5 }));

  const { violations, races } = await findings();
  expect(eventsOf('write_unanswered')).toHaveLength(1);
  expect(landingsOn(web)).toEqual(['1/3/5 → 1/3/9', '1/3/5 → 1/3/9']);
  expect(violations).toEqual([]);
  expect(races).toEqual([race(3, 'mimicked', 'a second time')]);
});

test('a write that the network delayed lands when the next request has the lock', async () => {
  const setup = stage();
  const { time, web, world, ask, approve, findings } = setup;
  const { sent, lockHolds } = world.history;
  const first = await ask('scale prod/web max=9');
  injectFaultOnce(world, 'lateWrite', 60);
  holdSecondWrite(setup);
  approve();
  await time.run(5 * SECOND);
  // Someone sets the same max, so the first request concludes that its write was applied and frees the lock.
  world.move('console', web, () => web.edit({ max: 9 }));
  await time.run(45 * SECOND);
  const second = await ask('scale prod/web max=12');
  approve();

  const { violations, races } = await findings();
  expect(sent.map(({ request }) => request)).toEqual([first.id, second.id]);
  const { arrivedAt } = sent[0];
  expect(lockHolds.filter(({ from, to }) => from < arrivedAt && arrivedAt < to)).toMatchObject([{ owner: second.id }]);
  expect(web.sizes).toBe('1/3/12');
  expect(violations).toEqual([]);
  expect(races).toContainEqual(race(4, 'late', `while ${first.id} wrote`));
});

test('a replica whose clock is ahead frees a lock before reads show the write, and a scheduled lowering overwrites it', async () => {
  const settings = { replicas: 2, skewMs: 20 * SECOND, aws: { readLagMs: 3 * SECOND } };
  const { time, web, world, ask, approve, eventsOf, findings } = stage({}, settings);
  const [behind, ahead] = world.replicas;
  [behind.skew, ahead.skew] = [-10 * SECOND, 10 * SECOND];
  const lowering = await ask(`scale prod/web max=4 at=${isoTime(time.now + 2 * MINUTE)}`);
  const raise = await ask('scale prod/web max=17');
  await time.run(2.5 * MINUTE);

  // The replica that is behind sends the raise. To the other one, that write looks 20 s old at once.
  world.replicas = [behind];
  approve(raise);
  until(time, () => eventsOf('write_accepted').length)
    .then(() => {
      world.replicas = [ahead];
      return until(time, () => !world.lockHoldOn(web));
    })
    .then(() => approve(lowering));

  const { violations, races } = await findings();
  const [{ to: freedAt }] = world.history.lockHolds;
  expect(freedAt - web.writes[0].landed.at).toBeLessThan(3 * SECOND);
  expect(landingsOn(web)).toEqual(['1/3/5 → 1/3/17', '1/3/17 → 1/3/4']);
  expect(violations).toEqual([]);
  expect(races).toEqual([race('direction', 'skewed', '1/3/17 became 1/3/4')]);
});

/** A watched cluster with alerts, in which web is at its max for the first five minutes. */
function stageGroupAtMax() {
  const setup = stage({ watch: true, alerts: { channel: 'C0ALERTS00', after: '1m' } });
  const { time, web, world, watchFor } = setup;
  world.move('autoscaler', web, () => web.autoscaleTo(5));
  time.after(5 * MINUTE, () => world.move('autoscaler', web, () => web.autoscaleTo(3)));
  watchFor(20 * MINUTE);
  return setup;
}

test('an alert that Slack shows but never confirms cannot be edited when the trouble ends', async () => {
  const { time, world, findings } = stageGroupAtMax();
  // Slack answers no call. It shows the first post all the same, and loses the later ones.
  world.faults = { slackSilent: 1 };
  time.chance = (probability) => probability === 1 || (probability > 0 && !world.history.posts.length);

  const { violations, races } = await findings();
  expect(world.history.alerts.at(-1)).toMatchObject({ isUnconfirmed: true, alert: { number: 1 } });
  expect(violations).toEqual([]);
  expect(races).toEqual([race('watch', 'unrecorded', 'web is well, and its alert says otherwise')]);
});

test('a process dies after posting an alert and before storing that, so the next one posts it again', async () => {
  const { world, ports, findings } = stageGroupAtMax();
  const { showAlert } = ports.messenger;
  ports.messenger.showAlert = (alert) => showAlert(alert).finally(() => injectFaultOnce(world, 'crash'));

  const { violations, races } = await findings();
  expect(world.history.posts.map(({ key, by }) => [key, by.isDead])).toEqual([
    ['alert 1', true],
    ['alert 1', false],
  ]);
  expect(violations).toEqual([]);
  expect(races).toEqual([race('watch', 'unrecorded', 'alert 1 was posted twice')]);
});

test("a process dies after posting a notice, while it waits for Slack's answer to the card's edit", async () => {
  const { time, web, world, ports, apply, watchFor, findings } = stage({ watch: true });
  await apply('scale prod/web max=9');
  watchFor(10 * MINUTE);
  const { updateCard } = ports.messenger;
  // Slack leaves the edit unanswered for 5 s. It confirms the notice at once, and the process dies 3 s after that.
  ports.messenger.updateCard = (...edit) => {
    injectFaultOnce(world, 'slackSilent');
    return updateCard(...edit);
  };
  until(time, () => world.history.posts.length)
    .then(() => time.sleep(3 * SECOND))
    .then(() => injectFaultOnce(world, 'crash'));
  world.move('console', web, () => web.edit({ max: 5 }));

  const { violations, races } = await findings();
  expect(world.history.posts.map(({ by }) => by.isDead)).toEqual([true, false]);
  expect(violations).toEqual([]);
  expect(races).toEqual([race('watch', 'unrecorded', 'was posted twice')]);
});
