// Interceptors for the sandbox's traffic.
import { AwsError } from '../../src/sandbox/aws/behaviour.ts';
import { failure } from '../../src/sandbox/aws/wire.ts';
import { json } from '../../src/sandbox/loopback.ts';

export const awsError = (name, message, status) => (_, call) => failure(call, new AwsError(name, message, status));
export const slackError = (error) => () => json({ ok: false, error });
export const httpError = (status, headers) => () => json({ ok: false }, status, headers);

export const loseRequest = () => undefined;
export const loseReply = (proceed) => void proceed();

/** Holds a call, before it takes effect or after, until `release`. */
export function hold(traffic, action, { after = false } = {}) {
  const gate = {};
  const released = new Promise((resolve) => Object.assign(gate, { release: resolve }));
  gate.reached = new Promise((reach) => {
    traffic.intercept(action, async (proceed) => {
      const reply = after && proceed();
      reach();
      await released;
      return reply || proceed();
    });
  });
  return gate;
}
