// What a change does to the timeline.

import { z } from 'zod';
import { fieldMovesOf, type Plan } from '../plan.ts';
import { entriesOf, type Field, type FieldValues, fieldSchema, isBound } from '../sizes.ts';
import {
  combine,
  type RequestLink,
  type TimedValue,
  type Track,
  type Tracks,
  trackInForce,
  withoutSpentTimers,
} from './timeline.ts';

export const directionsSchema = z.partialRecord(fieldSchema, z.enum(['raise', 'lower']));
export type Directions = z.infer<typeof directionsSchema>;

export type TimelineChange = {
  by: RequestLink;
  plan: Plan;
  /** The fields whose timers the change takes over or cancels, even where it does not move them. */
  named: Field[];
  /** The end of the change, if it is timed. */
  until?: number;
  /** For a change with a start time: the values that it asked for, also those that were met without a write. */
  start?: { asked: FieldValues; directions: Directions };
  /** For an undo: the tracks whose timers come back. */
  putsBack?: Tracks;
  /** The write got no answer, so it may or may not have landed. */
  isUnsure?: boolean;
  now: number;
};

type Move = { field: Field; from: number; to: number };

function nextLasting({ lasting }: Track, value: number, { by, now }: TimelineChange): Track['lasting'] {
  const first = lasting.before?.first ?? lasting.value;
  const before = value === lasting.value ? lasting.before : { first, last: lasting.value };
  return { value, request: by.id, since: now, before: value === first ? undefined : before };
}

function setLasting(track: Track, { from, to }: Move, change: TimelineChange): Track {
  // If the write did not land, the earlier timers must still run. If it did, they will find the field changed.
  if (change.isUnsure) return { ...track, isWatched: false };
  const isOwn = from !== to || track.timed.length > 0;
  const lasting = isOwn ? nextLasting(track, to, change) : track.lasting;
  return { ...track, lasting, timed: [], leftAt: [to], isWatched: true };
}

function addTimer(
  track: Track,
  { to }: Move,
  timer: Omit<TimedValue, 'request' | 'since'>,
  change: TimelineChange,
): Track {
  const { by, now, isUnsure } = change;
  const kept = timer.how === 'set' && !isUnsure ? [] : track.timed;
  return {
    ...track,
    timed: [...kept, { ...timer, request: by.id, since: now }],
    leftAt: isUnsure && track.timed.length ? [to, ...track.leftAt] : [to],
    isWatched: !isUnsure,
  };
}

/** A timed change replaces the timers before it, and lasts until the latest of their ends and its own. */
function setTimed(track: Track, move: Move, end: number, change: TimelineChange): Track {
  const until = Math.max(end, ...track.timed.map((timer) => timer.until));
  // If the write may not have landed, a lowered desired must still be raised back at the end.
  const value = change.isUnsure && !isBound(move.field) ? Math.min(move.from, move.to) : move.to;
  return addTimer(track, move, { how: 'set', value, until }, change);
}

/** A start takes over no timer, because nobody may be awake to approve that. Each timer keeps its own end. */
function addStart(track: Track, move: Move, limit: Pick<TimedValue, 'how' | 'value'>, change: TimelineChange): Track {
  const { until } = change;
  if (until !== undefined) return addTimer(track, move, { ...limit, until }, change);
  if (move.from !== move.to) return setLasting(track, move, change);
  if (!isBound(move.field) && limit.how === 'atLeast') return track;
  // Another timer meets the value for now. From here on no timer may take the field past it.
  const isMet = combine(track.lasting.value, limit) === track.lasting.value;
  const lasting = isMet ? track.lasting : nextLasting(track, limit.value, change);
  return { ...track, lasting, timed: track.timed.map((timer) => ({ ...timer, value: combine(timer.value, limit) })) };
}

function putBack(earlier: Track, { to }: Move, { by, now, isUnsure }: TimelineChange): Track {
  const timed = earlier.timed.map((timer) => ({ ...timer, request: by.id, since: now }));
  return { ...earlier, timed, leftAt: [to], isWatched: !isUnsure };
}

/** Returns undefined for a field whose timers and lasting value the change leaves alone. */
function nextTrack(track: Track, move: Move, change: TimelineChange): Track | undefined {
  const { field, from, to } = move;
  const { named, until, start, putsBack, isUnsure } = change;
  const hasTimers = track.timed.length > 0;
  const earlier = until === undefined && named.includes(field) ? putsBack?.[field] : undefined;
  if (earlier && !(isUnsure && hasTimers)) return putBack(earlier, move, change);

  // A desired that a new min pushed up is the autoscaler's again, so it is not the change's own.
  const isMoved = to < from || (to > from && (isBound(field) || named.includes(field)));
  if (!isMoved && !(hasTimers && named.includes(field))) return undefined;
  if (start && (start.asked[field] !== undefined || until !== undefined)) {
    const how = start.directions[field] === 'raise' ? 'atLeast' : 'atMost';
    return addStart(track, move, { how, value: start.asked[field] ?? to }, change);
  }
  return until === undefined ? setLasting(track, move, change) : setTimed(track, move, until, change);
}

/** The bounds that a change sets for good. A return to a value from before the bot's change is not new. */
export function newLastingBounds(replaced: Tracks, after: Tracks): FieldValues {
  const bounds = entriesOf(replaced).flatMap(([field, { lasting }]) => {
    const value = after[field]?.lasting.value ?? lasting.value;
    const known = [lasting.value, lasting.before?.first, lasting.before?.last];
    return isBound(field) && !known.includes(value) ? [[field, value]] : [];
  });
  return Object.fromEntries(bounds);
}

/** Remembers how the value that a change overwrites was written, and forgets the values that nothing leads back to. */
function spellingsAfter({ lasting, spellings = [] }: Track, { field, from }: Move, plan: Plan): Track['spellings'] {
  const spelling = plan.spellings?.[field];
  const kept = spellings.filter(
    ({ value }) => value !== from && [lasting.value, lasting.before?.first].includes(value),
  );
  const all = spelling === undefined ? kept : [...kept, { value: from, spelling }];
  return all.length ? all : undefined;
}

/** `replaced` holds the tracks as they were before the change. An undo puts those back. */
export function addChange(before: Tracks, change: TimelineChange): { tracks: Tracks; replaced: Tracks } {
  const { by, now } = change;
  const [tracks, replaced]: [Tracks, Tracks] = [{ ...before }, {}];
  for (const move of fieldMovesOf(change.plan)) {
    const { field, from, to } = move;
    const track = trackInForce(before, field, from);
    const next = nextTrack(track, move, change);
    if (next) replaced[field] = track;
    if (!next && from === to) continue;
    const lastWrite = from === to ? track.lastWrite : { value: to, at: now, by, isRestore: false };
    const spellings = from === to ? track.spellings : spellingsAfter(track, move, change.plan);
    tracks[field] = withoutSpentTimers(field, { ...(next ?? track), lastWrite, spellings }, now);
  }
  return { tracks, replaced };
}
