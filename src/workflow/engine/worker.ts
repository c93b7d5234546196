// Runs due work from the store, on every replica. Leases decide which replica does each piece.
import { MINUTE, SECOND } from '../../core/duration.ts';
import { type Context, StoreUnavailable } from '../ports.ts';
import type { Reconciler, SlowWork } from './reconciler.ts';

const POLL_MS = 500;
/** Only claims count towards this limit. They are quick, so steps that wait on a hanging region do not block others. */
const CLAIMS_AT_ONCE = 32;

/** Claims one due entry. One whose record is gone is removed. */
export async function claimDue(
  context: Context,
  { index, key, claim }: Reconciler,
  id: string,
): Promise<SlowWork | undefined> {
  if (await context.store.read(key(id))) return claim(context, id);
  await context.store.commit({ remove: [{ index, member: id }] });
  return undefined;
}

function runReconciler(context: Context, reconciler: Reconciler) {
  const { store, clock, observer } = context;
  const { mostAtOnce = Number.POSITIVE_INFINITY } = reconciler;
  const claiming = new Set<string>();
  const running = new Set<Promise<void>>();
  /**
   * Ids that just failed on this replica, and when to retry them. Skipping them keeps the head of the queue free. Other
   * replicas may still take them.
   */
  const failedLately = new Map<string, number>();
  let isPolling = false;
  let isWanted = false;
  let isStopped = false;
  let isBehind = false;
  let alarm: NodeJS.Timeout | undefined;

  async function run(id: string) {
    try {
      const work = await claimDue(context, reconciler, id).finally(() => claiming.delete(id));
      if (isBehind) void poll();
      await work?.();
    } catch (error) {
      failedLately.set(id, clock.now() + (error instanceof StoreUnavailable ? SECOND : MINUTE));
      observer.fault(error, `doing what is in ${reconciler.index} for ${id}`);
    }
  }

  function begin(id: string) {
    claiming.add(id);
    const step = run(id).then(() => {
      running.delete(step);
      if (isBehind) void poll();
    });
    running.add(step);
  }

  async function poll() {
    isWanted = true;
    if (isPolling) return;
    isPolling = true;
    while (isWanted && !isStopped) {
      isWanted = false;
      for (const [id, until] of failedLately) if (until <= clock.now()) failedLately.delete(id);
      const limit = CLAIMS_AT_ONCE + failedLately.size;
      // Ignore a Redis failure here: /readyz and the connection's own log line report it.
      const soon = await store.upTo(reconciler.index, clock.now() + POLL_MS, limit).catch(() => []);
      const due = soon.filter(({ score }) => score <= clock.now());
      isBehind = due.length === limit;
      for (const { member: id } of due.filter(({ member }) => !failedLately.has(member))) {
        if (isStopped || claiming.has(id) || claiming.size >= CLAIMS_AT_ONCE || running.size >= mostAtOnce)
          isBehind = true;
        else begin(id);
      }
      clearTimeout(alarm);
      const next = soon[due.length];
      if (next) alarm = setTimeout(poll, next.score - clock.now() + 1);
    }
    isPolling = false;
  }

  const timer = setInterval(poll, POLL_MS);
  return {
    poll,
    async stop() {
      isStopped = true;
      clearInterval(timer);
      await Promise.all(running);
    },
  };
}

export function startWorker(context: Context, reconcilers: Reconciler[]) {
  const loops = reconcilers.map((reconciler) => runReconciler(context, reconciler));
  return {
    wake() {
      for (const loop of loops) void loop.poll();
    },
    /** Stops claiming work, and resolves when the running steps have finished. */
    stop: () => Promise.all(loops.map((loop) => loop.stop())),
  };
}
