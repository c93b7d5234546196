// Which raises that were made without an end still stand.
import { DAY } from '../duration.ts';
import { fieldMovesOf } from '../plan.ts';
import { type Change, outcomeOf, planOf } from '../request/change.ts';
import { changeTo, type Request } from '../request/request.ts';
import { isTimed } from '../request/timing.ts';
import { entriesOf, type Field, type FieldValues, isBound } from '../sizes.ts';
import { type Tracks, trackInForce } from '../timeline/timeline.ts';

export const RAISES_LISTED_FOR = 7 * DAY;

/** What is left of one change's raise of one field. `to` is below the asked value if a later change took some back. */
export type StandingRaise = { request: Request; change: Change; field: Field; from: number; to: number; at: number };

export const hasLastingValueSince = (tracks: Tracks, since: number) =>
  entriesOf(tracks).some(([, { lasting }]) => lasting.request && (lasting.since ?? 0) >= since);

/** How a request moved the lasting values of a resource, up or down. */
function lastingMovesOf(request: Request, resourceId: string): StandingRaise[] {
  const change = changeTo(request, resourceId);
  const outcome = change && outcomeOf(change);
  if (!change || isTimed(request) || (outcome?.kind !== 'applied' && outcome?.kind !== 'partial')) return [];
  return fieldMovesOf(planOf(change)).flatMap(({ field, to }) => {
    const from = change.replaced?.[field]?.lasting.value;
    if (from === undefined) return [];
    // A start may have been met by a timer that holds the field higher for now.
    const isStartThatRaises = change.start?.directions[field] === 'raise';
    const lasting = isStartThatRaises ? Math.max(from, change.asked[field] ?? to) : to;
    return [{ request, change, field, from, to: lasting, at: outcome.at }];
  });
}

/** The value that the bot set for good, unless a bound has been edited since, or the autoscaler has lowered desired. */
function ownLastingValue(tracks: Tracks, field: Field, live?: number): number | undefined {
  const track = tracks[field];
  if (!track?.lasting.request) return undefined;
  const { value } = track.lasting;
  if (live === undefined) return track.isWatched ? value : undefined;
  const holds = isBound(field) ? trackInForce(tracks, field, live).lasting.request : live >= value;
  return holds ? value : undefined;
}

/**
 * `requests` are the recent ones for one resource, in any order. `live` is missing if AWS did not answer.
 * With max raised from 5 to 10, then to 20, and then lowered to 12, both raises stand: from 5 to 10, and from 10 to 12.
 */
export function standingRaises(resourceId: string, requests: Request[], tracks: Tracks, live?: FieldValues) {
  const moves = requests.flatMap((request) => lastingMovesOf(request, resourceId)).sort((a, b) => a.at - b.at);
  return moves.flatMap((move, index): StandingRaise[] => {
    const { request, field, from } = move;
    const later = moves.slice(index + 1).filter((other) => other.field === field);
    const to = Math.min(
      move.to,
      ...later.flatMap((other) => [other.from, other.to]),
      ownLastingValue(tracks, field, live?.[field]) ?? from,
    );
    // An undo only goes back to what was there before.
    return to > from && request.verb !== 'undo' ? [{ ...move, to }] : [];
  });
}
