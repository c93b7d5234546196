// The arithmetic of a timer: what a change leaves owing, and how much of it can go back right now.
import { z } from 'zod';
import type { Plan } from '../plan.ts';
import { BOUNDS, clamp, FIELDS, type Field, type Sizes } from '../sizes.ts';

export const owedSchema = z.object({
  field: z.enum(FIELDS),
  original: z.number(),
  /** What the bot left the field at. Several values when it may be any of them, as after an unanswered write. */
  held: z.array(z.number()),
  at: z.number(),
  /** Set when it is first found not to fit. Time spent frozen or down does not count towards it. */
  lapsesAt: z.number().optional(),
});
export type Owed = z.infer<typeof owedSchema>;

/** `revives` are the restores that an undo brings back. */
type Effect = { asked: Partial<Sizes>; plan: Plan; timed: boolean; revives?: Owed[] };

/** The waiting restores that a change takes over if it is timed, and cancels if it is not. */
export function touched(waiting: Owed[], { asked, plan, timed, revives = [] }: Effect): Owed[] {
  const isLasting = (field: Field) => !timed && !revives.some((owed) => owed.field === field);
  return waiting.filter(({ field, original }) => {
    if (asked[field] !== undefined || revives.some((owed) => owed.field === field)) return true;
    // A lasting bound on the far side of the one that is owed would keep it from ever fitting.
    if (field === 'max') return isLasting('min') && (asked.min ?? original) > original;
    if (field === 'min') return isLasting('max') && (asked.max ?? original) < original;
    // Desired cannot come back while max is held below it, so the two must end together.
    return plan.removed > 0 || (timed && asked.max !== undefined && asked.max < original);
  });
}

/** The restores of a field, except those whose bound someone else has edited since. */
export const inForce = (waiting: Owed[], field: Field, live: Sizes) =>
  waiting.filter((owed) => owed.field === field && (field === 'desired' || owed.held.includes(live[field])));

/** The restore that has the last word on a field. */
export const lastOwed = (waiting: Owed[], field: Field, live: Sizes) =>
  inForce(waiting, field, live).sort((a, b) => b.at - a.at)[0];

/** What a timed change that ends at `end` owes. `inherited` are the restores that it touches. */
export function owedAfter({ before, after }: Plan, inherited: Owed[], end: number, landed = true): Owed[] {
  return FIELDS.flatMap((field) => {
    const earlier = lastOwed(inherited, field, before);
    const first = earlier?.original ?? before[field];
    const original = field === 'desired' ? Math.max(first, before.desired) : first;
    const held = landed || !earlier ? [after[field]] : [after[field], before[field]];
    const owes =
      field === 'desired'
        ? original > after.desired || (!landed && earlier !== undefined)
        : held.some((value) => value !== original);
    return owes ? [{ field, original, held, at: Math.max(end, earlier?.at ?? end) }] : [];
  });
}

export type RestorePlan = {
  asked: Partial<Sizes>;
  /** Where each due field stands: in `asked`, back by another hand, edited to something else, or not fitting yet. */
  fields: Map<Field, 'writing' | 'back' | 'edited' | 'waiting'>;
};

/** Never asks for a desired, or a max, below the live desired. */
export function planRestore(live: Sizes, due: Owed[]): RestorePlan {
  const fields: RestorePlan['fields'] = new Map();
  const wanted = { min: live.min, max: live.max };
  for (const { field, original, held } of due) {
    if (field === 'desired') continue;
    if (live[field] === original) fields.set(field, 'back');
    else if (held.includes(live[field])) wanted[field] = original;
    else fields.set(field, 'edited');
  }

  const max = wanted.max > live.max || wanted.max >= Math.max(live.desired, wanted.min) ? wanted.max : live.max;
  const bounds = { min: wanted.min <= max ? wanted.min : live.min, max };
  const asked: Partial<Sizes> = {};
  for (const bound of BOUNDS) {
    if (wanted[bound] === live[bound]) continue;
    const fits = bounds[bound] === wanted[bound];
    fields.set(bound, fits ? 'writing' : 'waiting');
    if (fits) asked[bound] = wanted[bound];
  }

  const lowered = due.find(({ field }) => field === 'desired');
  if (lowered) {
    const desired = clamp(lowered.original, bounds.min, bounds.max);
    if (live.desired >= lowered.original) fields.set('desired', 'back');
    else if (desired <= live.desired) fields.set('desired', 'edited');
    else {
      fields.set('desired', 'writing');
      asked.desired = desired;
    }
  }
  return { asked, fields };
}
