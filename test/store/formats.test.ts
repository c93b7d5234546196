// What a release stored, and the cards that it posted, must work in every later one. Never regenerate a fixture.
import { readFileSync } from 'node:fs';
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { decodeRequest, encodeRequest } from '../../src/core/request/codec.ts';
import { workDueAt } from '../../src/core/request/due.ts';
import { freezeListSchema, workDueAt as releasedDueAt, requestSchema } from '../fixtures/release-0.1.ts';
import { awsError, loseRequest } from '../support/faults.ts';
import { Shown } from '../support/shown.ts';
import { APPROVER, ONCALL, RESPONDER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

const FIXTURE = JSON.parse(readFileSync(new URL('../fixtures/format-1.json', import.meta.url), 'utf8'));

test('format 1: an open card, an unanswered write, a waiting restore, a freeze and the audit', async ({
  empty: stage,
}) => {
  const { savedAt, redis, slack } = FIXTURE;
  await stage.connect();
  for (const [command, key, ...args] of redis) await stage.redis.call(command, stage.prefix + key, ...args);
  stage.workspace.messages.push(...slack);
  stage.jump(savedAt - stage.now());
  const groups = [
    stage.cloud.managedGroup('prod/boosted', '3/4/30'),
    stage.cloud.managedGroup('prod/pending', '1/2/4'),
    stage.cloud.selfManagedGroup('prod/sending', '1/2/6'),
    stage.cloud.selfManagedGroup('prod/frozen', '1/2/4'),
  ];
  const cardFor = (name) =>
    new Shown(
      stage,
      slack.find(({ text }) => text.includes(`*prod/${name}*`)),
    );
  expect(await stage.audit()).toHaveLength(redis.filter(([command]) => command === 'XADD').length);
  await stage.start();

  await cardFor('sending').says('Applied');
  await cardFor('pending').click(APPROVER, 'approve');
  await cardFor('pending').says('Applied');
  expect(await stage.privately('scale prod/frozen max=5')).toContain('migration');
  expect(await stage.privately('history prod/boosted')).toContain('spring sale');
  await stage.skip(6 * HOUR);
  await cardFor('boosted').threadSays('max=12 restored');
  expect(groups.map(({ sizes, writes }) => `${sizes} ${writes.length}`)).toEqual([
    '2/4/12 1',
    '1/2/5 1',
    '1/2/6 0',
    '1/2/4 0',
  ]);
});

test('fields that a later release added survive a save by this one', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.card('scale prod/web max=5');
  await stage.idle();
  const key = `request:${(await stage.audit())[0].request}`;
  const { version, body } = await stage.store.read(key);
  const later = { ...JSON.parse(body), ticket: 'OPS-1' };
  later.changes[0].cost = 12;
  await stage.store.commit({ saves: [{ key, version, body: JSON.stringify(later) }] });

  await card.click(APPROVER, 'approve');
  await card.says('Applied');
  expect(JSON.parse((await stage.store.read(key)).body)).toMatchObject({
    state: 'done',
    ticket: 'OPS-1',
    changes: [{ cost: 12 }],
  });
});

test("the released version's records come out of a save with nothing lost", () => {
  const bodies = FIXTURE.redis.filter(([, key]) => key.startsWith('request:')).map(([, , , body]) => body);
  expect(bodies).toHaveLength(3);
  for (const body of bodies) {
    const saved = JSON.parse(encodeRequest(decodeRequest(body)));
    const stored = JSON.parse(body);
    // It left this on a run that had ended, and never reads it there.
    for (const { run } of stored.changes) if (run.state === 'settled') run.readAt = undefined;
    expect(requestSchema.parse(saved)).toEqual(requestSchema.parse(stored));
    expect(workDueAt(decodeRequest(body))).toBe(releasedDueAt(stored));
  }
});

/** Every record that is committed from now on, with the score that it then has in the released version's index. */
function overhear({ store }) {
  const [saved, scores, commit] = [[], new Map(), store.commit];
  store.commit = async (wanted) => {
    const result = await commit(wanted);
    if (result.kind !== 'saved') return result;
    const { saves = [], add = [], remove = [] } = wanted;
    for (const { index, member, score = Infinity } of [...add, ...remove])
      if (index === 'due:work') scores.set(`request:${member}`, score);
    for (const { key, body } of saves)
      saved.push({ key, record: JSON.parse(body), score: scores.get(key) ?? Infinity });
    return result;
  };
  return saved;
}

test('whatever ordinary work saves, the released version can read, and finds due at its own time', async ({
  empty: stage,
}) => {
  await stage.connect();
  const saved = overhear(stage);
  await stage.start({ policy: { emergency: { responders: [RESPONDER], maxIncrease: 5 } } });
  const web = stage.cloud.managedGroup('prod/web', '1/2/4');
  stage.cloud.selfManagedGroup('prod/api', '1/2/4');
  stage.cloud.selfManagedGroup('prod/gpu', '0/0/4', { launchError: 'VcpuLimitExceeded' });

  await stage.apply('scale prod/web,api max=6');
  await stage.apply('undo prod/api');
  const emergency = await stage.card('scale prod/gpu desired=2 for=30m reason=outage');
  await emergency.click(RESPONDER, 'emergency');
  await emergency.says('could not launch');
  const extension = await (await stage.apply('scale prod/web min=8 max=9 for=30m')).answerTo(ONCALL, 'extend');
  await extension.click(APPROVER, 'approve');
  await extension.says('Applied');
  for (const fault of [awsError('Throttling', 'Rate exceeded'), awsError('AccessDenied', 'no', 403), loseRequest])
    stage.aws.traffic.intercept('UpdateAutoScalingGroup', fault);
  for (const outcome of ['Failed', 'unknown for now']) {
    const card = await stage.card('scale prod/api desired=3');
    await card.click(APPROVER, 'approve');
    await card.says(outcome);
  }
  await (await stage.card('scale prod/api max=7')).click(APPROVER, 'reject');
  await stage.card('scale prod/api max=8');
  await stage.type(APPROVER, 'freeze prod/w* for=70m reason=release');
  for (const minutes of [6, 45, 10, 10]) await stage.skip(minutes * MINUTE);
  await extension.threadSays('Still owed');
  web.autoscaleTo(2);
  await stage.skip(3 * MINUTE);
  await extension.threadSays('max=6 restored');

  const requests = saved.filter(({ key }) => key.startsWith('request:'));
  for (const { record, score } of requests) expect(score).toBe(releasedDueAt(requestSchema.parse(record)));
  expect(new Set(requests.flatMap(({ record }) => [record.state, record.changes[0].run.state]))).toEqual(
    new Set('pending applying done rejected expired ready sending accepted applied settled failed unknown'.split(' ')),
  );
  const freezes = saved.filter(({ key }) => key === 'freezes').map(({ record }) => freezeListSchema.parse(record));
  expect(freezes[0].freezes).toMatchObject([{ group: { name: 'web' } }]);
});
