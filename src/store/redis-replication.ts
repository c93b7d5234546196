// Follows whether Redis has a replica that acknowledges writes, and holds callers until that replica has caught up.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import { MINUTE, SECOND } from '../core/duration.ts';
import { type Checkpoint, StoreUnavailable } from '../workflow/ports.ts';
import type { RedisClient } from './redis-connection.ts';
import { isReplyError, primaryOf, replicationOf, type WaitAnswer, waitConnection } from './redis-primary.ts';

/** A failover takes less than this. It counts once, from when the replica fell silent. */
const LONGEST_HOLD = 45 * SECOND;
/** Each process checks by itself, so all of them begin those 45 s at about the same time. */
const CHECK_EVERY = 2 * SECOND;
const RETRY_AFTER = SECOND / 10;
const RETRY_REFUSED_AFTER = MINUTE;

/** `silent`: callers are held. `lost`: the replica has been silent for 45 s, and nobody is held any more. */
export type ReplicaState = 'none' | 'refused' | 'acknowledging' | 'silent' | 'lost';

type Socket = Redis['stream'];
type Waiter = {
  socket?: Socket;
  wasHeld: boolean;
  resolve(result: { wasHeld: boolean }): void;
  reject(error: Error): void;
};

export type Replication = { checkpoint(): Checkpoint | undefined; state(): ReplicaState; stop(): void };

export function followReplication(
  redis: RedisClient,
  prefix: string,
  onChange: (state: ReplicaState, before: ReplicaState) => void,
  longestHoldMs = LONGEST_HOLD,
): Replication {
  let state: ReplicaState = 'none';
  /** When the first WAIT that led to this state was sent. */
  let since = 0;
  /** The connection that `state` was last checked on. A reconnection has a new socket. */
  let known: { socket: Socket; runId?: string; waits: ReturnType<typeof waitConnection> } | undefined;
  let waiters: Waiter[] = [];
  let isChecking = false;
  let isStopped = false;

  function openSocket(): Socket | undefined {
    const primary = primaryOf(redis, prefix);
    return primary?.status === 'ready' && primary.stream.writable ? primary.stream : undefined;
  }
  const isHolding = () => state === 'acknowledging' || state === 'silent';
  const unanswered = () =>
    new StoreUnavailable('Redis: the connection or the primary changed before a replica had the commit');

  function become(next: ReplicaState, at = performance.now()) {
    if (next === state) return;
    const before = state;
    [state, since] = [next, at];
    onChange(next, before);
  }

  /** Reads INFO, and returns whether there may be a replica to ask. */
  async function inspect(primary: Redis): Promise<boolean> {
    const isNew = !known || known.socket !== openSocket();
    const info = await primary.info(...(isNew ? [] : ['replication'])).catch((error) => {
      if (isReplyError(error)) return '';
      throw error;
    });
    const { runId, hasReplica } = replicationOf(info);
    if (isNew) {
      // A new primary has only its own replicas. After a reconnection to the same one, the 45 s run on.
      if (runId !== known?.runId) become('none');
      known?.waits.close();
      known = { socket: primary.stream, runId, waits: waitConnection(primary, prefix) };
    }
    if (state === 'none' && hasReplica) become('acknowledging');
    return state !== 'none' || hasReplica !== false;
  }

  function takeAnswer(answer: WaitAnswer, askedAt: number) {
    if (answer === 'acknowledged') become('acknowledging');
    else if (answer === 'refused') {
      become('refused');
      since = askedAt;
    } else if (answer === 'silent' && state === 'refused') become('none');
    else if (answer === 'silent' && state === 'acknowledging') become('silent', askedAt);
    else if (answer === 'silent' && state === 'silent' && performance.now() - since >= longestHoldMs) become('lost');
  }

  /** Returns the replica's answer, or undefined if there is no replica to ask. */
  async function checkOnce(): Promise<WaitAnswer | undefined> {
    const primary = primaryOf(redis, prefix);
    if (!primary) return 'unwritable';
    const isKnown = known && known.socket === openSocket();
    if ((!isKnown || state === 'none') && !(await inspect(primary))) return undefined;
    const askedAt = performance.now();
    if (!known || (state === 'refused' && askedAt - since < RETRY_REFUSED_AFTER)) return undefined;
    const answer = await known.waits.ask();
    if (known.socket !== openSocket()) return 'unwritable';
    takeAnswer(answer, askedAt);
    return answer;
  }

  /** One WAIT serves everyone who was waiting when it was sent. */
  async function check() {
    if (isChecking) return;
    isChecking = true;
    do {
      const served = waiters;
      waiters = [];
      const answer = isStopped ? 'unwritable' : await checkOnce().catch((): WaitAnswer => 'unwritable');
      const isStillHeld = answer === 'silent' && isHolding();
      // Those who came while this WAIT was under way have been held by it too.
      if (isStillHeld) waiters = waiters.map((waiter) => ({ ...waiter, wasHeld: true }));
      for (const waiter of served) {
        if (answer === 'unwritable' || waiter.socket !== openSocket()) waiter.reject(unanswered());
        else if (isStillHeld) waiters.push({ ...waiter, wasHeld: true });
        else waiter.resolve({ wasHeld: waiter.wasHeld || (answer === 'silent' && state === 'lost') });
      }
      if (isStillHeld) await sleep(RETRY_AFTER);
    } while (waiters.length);
    isChecking = false;
  }

  const timer = setInterval(check, CHECK_EVERY).unref();
  redis.on('ready', check);
  void check();

  return {
    checkpoint() {
      const socket = openSocket();
      if (socket && socket === known?.socket && !isHolding()) return undefined;
      return {
        isReplicaSilent: state === 'silent',
        isCurrent: () => socket === openSocket(),
        replicated: () =>
          new Promise((resolve, reject) => {
            if (socket !== openSocket()) return reject(unanswered());
            if (socket === known?.socket && !isHolding()) return resolve({ wasHeld: false });
            waiters.push({ socket, wasHeld: false, resolve, reject });
            void check();
          }),
      };
    },
    state: () => state,
    stop() {
      isStopped = true;
      clearInterval(timer);
      known?.waits.close();
    },
  };
}
