// The old formats had no timelines: each request held its own restores. Here an old change joins its resource's timeline.
// Old requests arrive in any order, and one that an old replica made may know nothing of the timers that are there already.

import { fieldMovesOf } from '../plan.ts';
import { type Change, outcomeOf, planOf } from '../request/change.ts';
import { beginsAt, linkTo, type Request } from '../request/request.ts';
import { isTimed } from '../request/timing.ts';
import { ofChange } from '../request/transition.ts';
import { mayHaveLanded } from '../resource/outcome.ts';
import { type Field, isBound } from '../sizes.ts';
import {
  combine,
  pendingRestores,
  type TimedValue,
  type Track,
  type Tracks,
  untouchedTrack,
} from '../timeline/timeline.ts';
import type { OldChange, OldClosed, OldOwed } from './old-formats.ts';

/** One field of an old change. `at` is when the change was made. */
type Joining = { request: Request; change: Change; field: Field; from: number; to: number; at: number };

/** Whether nothing that the track knows of happened after `at`. */
const isNewest = (track: Track | undefined, at: number) =>
  [track?.lastWrite?.at, track?.lasting.since, ...(track?.timed ?? []).map(({ since }) => since)].every(
    (time = 0) => time <= at,
  );

/** The timer that an old pending restore stands for. The first of its held values is the change's own. */
function timerOf({ original, held, at: until }: OldOwed, { request, change, field, to, at }: Joining): TimedValue {
  const value = held[0] ?? to;
  const limit = { value, how: change.start?.directions[field] === 'raise' ? 'atLeast' : 'atMost' } as const;
  const isLimit = change.start !== undefined && combine(original, limit) === value;
  return { request: request.id, value, since: at, until, how: isLimit ? limit.how : 'set' };
}

/** If either timer went on top of a value that the other holds, the lasting value is the one beneath both. */
function lastingOf(track: Track, { field, original }: OldOwed): Track['lasting'] {
  const { lasting, timed } = track;
  // The autoscaler moves desired, so a second timer need not have found the first one's value.
  const isOnTop = isBound(field)
    ? timed.some(({ value }) => value === original)
    : timed.length > 0 && lasting.value > original;
  return isOnTop || lasting.value === original ? lasting : { value: original };
}

function joinTimer(track: Track, owed: OldOwed, joining: Joining): Track {
  const timer = timerOf(owed, joining);
  // As with any timed change, the timers before it are replaced, and the later end wins. A start replaces none.
  const kept = track.timed.filter(({ since }) => joining.change.start || since > timer.since);
  const replaced = track.timed.filter((other) => !kept.includes(other));
  const until = Math.max(timer.until, ...replaced.map((other) => other.until));
  return {
    ...track,
    // The timer that ends last has the last word on the field.
    lasting: kept.some((other) => other.until > until) ? track.lasting : lastingOf(track, owed),
    timed: [...kept, { ...timer, until }].sort((a, b) => a.since - b.since),
    leftAt: kept.length ? [...new Set([...owed.held, ...track.leftAt])] : owed.held,
  };
}

/** A timer that has ended never removes another, but it says where the bot last left the field. */
function joinEndedTimer(track: Track, closed: OldClosed, { request, to, at }: Joining): Track | undefined {
  const { outcome, why, value, at: closedAt = at } = closed;
  if (outcome === 'superseded' || track.timed.length || !isNewest(track, closedAt)) return undefined;
  if (outcome !== 'restored' && why !== 'back' && why !== 'unanswered')
    return isNewest(track, at)
      ? { ...untouchedTrack(to), lastWrite: { value: to, at, by: linkTo(request), isRestore: false } }
      : undefined;
  const back = track.lasting.value === value ? track : { ...untouchedTrack(value), isWatched: true };
  const lastWrite = { value, at: closedAt, by: linkTo(request), isRestore: true };
  return { ...back, leftAt: [value], lastWrite: outcome === 'restored' ? lastWrite : back.lastWrite };
}

/** Returns undefined where a change without an end has set nothing of its own. */
function joinLasting(track: Track, joining: Joining): Track | undefined {
  const { request, change, field, from, to, at } = joining;
  const isAsked = change.asked[field] === to && !change.start;
  // A desired that a new min pushed up is the autoscaler's again, so a timer on it goes on.
  const isMoved = to < from || (to > from && (isBound(field) || change.asked[field] !== undefined));
  const hasCancelled = change.supersededRestores.some((restore) => restore.field === field) && isAsked;
  if (!isMoved && !hasCancelled && !(isAsked && track.timed.length && isNewest(track, at))) return undefined;
  // If the write did not land, the earlier timers must still run.
  if (outcomeOf(change)?.kind === 'unknown') return isNewest(track, at) ? track : undefined;

  const lasting = { value: to, request: request.id, since: at };
  if (isNewest(track, at)) return { ...track, lasting, timed: [], leftAt: [to] };
  const isBeneath = track.lasting.value === to && at > (track.lasting.since ?? 0);
  return isBeneath ? { ...track, lasting, isWatched: track.isWatched && isKnown(joining) } : undefined;
}

/** Whether the bot is sure of the value, and has not yet reported that someone else changed it. */
const isKnown = ({ change, field }: Joining) =>
  outcomeOf(change)?.kind !== 'unknown' &&
  change.changedSince?.lost[field] === undefined &&
  !change.restore?.unanswered?.includes(field);

/** Returns undefined where the change has left nothing of its own on the field. */
function joinField(before: Track | undefined, { restore }: OldChange, joining: Joining): Track | undefined {
  const { request, field, from, to, at } = joining;
  const track = before ?? { ...untouchedTrack(from), isWatched: true };
  const owed = restore?.owed.find((one) => one.field === field);
  const closed = restore?.closed.findLast((one) => one.field === field);
  if (!owed && closed) return joinEndedTimer(track, closed, joining);

  const joined = owed ? joinTimer(track, owed, joining) : isTimed(request) ? undefined : joinLasting(track, joining);
  if (!joined || !isNewest(track, at)) return joined;
  const lastWrite = from === to ? track.lastWrite : { value: to, at, by: linkTo(request), isRestore: false };
  return { ...joined, lastWrite, isWatched: isKnown(joining) };
}

/** The request's copy of its restores, once its change has joined the timeline and may have taken over an earlier timer. */
export function withJoinedRestores(request: Request, change: Change, tracks: Tracks): Request {
  const { restore } = change;
  if (!restore) return request;
  const joined = pendingRestores(tracks, request.id);
  const pending = restore.pending.map((old) => ({ ...old, ...joined.find(({ field }) => field === old.field) }));
  return ofChange(request, { state: { ...change, restore: { ...restore, pending } } }).state;
}

export function joinTimeline(tracks: Tracks, request: Request, change: Change, old: OldChange): Tracks {
  const outcome = outcomeOf(change);
  if (!outcome || !mayHaveLanded(outcome)) return tracks;
  const at = outcome.write?.sentAt ?? beginsAt(request);
  const joined = fieldMovesOf(planOf(change)).flatMap((move): [Field, Track][] => {
    const track = joinField(tracks[move.field], old, { ...move, request, change, at });
    return track ? [[move.field, track]] : [];
  });
  return { ...tracks, ...Object.fromEntries(joined) };
}
