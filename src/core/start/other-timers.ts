// A change with a start time gets no revision, so it shares a size with other timers, each of which keeps its own end.
import type { Plan } from '../plan.ts';
import type { Change } from '../request/request.ts';
import { inForce, type Owed } from '../restore/plan.ts';
import { FIELDS, type Field } from '../sizes.ts';

/** The timers that give way, those that go on otherwise, and what the change owes in return. */
export type Sharing = { taken: Owed[]; amended: { from: Owed; to: Owed }[]; owed: Owed[] };

/** A timer that ends later must know this size for the bot's own. */
const alsoHolding = (size: number) => (from: Owed) => ({ from, to: { ...from, held: [...from.held, size] } });

/** Of the timers that it `touches`, it takes over none that would keep it on for longer than its card said. */
function outlasted({ touches: shown }: Change, plan: Plan, touches: Owed[], end: number): Sharing {
  const shownEnd = Math.max(end, ...shown.map(({ at }) => at));
  const amended = FIELDS.flatMap((field) =>
    inForce(touches, field, plan.before)
      .filter(({ at }) => at > shownEnd)
      .map(alsoHolding(plan.after[field])),
  );
  return { taken: touches.filter((one) => !amended.some(({ from }) => from === one)), amended, owed: [] };
}

/** A size that is met already. The first timer that would take it away goes back only that far, and this change owes the rest. */
function met({ asked, directions = {} }: Change, field: Field, plan: Plan, others: Owed[], end: number): Sharing[] {
  const size = asked[field];
  if (size === undefined) return [];
  const timers = inForce(others, field, plan.before).sort((a, b) => a.at - b.at);
  const sooner = timers.filter(({ at }) => at < end);
  // No timer lowers desired.
  const isPast = ({ original }: Owed) =>
    directions[field] === 'raise' ? field !== 'desired' && original < size : original > size;
  const [first, ...rest] = sooner.filter(isPast);
  if (!first) return [];
  const onTheWay = sooner.filter((one) => !isPast(one)).map(({ original }) => original);
  const { original } = rest.at(-1) ?? first;
  // A timer that would only go back to where the size is now has nothing left to do.
  const isSpent = size === plan.before[field];
  return [
    {
      taken: isSpent ? [first, ...rest] : rest,
      amended: [
        ...(isSpent ? [] : [{ from: first, to: { ...first, original: size } }]),
        ...timers.filter(({ at }) => at >= end).map(alsoHolding(size)),
      ],
      owed: Number.isFinite(end) ? [{ field, original, held: [size, plan.before[field], ...onTheWay], at: end }] : [],
    },
  ];
}

/** `inherited` are the timers whose size it wrote and whose debt it takes on. */
export function shareWithTimers(
  change: Change,
  plan: Plan,
  { waiting, touches }: { waiting: Owed[]; touches: Owed[] },
  end = Number.POSITIVE_INFINITY,
): Sharing & { inherited: Owed[] } {
  const { askedAtStart } = change;
  if (!askedAtStart) return { inherited: touches, taken: touches, amended: [], owed: [] };
  const written = outlasted(change, plan, touches, end);
  const others = waiting.filter((one) => !touches.includes(one));
  const unwritten = FIELDS.filter((field) => askedAtStart[field] === undefined);
  const all = [written, ...unwritten.flatMap((field) => met(change, field, plan, others, end))];
  return {
    inherited: written.taken,
    taken: all.flatMap(({ taken }) => taken),
    amended: all.flatMap(({ amended }) => amended),
    owed: all.flatMap(({ owed }) => owed),
  };
}
