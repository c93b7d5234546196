// From the card of a change with a start time, to that start.
import { DAY, HOUR, MINUTE, SECOND } from '../../src/core/duration.ts';
import { transcribe } from '../../src/sandbox/slack/transcript.ts';
import { APPROVER, CHANNEL, MEMBER, ONCALL, RESPONDER, SECOND_APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { approved, skipTo, timeIn, typed } from './times.ts';

test('a scheduled change is shown while it waits, holds no lock, survives a restart, then starts and ends', async ({
  stage,
}) => {
  const web = stage.cloud.managedGroup('prod/web', '1/2/4');
  const [at, end] = [timeIn(stage, DAY), timeIn(stage, DAY + 6 * HOUR)];
  const card = await approved(stage, `scale prod/web max=40 at=${at} until=${end} reason=sale`);
  expect(card.buttons).toEqual(['reject', 'cancel']);
  for (const target of ['', 'prod', 'prod/web'])
    expect(await stage.privately(`status ${target}`)).toContain('prod/web goes to max=40');
  await stage.hands.openHome(APPROVER);
  const home = await until('the App Home', () => stage.workspace.homes.get(APPROVER));
  expect(transcribe(home, stage.workspace.names)).toMatch(/waiting for their start.*prod\/web/s);

  const other = await stage.card('scale prod/web desired=3');
  expect(other.text).toContain('max=40');
  await other.click(APPROVER, 'approve');
  await other.says('Applied');
  await stage.start();

  await skipTo(stage, at, -16 * MINUTE);
  expect(card.thread).toBe('');
  await skipTo(stage, at, -14 * MINUTE);
  await card.threadSays('This starts');
  await skipTo(stage, at, -30 * SECOND);
  expect(web.sizes).toBe('1/3/4');
  await skipTo(stage, at);
  await card.says('Applied');
  expect(web.sizes).toBe('1/3/40');
  expect(card.thread.match(/This starts/g)).toHaveLength(1);
  await skipTo(stage, end);
  await card.threadSays('max=4 restored');
  expect(web.sizes).toBe('1/3/4');
});

test("a time is read in the requester's zone, and a relative size is fixed at preview", async ({ stage }) => {
  stage.workspace.people.get(ONCALL).zone = 'Asia/Tokyo';
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await approved(stage, 'scale prod/web max=+6 at=Tomorrow 6:30pm for=2h');
  expect(card.text).toContain('Asia/Tokyo');
  const [{ startsAt }] = await stage.eventsOf('scheduled');
  expect(startsAt).toContain('T09:30');
  web.edit({ max: 6 });
  await skipTo(stage, startsAt);
  await card.says('Applied');
  expect(web.sizes).toBe('1/2/10');
  await skipTo(stage, startsAt, 2 * HOUR + MINUTE);
  await card.threadSays('max=6 restored');
});

test('approvers are reminded an hour before, and an approval after the start starts it', async ({ empty: stage }) => {
  await stage.start({ policy: { emergency: { responders: [RESPONDER], maxIncrease: 10 } } });
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const at = timeIn(stage, 5 * HOUR);
  const card = await stage.card(`scale prod/web max=6 at=${at} reason=sale`);
  expect(card.buttons).not.toContain('emergency');
  await skipTo(stage, at, -61 * MINUTE);
  expect(card.thread).toBe('');
  await skipTo(stage, at, -59 * MINUTE);
  await card.threadSays(/@sre.*still waiting/s);
  await skipTo(stage, at, 5 * MINUTE);
  expect([card.replies.length, web.writes]).toEqual([1, []]);
  await card.click(APPROVER, 'approve');
  await card.says('Applied');
  expect(web.sizes).toBe('1/2/6');
});

test('a card expires after its start, or at its end if that is sooner', async ({ empty: stage }) => {
  await stage.start({ policy: { expiresAfter: '30m' } });
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const [at, end] = [timeIn(stage, 2 * HOUR), timeIn(stage, 2 * HOUR + 10 * MINUTE)];
  const open = await stage.card(`scale prod/web max=6 at=${at}`);
  const brief = await stage.card(`scale prod/web max=7 at=${at} until=${end}`);
  await skipTo(stage, end);
  await brief.says('expired');
  await skipTo(stage, at, 29 * MINUTE);
  expect(open.buttons).toContain('approve');
  await skipTo(stage, at, 30 * MINUTE);
  await open.says('expired');
});

test.for([
  ['cancel', ONCALL, 'cancelled'],
  ['reject', SECOND_APPROVER, 'rejected'],
])('%s ends an approved scheduled change, unless a bystander clicks it', async ([action, user, word], { stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  // An open card reminds its approvers an hour before its start, which would be another reply.
  const at = timeIn(stage, 2 * HOUR);
  const card = await approved(stage, `scale prod/web max=6 at=${at}`);
  expect((await card.answerTo(MEMBER, action)).message.only).toBe(MEMBER);
  expect(card.buttons).toContain(action);
  await card.click(user, action);
  await card.threadSays(word);
  expect(await stage.privately('status prod/web')).not.toContain('goes to');
  await skipTo(stage, at, MINUTE);
  expect([web.writes, card.buttons, card.replies.length]).toEqual([[], [], 1]);
});

test('implausible start and end times are refused', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  for (const [times, cause] of [
    [`at=${timeIn(stage, 31 * DAY)}`, /30 days/],
    [`at=${timeIn(stage, -HOUR)}`, /past|passed/],
    [`until=${timeIn(stage, 15 * DAY)}`, /14/],
    [`at=${timeIn(stage, 2 * HOUR)} until=${timeIn(stage, HOUR)}`, /start/],
    ['for=2h until=18:00', /for=.*until=|until=.*for=/],
    ['at=soonish', /06:00/],
    ['reason=sale at=06:00', /reason/],
  ])
    expect(await stage.privately(`scale prod/web max=6 ${times}`)).toMatch(cause);
});

test("the form's pickers give a start and an end", async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const [at, end] = [timeIn(stage, HOUR), timeIn(stage, 3 * HOUR)];
  await stage.hands.type(ONCALL, CHANNEL, '');
  await until('the groups', () => JSON.stringify(stage.workspace.modals.get(ONCALL) ?? '').includes('groups:prod'));
  const submit = (from, to) =>
    stage.hands.submit(ONCALL, {
      'groups:prod': ['web'],
      max: '9',
      at: String(Date.parse(from) / SECOND),
      until: String(Date.parse(to) / SECOND),
    });
  expect(Object.keys(await submit(timeIn(stage, -HOUR), end))).toEqual(['at']);
  expect(Object.keys(await submit(end, at))).toEqual(['until']);

  const card = await stage.next(() => submit(at, end));
  await card.click(APPROVER, 'approve');
  await card.says('Approved by');
  await skipTo(stage, at, -MINUTE);
  expect(web.writes).toEqual([]);
  await skipTo(stage, at);
  expect(web.sizes).toBe('1/2/9');
  await skipTo(stage, end);
  await card.threadSays('max=4 restored');
});

test('until= alone ends at its time, however late the approval', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const end = timeIn(stage, HOUR);
  const card = await stage.card(`scale prod/web max=9 until=${end}`);
  await stage.skip(10 * MINUTE);
  await card.click(APPROVER, 'approve');
  await card.says('Applied');
  await skipTo(stage, end, -MINUTE);
  expect(web.sizes).toBe('1/2/9');
  await skipTo(stage, end);
  await card.threadSays('max=4 restored');
});

test('a freeze ends at until=, and lets a change be planned for after it', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const end = timeIn(stage, 2 * HOUR);
  expect(await typed(stage, `freeze prod until=${end} reason=migration`, APPROVER)).toContain('frozen');
  expect(await stage.privately(`scale prod/web max=5 at=${timeIn(stage, HOUR)}`)).toContain('migration');
  await stage.card(`scale prod/web max=5 at=${timeIn(stage, 3 * HOUR)}`);
  await skipTo(stage, end, -MINUTE);
  expect(await stage.privately('scale prod/web max=6')).toContain('migration');
  await skipTo(stage, end);
  await stage.apply('scale prod/web max=6');
});
