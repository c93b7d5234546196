// The real SDK against a server on loopback that answers as told.
import { expect, onTestFinished, test } from 'vitest';
import { awsAccess } from '../../src/aws/access.ts';
import { sendTermination } from '../../src/aws/terminate.ts';
import { serveOnLoopback } from '../../src/sandbox/loopback.ts';

const error = (status, code) => ({
  status,
  body: `<ErrorResponse><Error><Code>${code}</Code><Message>No</Message></Error></ErrorResponse>`,
});
const ACTION = 'TerminateInstanceInAutoScalingGroup';
const ACCEPTED = { status: 200, body: `<${ACTION}Response><${ACTION}Result/></${ACTION}Response>` };

async function terminate(reply, withinMs = 10_000) {
  const received = [];
  const server = await serveOnLoopback(async ({ body }) => {
    received.push(Object.fromEntries(new URLSearchParams(body)));
    return reply;
  });
  onTestFinished(server.stop);
  const override = { endpoint: server.url, credentials: { accessKeyId: 'dummy', secretAccessKey: 'dummy' } };
  const { clients } = awsAccess({ override }).at({ region: 'eu-west-1' });
  const { kind } = await sendTermination(clients, { instance: 'i-1', deadline: Date.now() + withinMs }, {});
  return { kind, received };
}

test.each([
  ['success', 'accepted', ACCEPTED],
  ['Throttling', 'deferred', error(400, 'Throttling')],
  ['ScalingActivityInProgress', 'deferred', error(400, 'ScalingActivityInProgress')],
  ['ResourceContention', 'deferred', error(500, 'ResourceContention')],
  ['ValidationError', 'refused', error(400, 'ValidationError')],
  ['AccessDenied', 'refused', error(403, 'AccessDenied')],
  ['InternalFailure', 'unanswered', error(500, 'InternalFailure')],
  ["a proxy's 429", 'unanswered', { status: 429, body: '' }],
  ['a cut connection', 'unanswered', undefined],
])('%s counts as %s, after one call', async (_, kind, reply) => {
  expect(await terminate(reply)).toMatchObject({
    kind,
    received: [{ Action: ACTION, InstanceId: 'i-1', ShouldDecrementDesiredCapacity: 'true' }],
  });
});

test('nothing is sent after the deadline', async () => {
  expect(await terminate(ACCEPTED, -1)).toEqual({ kind: 'deferred', received: [] });
});
