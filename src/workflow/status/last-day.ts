import { SECOND } from '../../core/duration.ts';
import type { DesiredHistory } from '../../core/preflight/facts.ts';
import type { Member } from '../../core/target/members.ts';
import type { Context } from '../ports.ts';

/** A status cannot be edited later, so it waits this long for CloudWatch, beside its other reads. */
const LONGEST_WAIT = SECOND;

export async function readLastDay(
  { preflight, clock }: Context,
  { cluster, locator: { asgName } }: Member,
): Promise<DesiredHistory | undefined> {
  if (!asgName) return undefined;
  return Promise.race([preflight.desiredHistory(cluster, asgName), clock.sleep(LONGEST_WAIT).then(() => undefined)]);
}
