// A resource's timeline says which value each field should have now, and what it goes back to when each timer ends.
// Restores, Extend, undo, start times and the watch all read it.
import { z } from 'zod';
import { cardRefSchema, say } from '../phrase.ts';
import { entriesOf, type Field, type FieldValues, fieldSchema, isBound, spellingSchema } from '../sizes.ts';

/** Enough of a request to name it and to link to its card. */
const requestLinkSchema = z.object({ id: z.string(), requester: z.string(), card: cardRefSchema });
export type RequestLink = z.infer<typeof requestLinkSchema>;

const timedValueSchema = z.object({
  request: z.string(),
  value: z.number(),
  since: z.number(),
  until: z.number(),
  /** A change with a start time only keeps the field at or above its value, or at or below it. */
  how: z.enum(['set', 'atLeast', 'atMost']),
});
export type TimedValue = z.infer<typeof timedValueSchema>;

const lastWriteSchema = z.object({ value: z.number(), at: z.number(), by: requestLinkSchema, isRestore: z.boolean() });
export type LastWrite = z.infer<typeof lastWriteSchema>;

/** One field of one resource. */
const trackSchema = z.object({
  /** The value once every timer has ended. It has no request if someone set it outside the bot. */
  lasting: z.object({
    value: z.number(),
    request: z.string().optional(),
    since: z.number().optional(),
    /** While the value is the bot's: the one from before its first change, and the one from before its last. */
    before: z.object({ first: z.number(), last: z.number() }).optional(),
  }),
  /** In the order in which they were added. */
  timed: z.array(timedValueSchema),
  /** The value at which the bot left the field. After a write that got no answer there are several possible ones. */
  leftAt: z.array(z.number()),
  lastWrite: lastWriteSchema.optional(),
  /** How the values that a restore or an undo may put back were written. */
  spellings: z.array(z.object({ value: z.number(), spelling: spellingSchema })).optional(),
  /** When a sleep last lowered the field. Its wake brings the value back, so the rest of the track still holds after that. */
  sleptAt: z.number().optional(),
  /** False while the bot is unsure of the value, and once an outside edit has been reported. */
  isWatched: z.boolean(),
});
export type Track = z.infer<typeof trackSchema>;

export const tracksSchema = z.partialRecord(fieldSchema, trackSchema);
export type Tracks = z.infer<typeof tracksSchema>;

export const pendingRestoreSchema = z.object({
  field: fieldSchema,
  /** The value that the field goes back to. */
  value: z.number(),
  at: z.number(),
  /** When the bot stops waiting for the value to fit. It is set when the value is first found not to fit. */
  expiresAt: z.number().optional(),
});
export type PendingRestore = z.infer<typeof pendingRestoreSchema>;

export const untouchedTrack = (value: number): Track => ({
  lasting: { value },
  timed: [],
  leftAt: [value],
  isWatched: false,
});

/** `before` has the fields that a sleep has lowered, with the values that they had. */
export function withSleep(tracks: Tracks, before: FieldValues, now: number): Tracks {
  const slept = entriesOf(before).map(([field, value]) => [
    field,
    { ...(tracks[field] ?? untouchedTrack(value)), sleptAt: now },
  ]);
  return { ...tracks, ...Object.fromEntries(slept) };
}

const COMBINE = { set: (_: number, value: number) => value, atLeast: Math.max, atMost: Math.min };

export const combine = (base: number, { how, value }: Pick<TimedValue, 'how' | 'value'>) => COMBINE[how](base, value);

/** The value that the field should have at `time`: the timers that have not ended by then, on top of the lasting value. */
export const wantedAt = ({ lasting, timed }: Track, time: number) =>
  timed.filter(({ until }) => until > time).reduce(combine, lasting.value);

/** Whether the end of this timer calls for a write. It does not if another timer hides it. */
function needsRestore(field: Field, track: Track, { until }: TimedValue): boolean {
  const [before, after] = [wantedAt(track, until - 1), wantedAt(track, until)];
  if (!isBound(field)) return after > before;
  const endsFirst = track.timed.every((other) => other.until >= until);
  return after !== before || (endsFirst && track.leftAt.some((value) => value !== after));
}

/** The restores that the timers call for, soonest first for each field. With `request`, only those of that request. */
export function pendingRestores(tracks: Tracks, request?: string): PendingRestore[] {
  return entriesOf(tracks).flatMap(([field, track]) =>
    track.timed
      .filter((timer) => timer.request === (request ?? timer.request) && needsRestore(field, track, timer))
      .map(({ until }) => ({ field, value: wantedAt(track, until), at: until }))
      .sort((a, b) => a.at - b.at),
  );
}

export const isSameRestore = (a: PendingRestore, b: PendingRestore) => a.field === b.field && a.at === b.at;

export const requestsWithTimers = (tracks: Tracks) =>
  entriesOf(tracks).flatMap(([, { timed }]) => timed.map(({ request }) => request));

/** Drops the timers that can have no effect any more. */
export function withoutSpentTimers(field: Field, track: Track, now: number): Track {
  const needed = track.timed.filter((timer) => needsRestore(field, track, timer));
  const timed = needed.length ? track.timed.filter((timer) => timer.until > now || needed.includes(timer)) : [];
  return { ...track, timed };
}

/** The track as it stands given the live value. If someone has edited a bound outside the bot, its timers no longer count. */
export function trackInForce(tracks: Tracks, field: Field, live: number): Track {
  const track = tracks[field];
  if (!track) return untouchedTrack(live);
  const { lasting, timed, leftAt } = track;
  if (timed.length && !isBound(field)) return { ...track, lasting: { value: Math.max(lasting.value, live) } };
  const holds = timed.length ? leftAt.includes(live) : lasting.value === live;
  return holds ? track : untouchedTrack(live);
}

/** The bot's last write of a field, if the field still has that value. */
export function writeBehind(tracks: Tracks, field: Field, live: FieldValues): LastWrite | undefined {
  const lastWrite = tracks[field]?.lastWrite;
  return lastWrite?.value === live[field] ? lastWrite : undefined;
}

export const describeWriter = ({ by, isRestore }: LastWrite) =>
  say`${isRestore ? 'the timer of ' : ''}${{ person: by.requester }}'s request: ${{ card: by.card }}`;
