// The limits on reading from AWS: how many calls at once, and for how long.
import pLimit from 'p-limit';
import pRetry from 'p-retry';
import { SECOND } from '../core/duration.ts';
import { classify } from './errors.ts';

const PREVIEW_CONCURRENCY = 16;
/**
 * Enough to read all groups of the largest request at once. If those reads took two rounds on a slow AWS, the first
 * results would be too old to base a write on.
 */
export const REQUEST_CONCURRENCY = 32;
export const READ_TIMEOUT = 8 * SECOND;
const RETRIES = { retries: 3, minTimeout: 200, randomize: true };

type Work<T> = (abortSignal: AbortSignal) => Promise<T>;
type ReadLimits = { timeout: number; retries: number };
export type ReadQueue = <T>(work: Work<T>, patience?: ReadLimits) => Promise<T>;
type OnError = ((code: string) => void) | undefined;

const DEFAULT_LIMITS: ReadLimits = { timeout: READ_TIMEOUT, retries: RETRIES.retries };

/** Runs `work`, and rejects when `signal` aborts even if `work` ignores the signal. */
function untilAborted<T>(signal: AbortSignal, work: Work<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const giveUp = () => reject(signal.reason);
    signal.addEventListener('abort', giveUp);
    work(signal)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', giveUp));
  });
}

/**
 * Limits `work` to `ms`. The limit includes the SDK's steps before the request, such as fetching credentials, which an
 * abort signal does not stop.
 */
export async function within<T>(ms: number, work: Work<T>): Promise<T> {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), ms);
  if (ms <= 0) controller.abort();
  try {
    return await untilAborted(controller.signal, work);
  } finally {
    clearTimeout(timer);
  }
}

const isTimeout = (error: unknown) => classify(error).code === 'Timeout';

const withRetries = <T>(attempt: () => Promise<T>, retries: number, onError: OnError) =>
  pRetry(attempt, {
    ...RETRIES,
    retries,
    onFailedAttempt: ({ error }) => onError?.(classify(error).code),
    shouldRetry: ({ error }) => classify(error).kind !== 'refused' && !isTimeout(error),
  });

/** A queue in which a read's time-out covers both its wait in the queue and all its attempts. */
export function fixedTimeoutQueue(onError: OnError): ReadQueue {
  const limit = pLimit(REQUEST_CONCURRENCY);
  return (work, { timeout, retries } = DEFAULT_LIMITS) =>
    within(timeout, (signal) => withRetries(() => limit(() => untilAborted(signal, work)), retries, onError));
}

/** A queue in which a read's time-out restarts whenever another read is answered, so a burst is served in full. */
export function slidingTimeoutQueue(onError: OnError): ReadQueue {
  const limit = pLimit(PREVIEW_CONCURRENCY);
  let answeredAt = 0;
  let timeouts: number[] = [];

  // One lost call should not fail the queued reads. But when 8 of the 16 slots have recently timed out, answers stop
  // extending time-outs, since they may come from another service in the region.
  function isHanging() {
    timeouts = timeouts.filter((at) => at > performance.now() - READ_TIMEOUT);
    return timeouts.length >= PREVIEW_CONCURRENCY / 2;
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

  return (work, { timeout, retries } = DEFAULT_LIMITS) =>
    withRetries(() => limit(attempt, work, timeout, performance.now()) as ReturnType<typeof work>, retries, onError);
}
