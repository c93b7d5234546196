// A bound that a request set no longer has that value. The request's thread hears of it once, and the bot never sets it back.

import { wasReportedEarly } from '../buttons/offered.ts';
import { DAY } from '../duration.ts';
import { title } from '../names.ts';
import { join, type Phrase, say } from '../phrase.ts';
import { type Change, isUnsettled, pendingRestoresOf } from '../request/change.ts';
import { changeTo, type Request } from '../request/request.ts';
import { forEachChange } from '../request/transition.ts';
import type { Resource, ResourceRef, Timeline } from '../resource/resource.ts';
import {
  assignments,
  entriesOf,
  type Field,
  type FieldValues,
  fieldsOf,
  formatSizes,
  isBound,
  legendOf,
  pickFields,
} from '../sizes.ts';
import type { Transition } from '../transition.ts';
import type { Watch } from './watch.ts';

export const WATCHED_FOR = 7 * DAY;

/** A bound that the bot set, and the request that answers for its value. */
export type WatchedBound = { request: string; resource: ResourceRef; field: Field; value: number };
export type Difference = WatchedBound & { found: FieldValues };

export function watchedBounds(timelines: Timeline[], now: number): WatchedBound[] {
  return timelines.flatMap(({ resource, tracks }) =>
    entriesOf(tracks).flatMap(([field, { lasting, timed, leftAt, isWatched }]) => {
      const { request, value = 0, since = 0 } = [lasting, ...timed].findLast((one) => one.value === leftAt[0]) ?? {};
      return isBound(field) && isWatched && request && now - since <= WATCHED_FOR
        ? [{ request, resource, field, value }]
        : [];
    }),
  );
}

const keyOf = ({ request, resource, field }: WatchedBound) => `${request} ${resource.id} ${field}`;

/** `live` are the resources that this poll may judge. The effects are the differences that two polls in a row have found. */
export function compareBounds(watch: Watch, bounds: WatchedBound[], live: Resource[]): Transition<Watch, Difference> {
  const differences = bounds.flatMap((bound) => {
    const found: FieldValues | undefined = live.find(({ ref }) => ref.id === bound.resource.id)?.sizes;
    return found && found[bound.field] !== bound.value ? [{ ...bound, found }] : [];
  });
  return {
    state: { ...watch, differing: differences.map(keyOf) },
    effects: differences.filter((one) => watch.differing.includes(keyOf(one))),
  };
}

function markLost(change: Change, lost: FieldValues, found: FieldValues, now: number): Transition<Change> {
  const earlier = change.changedSince;
  const ends = pendingRestoresOf(change).flatMap(({ field, at }) => (lost[field] === undefined ? [] : at));
  const endsAt = ends.length ? Math.max(...ends) : earlier?.endsAt;
  return {
    state: { ...change, changedSince: { at: now, found, lost: { ...earlier?.lost, ...lost }, endsAt } },
    events: [{ event: 'changed_since', result: found, detail: `${assignments(lost)} no longer holds` }],
  };
}

/** A change whose capacity is still being counted reports a difference by itself, so the watch waits for that to end. */
export function canReport(request: Request | undefined, { resource }: Difference): boolean {
  const change = request && changeTo(request, resource.id);
  return !change || !isUnsettled(change);
}

/** Posts one notice for all the request's resources. `differences` are the request's own. */
export function reportDifferences(request: Request, differences: Difference[], now: number): Transition<Request> {
  const lines: Phrase[] = [];
  const marked = forEachChange(request, (change) => {
    const own = differences.filter(
      ({ resource, field }) => resource.id === change.resource.id && change.changedSince?.lost[field] === undefined,
    );
    const found = own[0]?.found;
    if (!found) return undefined;
    const lost: FieldValues = Object.fromEntries(own.map(({ field, value }) => [field, value]));
    const news = assignments(
      pickFields(
        lost,
        fieldsOf(lost).filter((field) => !wasReportedEarly(change, field)),
      ),
      change.resource,
    );
    if (news)
      lines.push(
        say`${title(change.resource)} no longer has ${news}: it is now at ${formatSizes(found, change.resource)}${legendOf(found)}.`,
      );
    return markLost(change, lost, found, now);
  });
  const text = say`${join(lines, '\n')}\nI did not do that, and I leave it as it is. If Terraform or a similar tool did, change it there too, or it will be undone again.`;
  return { ...marked, notices: lines.length ? [{ code: 'changed-since', text, mention: [request.requester] }] : [] };
}
