// The bot describes a group only from what it has read, and claims a change only if it wrote that change itself.
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { APPROVER, MEMBER, ONCALL, RESPONDER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

const policy = { emergency: { responders: [RESPONDER], maxIncrease: 5 } };
const groupsAt = ({ cloud }, sizes, ...names) => names.map((name) => cloud.selfManagedGroup(`prod/${name}`, sizes));

async function approved(card) {
  await card.click(APPROVER, card.buttons[0]);
  await card.says('Applied');
  return card;
}

test('the check mark waits until the nodes in service match desired, whoever moved desired', async ({ stage }) => {
  const launchError = 'VcpuLimitExceeded - You have requested more vCPU capacity than allowed';
  const gpu = stage.cloud.selfManagedGroup('prod/gpu', '0/1/4', { launchError });
  gpu.autoscaleTo(4);
  const stuck = stage.cloud.selfManagedGroup('prod/stuck', '0/3/4', { suspended: ['Terminate'] });

  const raise = await stage.card('scale prod/gpu max=12');
  expect(raise.text).toMatch(/is short since .*1 of 4 in service. This change will not help.*vCPU quota/s);
  expect(await stage.privately('status prod')).toMatch(/gpu {2}🔴 failing to launch, 3 short.*vCPU quota/s);
  expect((await stage.card('scale prod/gpu desired=0')).text).toContain('Removes 1 node and 3 empty slots');
  await approved(raise);
  const removal = await stage.apply('scale prod/stuck desired=1');
  expect(await raise.says('1 of 4 in service')).not.toContain('✅');
  expect(await removal.says('3 still in service, for a desired of 1')).not.toContain('✅');

  Object.assign(gpu.traits, { launchError: undefined });
  Object.assign(stuck.traits, { suspended: [] });
  for (const group of [gpu, stuck]) group.retryLaunches();
  await stage.skip(MINUTE);
  await raise.says('✅ Applied. 4 of 4');
  await removal.says('✅ Applied. 1 of 1');
});

test("the bot takes no credit for a colleague's restore, and does not blame its own later writes on someone else", async ({
  stage,
}) => {
  stage.cloud.behaviour.launchMs = 5 * HOUR;
  const [byHand] = groupsAt(stage, '1/2/5', 'hand', 'twice', 'timer');
  const first = await stage.apply('scale prod/twice min=4');
  await stage.apply('scale prod/twice min=5 max=9');
  const boost = await stage.apply('scale prod/hand max=9 for=1h');
  await stage.apply('scale prod/timer min=2 max=9 for=1h');
  byHand.edit({ max: 5 });
  await stage.skip(HOUR);

  await first.says("Since changed by @oncall's request");
  expect(first.thread).not.toMatch(/someone/i);
  expect(await boost.says('Someone or something else had already put max back to 5')).not.toContain('restored');
  expect(await stage.audit()).toContainEqual(
    expect.objectContaining({ event: 'restore_closed', group: 'hand', code: 'skipped' }),
  );
  expect(byHand.writes).toHaveLength(1);
  expect(await stage.privately('undo prod/timer')).toContain('already at 1/2/5');
  const undo = await first.answerTo(ONCALL, 'undo');
  expect(undo.text).toContain('A later request has changed prod/twice');
  expect(undo.text).not.toMatch(/someone else/i);
  expect(first.text).toContain('I never saw all of its nodes');
});

test('an open card keeps up with other cards, freezes and its own revision', async ({ stage }) => {
  const [web] = groupsAt(stage, '1/2/9', 'web');
  const other = await stage.type(MEMBER, 'scale prod/web max=12');
  const card = await stage.card('scale prod/web max=5');
  expect(card.text).toContain('@member has another open card');
  await other.click(MEMBER, 'cancel');
  await card.says(/^(?!.*another open card)/s);

  await stage.type(APPROVER, 'freeze prod/web reason=release');
  await card.says('🧊 prod/web is frozen');
  await stage.type(APPROVER, 'unfreeze prod/web');
  await card.says(/^(?!.*frozen)/s);

  const old = card.frozen;
  web.autoscaleTo(8);
  await card.click(APPROVER, 'approve');
  await card.says('revision 2');
  expect((await old.answerTo(APPROVER, 'approve')).text).toContain('The numbers have changed');
});

test('under a freeze, a card promises no restore time that has passed, and unfreeze lets the restore go ahead', async ({
  stage,
}) => {
  const [web] = groupsAt(stage, '1/2/5', 'web');
  const boost = await stage.apply('scale prod/web max=30 for=1h');
  const undo = await boost.answerTo(ONCALL, 'undo');
  await stage.type(APPROVER, 'freeze prod reason=release');
  expect((await undo.answerTo(APPROVER, 'approve')).text).toContain('frozen');
  await stage.skip(2 * HOUR);
  await stage.skip(2 * HOUR);
  expect(await boost.says('Goes back to max=5 as soon as I can')).not.toMatch(/Goes back to max=5 (?!as soon)/);
  expect(await stage.privately('status prod')).toMatch(/restored to max=5 as soon as I can.*frozen/);
  expect(web.sizes).toBe('1/2/30');

  await stage.type(APPROVER, 'unfreeze prod');
  expect(await boost.says('max=5 restored')).not.toContain('frozen');
  expect(await stage.privately('status prod')).not.toContain('frozen');
  expect(web.sizes).toBe('1/2/5');
});

test('undo brings back the timer: of a permanent change, of an extension, and after its end', async ({ stage }) => {
  const groups = groupsAt(stage, '1/2/5', 'lasting', 'extended', 'late');
  const sizes = () => groups.map((group) => group.sizes);
  await stage.apply('scale prod/* max=30 for=2h');

  const lasting = await stage.card('scale prod/lasting min=6');
  expect(lasting.text).toContain('Cancels the timer that would go back to max=5');
  await approved(lasting);
  groups[0].edit({ desired: 6 });
  const undo = await stage.card('undo prod/lasting');
  expect(undo.text).toContain('The earlier timer comes back too, so the group then returns to max=5');
  await approved(undo);
  groups[0].autoscaleTo(2);

  await stage.apply('scale prod/extended max=30 for=9h');
  await stage.apply('undo prod/extended');
  await stage.apply('scale prod/late max=40');
  groups[2].autoscaleTo(8);
  await stage.skip(115 * MINUTE);
  expect(sizes()).toEqual(['1/2/30', '1/2/30', '1/8/40']);
  await stage.skip(6 * MINUTE);
  expect(sizes()).toEqual(['1/2/5', '1/2/5', '1/8/40']);

  await stage.apply('undo prod/late');
  await stage.idle();
  expect(groups[2].sizes).toBe('1/8/8');
  groups[2].autoscaleTo(3);
  await stage.skip(3 * MINUTE);
  expect(groups[2].sizes).toBe('1/3/5');
  expect(await stage.privately('history prod/late')).toContain('an undo');
  expect(await stage.audit()).toContainEqual(expect.objectContaining({ event: 'requested', verb: 'undo' }));
});

test('Extend adds to the end, an undo takes that back, and after the end it asks for the whole change', async ({
  stage,
}) => {
  const [web] = groupsAt(stage, '1/2/5', 'web');
  const boost = await stage.apply('scale prod/web min=8 max=30 for=1h');
  const extension = await approved(await boost.answerTo(ONCALL, 'extend'));
  await extension.says('[Undo]');
  const undo = await approved(await extension.answerTo(ONCALL, 'undo'));
  await stage.skip(HOUR);
  await undo.says('min=1 restored');
  expect(web.sizes).toBe('1/8/30');

  const again = await undo.answerTo(ONCALL, 'extend');
  expect(again.text).toMatch(/min +1 +→ +8.*Then back to min=1 max=5/s);
  // The restore of max takes the lock for a moment at each try.
  await stage.idle();
  await approved(again);
  expect(web.sizes).toBe('8/8/30');
});

test('an emergency raise does not use up the allowance if nothing is sent, and cannot make a timed raise permanent', async ({
  empty: stage,
}) => {
  await stage.start({ policy });
  const [web] = groupsAt(stage, '1/2/5', 'web', 'boosted');
  const overtaken = await stage.card('scale prod/web max=10 reason=load');
  web.edit({ max: 10 });
  await overtaken.click(RESPONDER, 'emergency');
  await overtaken.says('nothing to write');
  const step = await stage.card('scale prod/web max=15 reason=load');
  await step.click(RESPONDER, 'emergency');
  await step.says('Applied');
  expect(web.sizes).toBe('1/2/15');

  await stage.apply('scale prod/boosted max=30 for=2h');
  const lasting = await stage.card('scale prod/boosted min=6 reason=load');
  expect(lasting.buttons).not.toContain('emergency');
  expect(lasting.text).toContain("cancels a timer, which counts as raising prod/boosted's max");
  expect((await stage.card('scale prod/boosted min=6 for=1h reason=load')).buttons).toContain('emergency');
});

test('nobody is asked for a reason in vain, or offered a button that cannot work', async ({ empty: stage }) => {
  await stage.start({ policy: { ...policy, protect: ['system'] } });
  groupsAt(stage, '1/2/5', 'web', 'system');
  expect((await stage.apply('scale prod/system max=6')).buttons).toEqual([]);
  const card = await stage.card('scale prod/web max=6');
  expect((await card.answerTo(MEMBER, 'emergency')).text).toContain('Only an emergency responder');
  await stage.type(APPROVER, 'freeze prod reason=release');
  expect((await card.answerTo(RESPONDER, 'emergency')).text).toMatch(/frozen.*emergency responder/s);
  expect(stage.workspace.modals.size).toBe(0);
  expect(await stage.privately('unfreeze prod reason=…', RESPONDER)).toMatch(/reason/);
  expect(await stage.privately('status prod')).toContain('is frozen');
});
