// Passes restores from earlier requests to a change that has just ended. It runs in the commit that frees the
// change's lock, so that no other writer can come between.
import { isApplied } from '../attempt/attempt.ts';
import { outcomeOf } from '../drain/drain.ts';
import { title } from '../group.ts';
import { say } from '../phrase.ts';
import type { Plan } from '../plan.ts';
import { drainOf } from '../removal/removal.ts';
import { type Change, cardOf, changeTo, endOf, planOf, type Request } from '../request/request.ts';
import { ofChange } from '../request/transition.ts';
import { assignments, FIELDS, type Field, type Sizes } from '../sizes.ts';
import type { Transition } from '../transition.ts';
import { close, describeOwed } from './ledger.ts';
import { lastOwed, type Owed, owedAfter, touched } from './plan.ts';

/** What earlier requests must do: give up `fields`, go back only as far as `limits`, and take `holds` for the bot's own. */
export type Handover = {
  kind: 'handover';
  arn: string;
  fields: Field[];
  limits: Partial<Sizes>;
  holds: Partial<Sizes>;
  isTimed: boolean;
};

/** The sizes of a change with a start time that another timer already meets, and would take away again. */
function metByTimers({ asked, askedAtStart, directions = {} }: Change, live: Sizes, waiting: Owed[], end?: number) {
  return FIELDS.flatMap((field) => {
    const [size, owed] = [asked[field], lastOwed(waiting, field, live)];
    if (size === undefined || !owed || !askedAtStart || askedAtStart[field] !== undefined) return [];
    // No timer lowers desired.
    const isLost = directions[field] === 'raise' ? field !== 'desired' && owed.original < size : owed.original > size;
    return isLost && (end === undefined || end > owed.at) ? [{ field, size, owed }] : [];
  });
}

/** A change with a start time gets no revision, so it takes over no timer that would keep it on for longer than its card said. */
function outlasting({ askedAtStart, touches: shown }: Change, plan: Plan, timers: Owed[], end?: number): Owed[] {
  if (!askedAtStart || end === undefined) return [];
  const shownEnd = Math.max(end, ...shown.map(({ at }) => at));
  return timers.filter((owed) => owed.at > shownEnd && lastOwed([owed], owed.field, plan.before));
}

/** What was asked, less the sizes that a drain never came to. */
function carriedOut({ asked, askedAtStart, removal }: Change, { after, removed }: Plan): Partial<Sizes> {
  if (!removal) return askedAtStart ?? asked;
  const isReached = (field: Field) => asked[field] === after[field] || (field === 'desired' && removed > 0);
  return Object.fromEntries(FIELDS.filter(isReached).map((field) => [field, asked[field]]));
}

/** A termination that no read settled may have lowered desired. */
function withUnsure({ removal }: Change, plan: Plan): Plan {
  const drain = drainOf(removal);
  const { after } = plan;
  return drain && outcomeOf(drain).unsure ? { ...plan, after: { ...after, desired: after.desired - 1 } } : plan;
}

export function handOver(change: Change, request: Request, waiting: Owed[], now: number): Transition<Change, Handover> {
  const { attempt, group, revives = [] } = change;
  const plan = planOf(change);
  const end = endOf(request, now);
  const landed = isApplied(attempt) || attempt.state === 'partial';
  // If this write did not land, earlier restores must stand; if it did, they will find the bound changed.
  if (!end && !landed && !revives.length) return { state: change };

  const asked = carriedOut(change, plan);
  const touches = landed || end ? touched(waiting, { asked, plan, timed: end !== undefined, revives }) : [];
  const standing = outlasting(change, plan, touches, end);
  const taken = touches.filter(({ field }) => !standing.some((owed) => owed.field === field));
  const met = metByTimers(change, plan.before, waiting, end).filter(({ owed }) => !touches.includes(owed));
  const held = met.map(({ field, size, owed }) => ({
    field,
    original: owed.original,
    held: [size, plan.before[field]],
    at: end ?? now,
  }));
  const revived = revives.filter(({ field }) => landed || !waiting.some((owed) => owed.field === field));
  const owed = end ? [...owedAfter(withUnsure(change, plan), taken, end, landed), ...held] : revived;

  // A timer that would only go back to where the size is now has nothing left to do.
  const spent = met.filter(({ field, size }) => size === plan.before[field]);
  const handover: Handover = {
    kind: 'handover',
    arn: group.arn,
    fields: [...taken, ...spent].map(({ field }) => field),
    limits: Object.fromEntries(met.filter((one) => !spent.includes(one)).map(({ field, size }) => [field, size])),
    holds: Object.fromEntries(standing.map(({ field }) => [field, plan.after[field]])),
    isTimed: owed.length > 0 || end !== undefined,
  };
  const onlyRaises = !owed.length && plan.after.desired > plan.before.desired && landed;
  const state = { ...change, touches, revives: undefined, timeUpAt: onlyRaises ? end : undefined };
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
  { arn, fields, limits, holds, isTimed }: Handover,
  now: number,
): Transition<Request> | undefined {
  const change = changeTo(earlier, arn);
  const owed = change?.restore?.owed ?? [];
  const taken = owed.filter(({ field }) => fields.includes(field));
  const limited = Object.fromEntries(
    owed.flatMap(({ field }) => (limits[field] === undefined ? [] : [[field, limits[field]]])),
  );
  const isNews = taken.length > 0 || assignments(limited) !== '';
  if (!change?.restore || !(isNews || owed.some(({ field }) => field in holds))) return undefined;

  const ledger = {
    ...change.restore,
    owed: owed.map((one) => ({
      ...one,
      original: limits[one.field] ?? one.original,
      held: one.held.concat(holds[one.field] ?? []),
    })),
  };
  if (!isNews) return ofChange(earlier, { state: { ...change, restore: ledger } });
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
