// Makes the preflight calls of one role in one region. They have queues of their own, so no other read waits behind them.
import pLimit, { type LimitFunction } from 'p-limit';
import pRetry from 'p-retry';
import { HOUR, SECOND } from '../../core/duration.ts';
import { remembered } from '../../core/remembered.ts';
import { type AccountAndRegion, within } from '../access.ts';
import { classify } from '../errors.ts';
import { type PreflightAction, preflightActionsIn } from './actions.ts';
import { type CallContext, preflightClients } from './clients.ts';

/** It covers the wait in the queue and all attempts. */
const TIMEOUT = 4 * SECOND;
const CONCURRENCY_PER_ACTION = 8;
const PAUSE_AFTER_DENIAL = HOUR;

export const isDenial = (error: unknown) =>
  /^(AccessDenied(Exception)?|UnauthorizedOperation)$/.test(classify(error).code);

export function preflightCaller(access: AccountAndRegion, now: () => number) {
  const { region, credentials } = access.clients.settings;
  const clients = preflightClients(access);
  const queues = new Map<PreflightAction, LimitFunction>();
  const deniedAt = new Map<PreflightAction, number>();

  const mayCall = (action: PreflightAction) =>
    preflightActionsIn(region).includes(action) &&
    now() >= (deniedAt.get(action) ?? Number.NEGATIVE_INFINITY) + PAUSE_AFTER_DENIAL;

  async function attempt<T>(
    action: PreflightAction,
    send: (call: CallContext) => Promise<T>,
    abortSignal: AbortSignal,
  ) {
    abortSignal.throwIfAborted();
    if (!mayCall(action)) throw new Error(`${action} was denied a short time ago.`);
    try {
      return await send({ ...clients, options: { abortSignal } });
    } catch (error) {
      if (isDenial(error)) deniedAt.set(action, now());
      throw error;
    }
  }

  /** Throws if the call fails. Only a throttled call is tried again. */
  const call = <T>(action: PreflightAction, send: (call: CallContext) => Promise<T>): Promise<T> =>
    within(TIMEOUT, async (signal) => {
      // The credentials come first, so that a refused AssumeRole is not taken for a denial of the action.
      await credentials();
      const queue = remembered(queues, action, () => pLimit(CONCURRENCY_PER_ACTION));
      return pRetry(() => queue(() => attempt(action, send, signal)), {
        retries: 2,
        minTimeout: 400,
        randomize: true,
        shouldRetry: ({ error }) => classify(error).kind === 'throttled',
      });
    });

  const hasCredentials = () => within(TIMEOUT, () => credentials()).then(Boolean, () => false);

  return { mayCall, call, hasCredentials };
}
export type PreflightCaller = ReturnType<typeof preflightCaller>;
