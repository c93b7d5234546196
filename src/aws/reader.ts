// The limits on reading from AWS: how many calls at once, and for how long.
import pLimit from 'p-limit';
import pRetry from 'p-retry';
import { SECOND } from '../core/duration.ts';
import { classify } from './errors.ts';

const CALLS_AT_ONCE = 16;
/** The largest request's reads make one wave, or a slow AWS would leave no time to send on the first of them. */
export const REQUEST_AT_ONCE = 32;
export const READ_TIMEOUT = 8 * SECOND;
const RETRIES = { retries: 3, minTimeout: 200, randomize: true };

type Work<T> = (abortSignal: AbortSignal) => Promise<T>;
type Patience = { timeout: number; retries: number };
export type ReadQueue = <T>(work: Work<T>, patience?: Patience) => Promise<T>;
type OnError = ((code: string) => void) | undefined;

const USUAL: Patience = { timeout: READ_TIMEOUT, retries: RETRIES.retries };

/** `work`, given up on when `signal` aborts, whether or not it listens. */
function until<T>(signal: AbortSignal, work: Work<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const giveUp = () => reject(signal.reason);
    signal.addEventListener('abort', giveUp);
    work(signal)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', giveUp));
  });
}

/** Also covers what the SDK does before the request, such as fetching credentials, which no signal reaches. */
export async function within<T>(ms: number, work: Work<T>): Promise<T> {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), ms);
  if (ms <= 0) controller.abort();
  try {
    return await until(controller.signal, work);
  } finally {
    clearTimeout(timer);
  }
}

const isTimeout = (error: unknown) => classify(error).code === 'Timeout';

const retried = <T>(attempt: () => Promise<T>, retries: number, onError: OnError) =>
  pRetry(attempt, {
    ...RETRIES,
    retries,
    onFailedAttempt: ({ error }) => onError?.(classify(error).code),
    shouldRetry: ({ error }) => classify(error).kind !== 'refused' && !isTimeout(error),
  });

/** A read's time-out covers its wait in the queue and all its tries. */
export function promptQueue(onError: OnError): ReadQueue {
  const limit = pLimit(REQUEST_AT_ONCE);
  return (work, { timeout, retries } = USUAL) =>
    within(timeout, (signal) => retried(() => limit(() => until(signal, work)), retries, onError));
}

/** A read may queue for as long as those ahead of it are being answered, so that a burst is served in full. */
export function patientQueue(onError: OnError): ReadQueue {
  const limit = pLimit(CALLS_AT_ONCE);
  let answeredAt = 0;
  let timeouts: number[] = [];

  // One lost call is no reason to fail a queue. Half the lane is, even if another of the region's services answers.
  function isHanging() {
    timeouts = timeouts.filter((at) => at > performance.now() - READ_TIMEOUT);
    return timeouts.length >= CALLS_AT_ONCE / 2;
  }

  async function attempt<T>(work: Work<T>, timeout: number, queuedAt: number) {
    const left = (isHanging() ? queuedAt : Math.max(queuedAt, answeredAt)) + timeout - performance.now();
    try {
      const answer = await within(left, work);
      answeredAt = performance.now();
      return answer;
    } catch (error) {
      if (!isTimeout(error)) answeredAt = performance.now();
      else if (left > READ_TIMEOUT / 2) timeouts.push(performance.now());
      throw error;
    }
  }

  return (work, { timeout, retries } = USUAL) =>
    retried(() => limit(attempt, work, timeout, performance.now()) as ReturnType<typeof work>, retries, onError);
}
