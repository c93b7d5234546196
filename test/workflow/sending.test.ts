import { MINUTE } from '../../src/core/duration.ts';
import { awsError, hold, httpError, loseReply, loseRequest, slackError } from '../support/faults.ts';
import { APPROVER, CHANNEL, MEMBER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

const [EKS_WRITE, ASG_WRITE] = ['UpdateNodegroupConfig', 'UpdateAutoScalingGroup'];

async function approved(stage, text) {
  const card = await stage.card(text);
  await card.click(APPROVER, card.buttons[0]);
  return card;
}

test("a refusal is relayed in AWS's words, and frees the lock", async ({ stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '1/2/4');
  stage.aws.traffic.intercept(EKS_WRITE, awsError('AccessDeniedException', 'not authorized to update', 403));
  const card = await approved(stage, 'scale prod/web max=5');
  expect(await card.threadSays('not authorized to update')).toContain('@oncall');
  expect(await card.says('Failed')).not.toContain('Applied');
  await stage.apply('scale prod/web max=6');
  expect(web.sizes).toBe('1/2/6');
});

test('accepted is not applied: an update that fails later is reported as failed', async ({ stage }) => {
  stage.cloud.behaviour.updateMs = 5 * MINUTE;
  const web = stage.cloud.managedGroup('prod/web', '1/2/4');
  web.nextUpdateError = 'Instances failed to join';
  const card = await approved(stage, 'scale prod/web max=5');
  expect(await card.says('AWS accepted')).not.toMatch(/applied/i);
  await stage.skip(6 * MINUTE);
  await card.says(/Failed.*Instances failed to join/);
  expect(web.sizes).toBe('1/2/4');
});

test('an update that never ends is unknown after an hour', async ({ stage }) => {
  stage.cloud.behaviour.updateMs = 500 * MINUTE;
  stage.cloud.managedGroup('prod/web', '1/2/4');
  const card = await approved(stage, 'scale prod/web max=5');
  await card.says('AWS accepted');
  await stage.skip(61 * MINUTE);
  await card.says('Unknown outcome');
});

test.for([
  ['TooManyRequestsException', 'Too many', 429],
  ['InvalidRequestException', 'Request limit exceeded.', 400],
])('after %s the change is planned again and sent', async (error, { stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '1/2/4');
  stage.aws.traffic.intercept(EKS_WRITE, (...args) => {
    web.autoscaleTo(4);
    return awsError(...error)(...args);
  });
  await stage.apply('scale prod/web max=5');
  expect(web.sizes).toBe('1/4/5');
  expect(new Set(stage.calls(EKS_WRITE).map(({ input }) => input.clientRequestToken)).size).toBe(2);
});

test('nothing is sent more than 10 minutes after the approval', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const endFault = stage.aws.traffic.intercept(ASG_WRITE, awsError('Throttling', 'Rate exceeded'), Infinity);
  const card = await approved(stage, 'scale prod/web max=5');
  await card.says('waiting to try again');
  await stage.skip(11 * MINUTE);
  endFault();
  await card.says(/Failed.*10 minutes/);
  expect(web.writes).toEqual([]);
});

test('a lost reply is settled by reading back, with no second write', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  stage.aws.traffic.intercept(ASG_WRITE, loseReply);
  await stage.apply('scale prod/web max=5');
  expect(web.sizes).toBe('1/2/5');
  expect(stage.calls(ASG_WRITE)).toHaveLength(1);
});

test.for([
  ['a cut connection', loseRequest],
  ['a 500', awsError('ServerException', 'Oops', 500)],
])('after %s the same body is resent with the same token, two minutes on', async ([, fault], { stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '1/2/4');
  stage.aws.traffic.intercept(EKS_WRITE, fault);
  const card = await approved(stage, 'scale prod/web max=5');
  await card.says('unknown for now');
  await stage.skip(MINUTE);
  expect(stage.calls(EKS_WRITE)).toHaveLength(1);

  await stage.skip(2 * MINUTE);
  await card.says('Applied');
  const [first, second] = stage.calls(EKS_WRITE);
  expect(second.input).toEqual(first.input);
  expect(web.sizes).toBe('1/2/5');
});

test('an unanswered write of desired alone is never resent', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/9');
  stage.aws.traffic.intercept(ASG_WRITE, loseRequest);
  const card = await approved(stage, 'scale prod/web desired=4');
  await card.says('unknown for now');
  await stage.skip(3 * MINUTE);
  await card.threadSays('unknown outcome');
  expect(await card.says('Unknown outcome')).not.toContain('Failed');
  expect(stage.calls(ASG_WRITE)).toHaveLength(1);
  expect(web.sizes).toBe('1/2/9');
});

test('a read that lags behind the write does not make it a failure', async ({ stage }) => {
  stage.cloud.behaviour.readLagMs = 1500;
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.apply('scale prod/web max=5');
  expect(card.text).toMatch(/max +4 +→ +5\n✅ Applied/);
});

test('the intent is in the store before AWS hears of it', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const write = hold(stage.aws.traffic, ASG_WRITE);
  await approved(stage, 'scale prod/web max=5');
  await write.reached;
  expect((await stage.audit()).at(-1)).toMatchObject({ event: 'write_intended', sent: { max: 5 } });
  write.release();
});

test.for([
  ['429', httpError(429, { 'retry-after': '1' })],
  ['500', httpError(500)],
  ['an error', slackError('internal_error')],
])('Slack answering %s holds up no write, and the card catches up', async ([, fault], { stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const endFault = stage.slack.traffic.intercept('chat.update', fault, Infinity);
  const card = await approved(stage, 'scale prod/web max=5');
  await until('the change', async () => (await stage.audit()).some(({ event }) => event === 'settled'));
  expect(card.buttons).toContain('approve');
  endFault();
  await card.says('Applied');
  expect(web.writes).toHaveLength(1);
});

test('a card is posted again after a 429, and never after a 500', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  stage.slack.traffic.intercept('chat.postMessage', httpError(429, { 'retry-after': '1' }));
  expect(await stage.privately('scale prod/web max=5')).toContain('Your card follows within 2 minutes');
  await until('the card', () => stage.workspace.messages.some(({ only }) => !only));
  stage.slack.traffic.intercept('chat.postMessage', httpError(500));
  expect(await stage.privately('scale prod/web max=6')).toContain('cancelled');
  expect(stage.calls('chat.postMessage')).toHaveLength(3);
});

test('previews are bounded in parallelism, and never starve an approved write', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.card('scale prod/web max=5');
  const stuck = [];
  const endFault = stage.aws.traffic.intercept(
    'ListNodegroups',
    (proceed) => new Promise((go) => stuck.push(() => go(proceed()))),
    Infinity,
  );
  await Promise.all(Array.from({ length: 40 }, () => stage.hands.type(MEMBER, CHANNEL, 'status prod')));
  await until('the previews to pile up', () => stuck.length >= 16);
  await card.click(APPROVER, 'approve');
  await card.says('Applied');
  expect(web.sizes).toBe('1/2/5');
  expect(stuck).toHaveLength(16);
  endFault();
  for (const go of stuck) go();
});

test('a write that landed is applied, however long it takes until someone can read it back', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  stage.aws.traffic.intercept(ASG_WRITE, (proceed) => {
    stage.jump(61 * MINUTE);
    return loseReply(proceed);
  });
  await (await approved(stage, 'scale prod/web max=5')).says('Applied');
});
