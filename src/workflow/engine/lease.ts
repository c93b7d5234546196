// A lease says which process is working on a record, and lets another take over when that one has died.
import { SECOND } from '../../core/duration.ts';
import type { Context } from '../ports.ts';

export const LEASE = 15 * SECOND;
const RENEW_EVERY = 5 * SECOND;

/** Runs `work`, and calls `renew` now and then until it is done, so that a slow step still counts. */
export async function renewing<T>(
  { clock, observer }: Context,
  renew: () => Promise<unknown>,
  work: Promise<T>,
): Promise<T> {
  const done = work.then(
    () => true,
    () => true,
  );
  while (!(await Promise.race([done, clock.sleep(RENEW_EVERY)])))
    await renew().catch((error) => observer.fault(error, 'renewing a lease'));
  return work;
}
