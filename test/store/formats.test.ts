// What a release stored, and the cards that it posted, must work in every later one. Never regenerate a fixture.
import { readFileSync } from 'node:fs';
import { HOUR } from '../../src/core/duration.ts';
import { Shown } from '../support/shown.ts';
import { APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

test('format 1: an open card, an unanswered write, a waiting restore, a freeze and the audit', async ({
  empty: stage,
}) => {
  const { savedAt, redis, slack } = JSON.parse(
    readFileSync(new URL('../fixtures/format-1.json', import.meta.url), 'utf8'),
  );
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
