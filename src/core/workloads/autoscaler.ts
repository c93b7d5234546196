import { MINUTE } from '../duration.ts';
import type { AutoscalerStatus } from '../kubernetes/objects.ts';
import { title } from '../names.ts';
import type { Group } from '../node-group/group.ts';
import { type Phrase, say } from '../phrase.ts';
import { assignments } from '../sizes.ts';

/** cluster-autoscaler writes its status every 10 seconds, and the last status stays in place if it dies. */
const STALE_AFTER = 10 * MINUTE;

export const isFresh = ({ at }: AutoscalerStatus, now: number) => now - (at ?? now) <= STALE_AFTER;

export type AutoscalerRemarks = {
  backOff?: Phrase;
  /** Whether the autoscaler sees the group's current min and max. Undefined if its status does not list them. */
  seesBounds?: boolean;
  /** Show this only after the autoscaler has had 3 minutes to notice a change. */
  unseenBounds?: Phrase;
};

export function autoscalerRemarks(status: AutoscalerStatus | undefined, group: Group, now: number): AutoscalerRemarks {
  const seen = status?.groups.find(({ asgName }) => asgName === group.ref.asgName);
  if (!status || !seen || !isFresh(status, now)) return {};
  const name = title(group.ref);
  const stated = (['min', 'max'] as const).filter((bound) => seen[bound] !== undefined);
  const differs = stated.some((bound) => seen[bound] !== group.sizes[bound]);
  return {
    backOff: seen.backOff
      ? say`The autoscaler is in back-off for ${name}, and adds no nodes to it for now: ${seen.backOff}`
      : undefined,
    seesBounds: stated.length ? !differs : undefined,
    unseenBounds: differs
      ? say`The autoscaler still sees ${assignments({ min: seen.min, max: seen.max })} for ${name}. If its bounds come from ${{ literal: '--nodes' }} flags, change them there too.`
      : undefined,
  };
}
