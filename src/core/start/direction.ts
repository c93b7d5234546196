// A change with a start time. Nobody need be awake then, so in place of a revision each asked size keeps its direction.
import { type Group, title } from '../group.ts';
import { type Message, say } from '../phrase.ts';
import { type Previewed, previewChange, type Wish } from '../request/preview.ts';
import type { Change } from '../request/request.ts';
import { lastOwed, type Owed } from '../restore/plan.ts';
import { BOUNDS, clamp, FIELDS, type Field, type Sizes } from '../sizes.ts';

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
  // An update that is running now says nothing of the start.
  const then: Group = {
    ...group,
    sizes,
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
  return previewed.kind === 'change'
    ? { kind: 'change', change: { ...previewed.change, asked, directions } }
    : previewed;
}

export const lowersAnything = ({ directions = {} }: Change) => Object.values(directions).includes('lower');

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
