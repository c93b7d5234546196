import { liveWarningsOf } from '../../src/core/card/live-warnings.ts';
import { clusterIdOf } from '../../src/core/cluster/cluster.ts';
import { HOUR } from '../../src/core/duration.ts';
import { plainText } from '../../src/core/phrase.ts';
import { withFrozenTime } from '../../src/core/restore/expiry.ts';
import { newRestore } from '../../src/core/restore/restore.ts';
import { offeredIn } from '../ahead/times.ts';
import { setUpCluster, startBlockedDrain } from '../drain/helpers.ts';
import { hold } from '../support/faults.ts';
import { freezeOn, NOW, PROD, requestFor } from '../support/requests.ts';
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

async function approvedStart(stage, sizes) {
  const at = new Date(stage.now() + 2 * HOUR).toISOString().replace(/\.\d+/, '');
  const card = await stage.card(`scale prod/web ${sizes} at=${at} for=1h`);
  await card.click(APPROVER, 'approve');
  await card.says('Approved, to start');
  return card;
}

test('a freeze names the approved start that it holds, and its thread hears of that and of the lifting', async ({
  stage,
}) => {
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await approvedStart(stage, 'max=9');
  expect((await stage.type(APPROVER, 'freeze prod for=1h reason=short')).text).not.toContain('approved start:');
  expect((await stage.type(APPROVER, 'freeze prod reason=release')).text).toMatch(
    /holds an approved start.*prod\/web max=9/s,
  );
  expect(await card.threadSays(/A freeze holds this start.*release/s)).not.toContain('short');
  await stage.type(APPROVER, 'unfreeze prod');
  await card.threadSays('No freeze holds prod/web any more');
});

test('except=scheduled lets an approved start and its restore go on, and holds the rest', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const sale = await approvedStart(stage, 'max=9');
  const open = await stage.card('scale prod/web min=2');
  expect((await stage.type(APPROVER, 'freeze prod except=scheduled reason=sale')).text).not.toContain(
    'holds an approved',
  );
  expect((await open.answerTo(APPROVER, 'approve')).text).toContain('frozen');
  expect(await stage.privately('scale prod/web max=6')).toContain('frozen');
  await stage.skip(2 * HOUR);
  await sale.says('Applied');
  expect(web.sizes).toBe('1/2/9');
  await stage.skip(HOUR);
  await sale.threadSays('max=4 restored');
  expect(web.sizes).toBe('1/2/4');
});

test('except=scheduled still stops a drain', async ({ empty: stage }) => {
  const { web, block, cordoned } = await setUpCluster(stage);
  block();
  const card = await startBlockedDrain(stage, 'scale prod/web desired=3');
  await stage.type(APPROVER, 'freeze prod except=scheduled reason=sale');
  await stage.passUntil(() => card.thread.includes('“sale”') && !cordoned().length);
  expect([web.sizes, web.terminations]).toEqual(['1/4/6', []]);
});

test('except=scheduled never replaces a plain freeze, and one unfreeze lifts both', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const boost = await stage.apply('scale prod/web max=9 for=1h');
  await stage.type(APPROVER, 'freeze prod/web for=3h reason=release');
  expect(await stage.privately('freeze prod/web for=2h except=scheduled reason=sale', APPROVER)).toContain(
    'so it stays',
  );
  expect((await stage.type(APPROVER, 'freeze prod/web except=scheduled reason=sale')).text).toMatch(
    /stays too.*release/,
  );
  await stage.skip(2 * HOUR);
  await boost.threadSays(/has to wait.*release/s);
  expect(web.sizes).toBe('1/2/9');
  await stage.type(APPROVER, 'unfreeze prod/web');
  await boost.threadSays('max=4 restored');
  await stage.card('scale prod/web max=5');
});

test("time under a freeze does not count towards a restore's 24 hours", async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const boost = await stage.apply('scale prod/web max=9 for=1h');
  web.autoscaleTo(8);
  await stage.skip(HOUR);
  await boost.threadSays(
    'Its max is still 9, because desired is 8. I will put max back to 4 once desired is 4 or less',
  );
  await stage.type(APPROVER, 'freeze prod reason=release');
  await boost.threadSays('has to wait');
  await stage.skip(48 * HOUR);
  await stage.type(APPROVER, 'unfreeze prod');
  await boost.says('if that is before');
  web.autoscaleTo(3);
  await stage.skip(HOUR);
  await boost.threadSays('max=4 restored');
  expect(web.sizes).toBe('1/3/4');
});

test('only the frozen part of the 24 hours is given back', () => {
  const waiting = newRestore([{ field: 'max', value: 4, at: NOW, expiresAt: NOW + 24 * HOUR }], NOW);
  const freeze = { ...freezeOn(), since: NOW + 20 * HOUR };
  const held = { ...withFrozenTime(waiting, [freeze], NOW + 21 * HOUR), note: { code: 'frozen', text: [] } };
  const lifted = withFrozenTime(held, [], NOW + 30 * HOUR);
  expect(withFrozenTime(lifted, [], NOW + 31 * HOUR).pending[0].expiresAt).toBe(NOW + 34 * HOUR);
});

test('a refusal and a status describe a freeze once, however many clusters and groups it covers', async ({
  empty: stage,
}) => {
  const names = ['eu', 'us', 'ap'];
  await stage.start({ clusters: Object.fromEntries(names.map((name) => [name, { region: 'eu-west-1' }])) });
  for (const cluster of names)
    for (const group of ['web', 'api', 'ci']) stage.cloud.selfManagedGroup(`${cluster}/${group}`, '1/2/4');
  await stage.type(APPROVER, 'freeze eu,us reason=release');
  await stage.type(APPROVER, 'freeze ap/web,api reason=audit');
  for (const [command, reason, offered] of [
    ['scale eu/* max=5', 'release', 'unfreeze eu'],
    ['scale eu,us/web max=5', 'release', 'unfreeze eu,us'],
    ['scale */ci max=5', 'release', 'scale *,!eu,!us/ci max=5'],
    ['scale ap/* max=5', 'audit', 'scale ap/*,!web,!api max=5'],
    ['scale ap/web,api,ci max=5', 'audit', 'scale ap/ci max=5'],
    ['status', 'release'],
    ['status ap', 'audit'],
  ]) {
    const text = await stage.privately(command);
    expect(text.split(`“${reason}”`), text).toHaveLength(2);
    if (offered) expect(offeredIn(text), text).toBe(offered);
  }
});

test('a card says once what one command froze in several clusters', () => {
  const clusters = ['eu', 'us', 'ap'].map((alias) => ({ ...PROD, alias, name: alias }));
  const changes = clusters.flatMap((cluster) => requestFor('1/2/4', { max: 5 }, { cluster }).changes);
  const freezes = clusters.map((cluster) => ({
    ...freezeOn(),
    cluster: cluster.alias,
    clusterId: clusterIdOf(cluster),
  }));
  const warnings = liveWarningsOf({ ...requestFor('1/2/4', { max: 5 }), changes }, { clusters }, freezes, []);
  expect(warnings.map(({ text }) => plainText(text))).toEqual([
    expect.stringMatching(/^eu, us, ap are frozen.*unfreeze eu,us,ap\n/s),
  ]);
});
