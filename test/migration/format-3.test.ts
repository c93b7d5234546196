import { HOUR } from '../../src/core/duration.ts';
import { APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { FORMAT_3_CONFIG, leftByRelease03 } from './released.ts';

test('timers, a start, a card, a freeze, an alert, a drain and a sleep all come through', async ({ empty: stage }) => {
  const { groups, model, pool, setBudget, messageAbout, audit } = await leftByRelease03(stage);
  await stage.start(FORMAT_3_CONFIG);

  expect(await stage.privately('scale prod/frozen max=9')).toContain('release');
  await messageAbout('prod/pending').click(APPROVER, 'approve');
  setBudget({ maxUnavailable: 1 });
  groups.full.autoscaleTo(2);
  await messageAbout('prod/drained').laterSays('✅');
  await messageAbout('prod/pending').laterSays('Applied');
  await stage.skip(2.5 * HOUR);
  await messageAbout('prod/later').laterSays('Applied');
  await messageAbout('edge/full').laterSays('☑️');
  await stage.skip(9 * HOUR);
  await messageAbout('prod/general').laterSays('restored');
  await stage.passUntil(() => groups.asleep.sizes === '1/2/4');

  const { later, boosted, pending, drained } = groups;
  expect([later, boosted, pending, drained].map(({ sizes }) => sizes)).toEqual(['1/2/40', '1/2/4', '1/2/9', '1/2/4']);
  expect([pool.limits, model.killed]).toEqual([{ cpu: 10 }, []]);
  expect((await stage.audit()).slice(0, audit.length)).toEqual(audit);
});
