// Remembers the freezes that have ended, for a handover. One that runs out leaves no event in the audit.
import { LONGEST_TIMER } from '../duration.ts';
import { type Freeze, type FreezeList, isFreezeInForce } from './freeze.ts';

const MOST_KEPT = 300;

export type EndedFreeze = NonNullable<FreezeList['ended']>[number];

const hasSameScope = (a: Freeze, b: Freeze) => a.clusterId === b.clusterId && a.group?.name === b.group?.name;

/** The ended freezes, once the list has become `next`. A freeze that another one replaces has not ended. */
export function endedFreezes(list: FreezeList | undefined, next: Freeze[], now: number): EndedFreeze[] {
  const ending = (list?.freezes ?? [])
    .filter((freeze) => !isFreezeInForce(freeze, now) || !next.some((other) => hasSameScope(freeze, other)))
    .map((freeze) => ({ ...freeze, endedAt: Math.min(freeze.until ?? now, now) }));
  return [...(list?.ended ?? []), ...ending].filter(({ endedAt }) => endedAt > now - LONGEST_TIMER).slice(-MOST_KEPT);
}

export const freezesEndedSince = (list: FreezeList | undefined, since: number, now: number) =>
  endedFreezes(list, list?.freezes ?? [], now).filter(({ endedAt }) => endedAt >= since);
