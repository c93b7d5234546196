// A change with a start time. Nobody need be awake then, so in place of a revision each asked size keeps its direction.
import { type Group, title } from '../node-group/group.ts';
import { describeShortage } from '../node-group/shortage.ts';
import { type Message, say } from '../phrase.ts';
import { type Previewed, previewChange, type Wish } from '../request/preview.ts';
import type { Change } from '../request/request.ts';
import { lastOwed, type Owed, planRestore } from '../restore/plan.ts';
import { assignments, BOUNDS, clamp, FIELDS, type Field, type Sizes } from '../sizes.ts';

type Directions = NonNullable<Change['directions']>;

const askedFields = (asked: Partial<Sizes>) =>
  FIELDS.flatMap((field) => (asked[field] === undefined ? [] : [{ field, size: asked[field] }]));

/** The sizes once these restores are done. */
function restored(live: Sizes, waiting: Owed[]): Sizes {
  const back = (field: Field) => lastOwed(waiting, field, live)?.original ?? live[field];
  const max = back('max');
  const min = Math.min(back('min'), max);
  return { min, desired: clamp(Math.max(back('desired'), live.desired), min, max), max };
}

/** A raise never lowers what is higher already, and a lowering never raises. */
const unmet = (asked: Partial<Sizes>, directions: Directions, live: Sizes): Partial<Sizes> =>
  Object.fromEntries(
    askedFields(asked)
      .filter(({ field, size }) => (directions[field] === 'raise' ? size > live[field] : size < live[field]))
      .map(({ field, size }) => [field, size]),
  );

/** Plans against the group as it will be at the start, as far as the bot's own timers tell. */
export function previewStart(wish: Wish, startsAt: number, now: number): Previewed {
  const { group, asked } = wish;
  const going = restored(group.sizes, wish.waiting);
  const directions: Directions = Object.fromEntries(
    askedFields(asked).map(({ field, size }) => [field, size < going[field] ? 'lower' : 'raise']),
  );
  const sizes = restored(
    group.sizes,
    wish.waiting.filter(({ at }) => at <= startsAt),
  );
  // An update that is running now says nothing of the start, and nor does a slot that is empty now.
  const then: Group = {
    ...group,
    sizes,
    capacity: undefined,
    eksCopy: group.eksCopy && sizes,
    status: group.status === 'UPDATING' ? 'ACTIVE' : group.status,
  };
  const waiting = wish.waiting.filter(({ at }) => at > startsAt);
  const matters = askedFields(asked).some(({ field, size }) => size !== going[field]);
  const previewed = previewChange(
    { ...wish, group: then, waiting, asked: unmet(asked, directions, sizes) },
    now,
    matters,
  );
  if (previewed.kind !== 'change') return previewed;
  const { change } = previewed;
  const short = describeShortage(group, wish.surroundings.shortage, change.preview);
  const warnings = short ? [{ code: 'short', text: short }, ...change.warnings] : change.warnings;
  return { kind: 'change', change: { ...change, asked, directions, warnings } };
}

export const lowersAnything = ({ directions = {} }: Change) => Object.values(directions).includes('lower');

/** The card counted on the timers that end by the start. Set while one of them has yet to write. */
export function restoreToAwait({ ref, sizes }: Group, waiting: Owed[], now: number): Message | undefined {
  const due = waiting.filter(({ at }) => at <= now);
  const restoring = assignments(planRestore(sizes, due).asked);
  if (!restoring) return undefined;
  return { code: 'restore-first', text: say`Another timer has yet to bring ${title(ref)} back to ${restoring}.` };
}

/** What is still to be written at the start, or why the group is left alone. */
export function askedAtStart(
  { asked, directions = {}, preview, group }: Change,
  live: Sizes,
): { asked: Partial<Sizes> } | { why: Message } {
  const left = unmet(asked, directions, live);
  const moved = BOUNDS.find(
    (bound) => directions[bound] === 'lower' && left[bound] !== undefined && live[bound] !== preview.before[bound],
  );
  if (!moved) return { asked: left };
  const text = say`${title(group)}'s ${moved} is ${live[moved]}, not the ${preview.before[moved]} that the card showed, so I do not lower it.`;
  return { why: { code: 'moved', text } };
}
