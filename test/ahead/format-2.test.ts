// What a release stored, and the cards that it posted, must work in every later one. Never regenerate a fixture.
import { readFileSync } from 'node:fs';
import { HOUR } from '../../src/core/duration.ts';
import { Shown } from '../support/shown.ts';
import { SECOND_APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { buildWorld, CONFIG } from './format-2-world.ts';

const { savedAt, redis, slack, cordons } = JSON.parse(
  readFileSync(new URL('../fixtures/format-2.json', import.meta.url), 'utf8'),
);
/** Release 0.1 polls these, and would spin on a record that it cannot read. */
const RELEASED_INDEXES = ['index:due:work', 'index:due:slack'];

test('format 2: a start time, an end time, several clusters and a drain under way', async ({ empty: stage }) => {
  await stage.connect();
  for (const [command, key, ...args] of redis) await stage.redis.call(command, stage.prefix + key, ...args);
  stage.workspace.messages.push(...slack);
  stage.jump(savedAt - stage.now());
  const { groups, model, setBudget } = await buildWorld(stage);
  groups.boosted.edit({ max: 30 });
  for (const { name, cordonedBy } of cordons) model.editNode(name, { isCordoned: true, cordonedBy });
  const named = cordons.map(({ name }) => groups.drained.machines.find(({ host }) => host === name).id);

  const cardFor = (name) =>
    new Shown(
      stage,
      slack.find(({ threadTs, blocks }) => !threadTs && JSON.stringify(blocks).includes(`Reason: ${name}`)),
    );
  const sizes = () => Object.values(groups).map(({ sizes }) => sizes);
  const requests = redis.filter(([, key]) => key.startsWith('request:')).map(([, key]) => key);
  async function expectLeftAlone() {
    expect(await stage.redis.exists(RELEASED_INDEXES.map((index) => stage.prefix + index))).toBe(0);
    const records = await Promise.all(requests.map((key) => stage.store.read(key)));
    expect(records.map(({ body }) => JSON.parse(body).format)).toEqual([2, 2, 2, 2]);
  }
  await expectLeftAlone();
  await stage.start(CONFIG);

  await cardFor('clusters').click(SECOND_APPROVER, 'approve');
  await cardFor('clusters').says('[Undo]');
  await expectLeftAlone();
  setBudget({ maxUnavailable: 1 });
  await cardFor('drain').says('✅');
  expect(sizes()).toEqual(['1/2/4', '1/2/30', '1/2/9', '1/2/9', '1/1/2']);
  expect(groups.drained.terminations.map(({ id }) => id).sort()).toEqual(named.sort());
  expect(model.killed).toEqual([]);

  await stage.skip(2.5 * HOUR);
  await cardFor('start').says('Applied');
  await expectLeftAlone();
  expect(groups.later.sizes).toBe('1/2/40');
  await stage.skip(4 * HOUR);
  for (const name of ['start', 'end']) await cardFor(name).threadSays('max=4 restored');
  await expectLeftAlone();
  expect(sizes()).toEqual(['1/2/4', '1/2/4', '1/2/9', '1/2/9', '1/1/2']);
});
