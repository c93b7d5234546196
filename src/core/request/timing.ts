// When a request starts, and when it ends.
import { z } from 'zod';

export const timingSchema = z.object({
  start: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('now') }),
    z.object({ kind: z.literal('at'), time: z.number() }),
  ]),
  end: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('never') }),
    /** The duration runs from when the change is through. */
    z.object({ kind: z.literal('after'), ms: z.number() }),
    /** `ms` is set where a button chose the end: it is the time that Extend added, or what was left of another timer. */
    z.object({ kind: z.literal('until'), time: z.number(), ms: z.number().optional() }),
  ]),
  /** The time zone in which the typed times were read. */
  zone: z.string().optional(),
});
export type Timing = z.infer<typeof timingSchema>;

type Timed = { timing: Timing };

export function timingFrom({
  startsAt,
  endsAt,
  forMs,
  zone,
}: {
  startsAt?: number;
  endsAt?: number;
  forMs?: number;
  zone?: string;
}): Timing {
  const start: Timing['start'] = startsAt === undefined ? { kind: 'now' } : { kind: 'at', time: startsAt };
  if (endsAt !== undefined) return { start, end: { kind: 'until', time: endsAt, ms: forMs }, zone };
  return { start, end: forMs === undefined ? { kind: 'never' } : { kind: 'after', ms: forMs }, zone };
}

export const startTimeOf = ({ timing: { start } }: Timed) => (start.kind === 'at' ? start.time : undefined);
export const hasStartTime = ({ timing }: Timed) => timing.start.kind === 'at';
export const isTimed = ({ timing }: Timed) => timing.end.kind !== 'never';

/** The end, if it is a fixed time. */
export const endTimeOf = ({ timing: { end } }: Timed) => (end.kind === 'until' ? end.time : undefined);
export const durationOf = ({ timing: { end } }: Timed) => (end.kind === 'never' ? undefined : end.ms);

/** The end of a change that is through at `time`. */
export function endAfter({ timing: { end } }: Timed, time: number): number | undefined {
  if (end.kind === 'never') return undefined;
  return end.kind === 'until' ? end.time : time + end.ms;
}
