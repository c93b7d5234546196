// Passes restores from earlier requests to a change that has just ended. It runs in the commit that frees the
// change's lock, so that no other writer can come between.
import { isApplied } from '../attempt/attempt.ts';
import { title } from '../group.ts';
import { say } from '../phrase.ts';
import { type Change, cardOf, changeTo, endOf, planOf, type Request } from '../request/request.ts';
import { ofChange } from '../request/transition.ts';
import { assignments, BOUNDS, type Field, type Sizes } from '../sizes.ts';
import type { Transition } from '../transition.ts';
import { close, describeOwed } from './ledger.ts';
import { lastOwed, type Owed, owedAfter, touched } from './plan.ts';

/** What earlier requests must do: give up `fields`, and go back only as far as `limits`. */
export type Handover = { kind: 'handover'; arn: string; fields: Field[]; limits: Partial<Sizes>; isTimed: boolean };

/** The bounds of a change with a start time that another timer already meets, and would take away again. */
function metByTimers({ asked, askedAtStart, directions = {} }: Change, live: Sizes, waiting: Owed[], end?: number) {
  return BOUNDS.flatMap((field) => {
    const [size, owed] = [asked[field], lastOwed(waiting, field, live)];
    if (size === undefined || !owed || !askedAtStart || askedAtStart[field] !== undefined) return [];
    const isLost = directions[field] === 'raise' ? owed.original < size : owed.original > size;
    return isLost && (end === undefined || end > owed.at) ? [{ field, size, owed }] : [];
  });
}

export function handOver(change: Change, request: Request, waiting: Owed[], now: number): Transition<Change, Handover> {
  const { attempt, group, revives = [] } = change;
  const plan = planOf(change);
  const end = endOf(request, now);
  const landed = isApplied(attempt) || attempt.state === 'partial';
  // If this write did not land, earlier restores must stand; if it did, they will find the bound changed.
  if (!end && !landed && !revives.length) return { state: change };

  const asked = change.askedAtStart ?? change.asked;
  const taken = landed || end ? touched(waiting, { asked, plan, timed: end !== undefined, revives }) : [];
  const met = metByTimers(change, plan.before, waiting, end).filter(({ owed }) => !taken.includes(owed));
  const held = met.map(({ field, size, owed }) => ({
    field,
    original: owed.original,
    held: [size, plan.before[field]],
    at: end ?? now,
  }));
  const revived = revives.filter(({ field }) => landed || !waiting.some((owed) => owed.field === field));
  const owed = end ? [...owedAfter(plan, taken, end, landed), ...held] : revived;

  // A timer that would only go back to where the size is now has nothing left to do.
  const spent = met.filter(({ field, size }) => size === plan.before[field]);
  const handover: Handover = {
    kind: 'handover',
    arn: group.arn,
    fields: [...taken, ...spent].map(({ field }) => field),
    limits: Object.fromEntries(met.filter((one) => !spent.includes(one)).map(({ field, size }) => [field, size])),
    isTimed: owed.length > 0 || end !== undefined,
  };
  const onlyRaises = !owed.length && plan.after.desired > plan.before.desired && landed;
  const state = { ...change, touches: taken, revives: undefined, timeUpAt: onlyRaises ? end : undefined };
  if (!owed.length) return { state, effects: [handover] };

  const until = new Date(Math.max(...owed.map(({ at }) => at))).toISOString();
  return {
    state: { ...state, restore: { owed, closed: [], reported: 0, retryAt: now, writing: [] } },
    events: [{ event: 'restore_scheduled', restore: true, until, detail: describeOwed(owed) }],
    effects: [handover],
  };
}

/** An earlier request's side of a handover to `heir`. */
export function yieldTo(
  earlier: Request,
  heir: Request,
  { arn, fields, limits, isTimed }: Handover,
  now: number,
): Transition<Request> | undefined {
  const change = changeTo(earlier, arn);
  const owed = change?.restore?.owed ?? [];
  const taken = owed.filter(({ field }) => fields.includes(field));
  const limited = Object.fromEntries(
    owed.flatMap(({ field }) => (limits[field] === undefined ? [] : [[field, limits[field]]])),
  );
  if (!change?.restore || (!taken.length && !assignments(limited))) return undefined;

  const ledger = {
    ...change.restore,
    owed: owed.map((one) => ({ ...one, original: limits[one.field] ?? one.original })),
  };
  const { state, events } = close(
    ledger,
    taken.map(({ field }) => ({ field, outcome: 'superseded' })),
    now,
  );
  const name = title(change.group);
  const deeds = [
    taken.length && `${isTimed ? 'took over' : 'cancelled'} the restore of ${name} to ${describeOwed(taken)}`,
    assignments(limited) && `lets this timer take ${name} back only as far as ${assignments(limited)}`,
  ];
  const text = say`A later request by ${{ person: heir.requester }} ${deeds.filter(Boolean).join(', and ')}: ${cardOf(heir)}`;
  return ofChange(earlier, {
    state: { ...change, restore: { ...state, reported: state.closed.length } },
    events,
    notices: [{ code: 'superseded', text, mention: [earlier.requester] }],
  });
}
