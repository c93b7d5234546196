// The old formats had no timelines: each request held its own restores. Here an old change joins its resource's timeline.
// Old requests arrive in any order, and one that an old replica made may know nothing of the timers that are there already.

import { fieldMovesOf } from '../plan.ts';
import { type Change, outcomeOf, planOf } from '../request/change.ts';
import { beginsAt, linkTo, type Request } from '../request/request.ts';
import { isTimed } from '../request/timing.ts';
import { ofChange } from '../request/transition.ts';
import { mayHaveLanded } from '../resource/outcome.ts';
import type { Field } from '../sizes.ts';
import { pendingRestores, type TimedValue, type Track, type Tracks, untouchedTrack } from '../timeline/timeline.ts';
import type { OldChange, OldOwed } from './old-formats.ts';

type Joining = { request: Request; change: Change; at: number };

function joinTimer(track: Track | undefined, owed: OldOwed, { request, change, at }: Joining): Track {
  const { field, original, held } = owed;
  const direction = change.start?.directions[field];
  const value = (direction ? change.asked[field] : planOf(change).after[field]) ?? original;
  const earlier = track?.timed ?? [];
  // As with any timed change, the timers before it are replaced, and the later end wins. A start replaces none.
  const kept = earlier.filter(({ since }) => direction || since > at);
  const until = Math.max(owed.at, ...earlier.filter((timer) => !kept.includes(timer)).map((timer) => timer.until));
  const how = direction ? (direction === 'raise' ? 'atLeast' : 'atMost') : 'set';
  const timer: TimedValue = { request: request.id, value, since: at, until, how };
  // If the change went on top of a value that another timer holds, the first lasting value stays.
  const isOnTop = earlier.some((other) => other.value === original) || kept.some((other) => other.until > until);
  return {
    ...track,
    lasting: track && (isOnTop || track.lasting.value === original) ? track.lasting : { value: original },
    timed: [...kept, timer].sort((a, b) => a.since - b.since),
    leftAt: kept.length ? [...new Set([...held, ...(track?.leftAt ?? [])])] : held,
    isWatched: true,
  };
}

/** Returns undefined where the change has left nothing of its own on the field. */
function joinField(track: Track | undefined, field: Field, old: OldChange, joining: Joining): Track | undefined {
  const { request, change, at } = joining;
  const owed = old.restore?.owed.find((one) => one.field === field);
  if (owed) return joinTimer(track, owed, joining);

  const plan = planOf(change);
  const value = plan.after[field] ?? 0;
  const isNewest = at >= (track?.lastWrite?.at ?? 0);
  const closed = old.restore?.closed.find((one) => one.field === field);
  if (closed) {
    const wentBack =
      closed.outcome === 'restored' ||
      closed.outcome === 'superseded' ||
      closed.why === 'back' ||
      closed.why === 'unanswered';
    return isNewest && !wentBack ? untouchedTrack(value) : undefined;
  }
  if (isTimed(request) || !change.replaced?.[field]) return undefined;
  const lasting = { value, request: request.id, since: at };
  if (isNewest) return { lasting, timed: [], leftAt: [value], isWatched: true };
  return track?.lasting.value === value && at > (track.lasting.since ?? 0) ? { ...track, lasting } : undefined;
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
  const joined = fieldMovesOf(planOf(change)).flatMap(({ field, to }): [Field, Track][] => {
    const before = tracks[field];
    const track = joinField(before, field, old, { request, change, at });
    if (!track) return [];
    if (at < (before?.lastWrite?.at ?? 0)) return [[field, { ...track, isWatched: before?.isWatched ?? false }]];
    const isKnown =
      outcome.kind !== 'unknown' &&
      change.changedSince?.lost[field] === undefined &&
      !change.restore?.unanswered?.includes(field);
    return [
      [
        field,
        {
          ...track,
          lastWrite: { value: to, at, by: linkTo(request), isRestore: false },
          isWatched: track.isWatched && isKnown,
        },
      ],
    ];
  });
  return { ...tracks, ...Object.fromEntries(joined) };
}
