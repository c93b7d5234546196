// What the end of a timer does to the timeline.

import { entriesOf, type Field, type FieldValues } from '../sizes.ts';
import {
  type RequestLink,
  type TimedValue,
  type Track,
  type Tracks,
  untouchedTrack,
  wantedAt,
  withoutSpentTimers,
} from './timeline.ts';

/** Notes that the fields have these values now: by a restore of the request `by`, or without `by`, by someone else's hand. */
export function withRestoredValues(tracks: Tracks, values: FieldValues, now: number, by?: RequestLink): Tracks {
  const restored = entriesOf(values).map(([field, value]): [Field, Track] => {
    const track = tracks[field] ?? untouchedTrack(value);
    const lastWrite = by ? { value, at: now, by, isRestore: true } : track.lastWrite;
    return [field, { ...track, leftAt: [value], lastWrite, isWatched: true }];
  });
  return { ...tracks, ...Object.fromEntries(restored) };
}

/** Removes a request's timers on these fields, if they end by `time`. */
export function withoutTimers(tracks: Tracks, request: string, fields: Field[], time: number): Tracks {
  const ended = entriesOf(tracks)
    .filter(([field]) => fields.includes(field))
    .map(([field, track]): [Field, Track] => {
      // Another request's timer that ended while this one hid it must not come to light now.
      const isHidden = ({ until }: TimedValue) => wantedAt(track, until - 1) === wantedAt(track, until);
      const timed = track.timed.filter(
        (timer) => timer.until > time || (timer.request !== request && !isHidden(timer)),
      );
      return [field, withoutSpentTimers(field, { ...track, timed }, time)];
    });
  return { ...tracks, ...Object.fromEntries(ended) };
}

export function withoutWatching(tracks: Tracks, fields: readonly Field[]): Tracks {
  const unwatched = entriesOf(tracks).map(([field, track]) => [
    field,
    fields.includes(field) ? { ...track, isWatched: false } : track,
  ]);
  return Object.fromEntries(unwatched);
}
