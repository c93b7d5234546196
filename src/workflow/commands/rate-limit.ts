import { MINUTE } from '../../core/duration.ts';
import { type Refused, refuse, say } from '../../core/phrase.ts';
import type { Context } from '../ports.ts';

const MOST_PER_MINUTE = 600;

/** Counted in the store, so that the limit is the same however many replicas share the load. */
export async function rateLimitRefusal({ store, clock }: Context, user: string): Promise<Refused | undefined> {
  // Without Redis nothing can be written anyway, and help and status should still answer.
  const count = await store.tally(user, clock.now(), MINUTE).catch(() => 0);
  if (count <= MOST_PER_MINUTE) return undefined;
  return refuse(
    'slow-down',
    say`Please slow down: that is more than ${MOST_PER_MINUTE} commands within a minute. Try again shortly.`,
  );
}
