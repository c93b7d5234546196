// During an upgrade by hand, a replica of 0.2 may go on storing requests. It cannot read those of the current format.
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { FORMAT } from '../../src/workflow/engine/kind.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { changeByOldReplica, formatOf, oldIndexesLeft } from './released.ts';

const takenUp = (stage, id) => until('the migration', async () => (await formatOf(stage, `request:${id}`)) === FORMAT);

test.for([
  { ours: '1h', theirs: 2 * HOUR },
  { ours: '2h', theirs: HOUR },
])('its timer on top of ours for $ours keeps the first lasting value', async ({ ours, theirs }, { stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  await stage.apply(`scale prod/web max=10 for=${ours}`);
  await stage.idle();
  await takenUp(stage, await changeByOldReplica(stage, web, { max: 20 }, { owed: { max: 10 }, forMs: theirs }));
  await stage.skip(90 * MINUTE);
  expect(web.sizes).toBe('1/2/20');
  await stage.skip(31 * MINUTE);
  await until('the restore', () => web.sizes === '1/2/4');
  expect(await oldIndexesLeft(stage)).toEqual([]);
});

test('its timer on desired keeps the first value, also if the autoscaler moved in between', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '0/6/9');
  await stage.apply('scale prod/web desired=2 for=1h');
  await stage.skip(5 * MINUTE);
  web.autoscaleTo(3);
  await takenUp(stage, await changeByOldReplica(stage, web, { desired: 1 }, { owed: { desired: 3 }, forMs: HOUR }));
  await stage.skip(61 * MINUTE);
  await until('the restore', () => web.sizes === '0/6/9');
});

test('its change without an end cancels our timer on that bound', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.apply('scale prod/web max=10 for=1h');
  await stage.idle();
  await changeByOldReplica(stage, web, { max: 20 });
  await card.threadSays('cancelled this timer, so prod/web will not go back to max=4');
  await stage.skip(2 * HOUR);
  expect(web.sizes).toBe('1/2/20');
});

test('a min that pushed desired up leaves the timer on desired running', async ({ empty: stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '0/6/9');
  await stage.connect();
  await changeByOldReplica(stage, web, { desired: 0 }, { owed: { desired: 6 }, forMs: HOUR });
  stage.jump(MINUTE);
  const id = await changeByOldReplica(stage, web, { min: 2 });
  expect(web.sizes).toBe('2/2/9');
  await stage.start();
  await takenUp(stage, id);
  await stage.skip(HOUR);
  await until('the restore', () => web.sizes === '2/6/9');
});

test('a timer that it has just stored is on the next card', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  await changeByOldReplica(stage, web, { max: 10 }, { owed: { max: 4 }, forMs: HOUR });
  expect((await stage.card('scale prod/web max=12 for=2h')).text).toContain('Then back to max=4. This replaces');
});

test('a request under its lease is not taken up until the lease ends', async ({ empty: stage }) => {
  const [web, api] = ['web', 'api'].map((name) => stage.cloud.selfManagedGroup(`prod/${name}`, '1/2/4'));
  await stage.connect();
  const leases = { work: { token: 'old', until: stage.now() + 10 * MINUTE } };
  const leased = await changeByOldReplica(stage, web, { max: 9 }, { owed: { max: 4 }, forMs: 1, leases });
  const free = await changeByOldReplica(stage, api, { max: 9 }, { owed: { max: 4 }, forMs: 1 });
  await stage.start();
  await takenUp(stage, free);
  await until('the other restore', () => api.sizes === '1/2/4');
  expect([await formatOf(stage, `request:${leased}`), web.sizes]).toEqual([1, '1/2/9']);

  // A new card needs the timer, so the request is migrated. The old replica's lease still holds back its restore.
  await stage.card('scale prod/web min=2');
  await stage.apply('scale prod/api max=5');
  expect([await formatOf(stage, `request:${leased}`), web.sizes]).toEqual([FORMAT, '1/2/9']);
  stage.jump(10 * MINUTE);
  await until('the restore', () => web.sizes === '1/2/4');
});
