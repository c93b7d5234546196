// Takes what is due from the store, on every replica. The leases decide who gets to do it.
import { MINUTE } from '../core/duration.ts';
import type { Lane } from '../core/request/request.ts';
import { advance } from './advance.ts';
import { indexes, records } from './keys.ts';
import { type Context, StoreUnavailable } from './ports.ts';
import { publish } from './publish.ts';

export const STEPS: Record<Lane, (context: Context, id: string) => Promise<void>> = { work: advance, slack: publish };

const POLL_MS = 500;
const SLOTS = 32;

function runLane(context: Context, lane: Lane) {
  const { store, clock, observer } = context;
  const running = new Map<string, Promise<void>>();
  /** Requests that this replica cannot handle rest here, lest they fill the head of the queue. Others may still take them. */
  const resting = new Map<string, number>();
  let isPolling = false;
  let isWanted = false;
  let isStopped = false;

  async function run(id: string) {
    try {
      if (await store.read(records.request(id))) await STEPS[lane](context, id);
      else await store.commit({ remove: [{ index: indexes.due(lane), member: id }] });
      running.delete(id);
      void poll();
    } catch (error) {
      running.delete(id);
      if (!(error instanceof StoreUnavailable)) resting.set(id, clock.now() + MINUTE);
      observer.fault(error, `doing due ${lane} for request ${id}`);
    }
  }

  async function poll() {
    isWanted = true;
    if (isPolling) return;
    isPolling = true;
    while (isWanted && !isStopped) {
      isWanted = false;
      for (const [id, until] of resting) if (until <= clock.now()) resting.delete(id);
      // While Redis is away, /readyz and the connection's own log line say so.
      const due = await store.upTo(indexes.due(lane), clock.now(), SLOTS + resting.size).catch(() => []);
      for (const { member: id } of due) {
        if (!isStopped && running.size < SLOTS && !running.has(id) && !resting.has(id)) running.set(id, run(id));
      }
    }
    isPolling = false;
  }

  const timer = setInterval(poll, POLL_MS);
  return {
    poll,
    async stop() {
      isStopped = true;
      clearInterval(timer);
      await Promise.all(running.values());
    },
  };
}

export function startWorker(context: Context) {
  const lanes = [runLane(context, 'work'), runLane(context, 'slack')];
  return {
    wake() {
      for (const lane of lanes) void lane.poll();
    },
    stop: () => Promise.all(lanes.map((lane) => lane.stop())),
  };
}
