// Passes restores from earlier requests to a change that has just ended. It runs in the commit that frees the
// change's lock, so that no other writer can come between.
import { isApplied } from '../attempt/attempt.ts';
import { drainOutcomeOf } from '../drain/drain.ts';
import { title } from '../node-group/group.ts';
import { say } from '../phrase.ts';
import type { Plan } from '../plan.ts';
import { drainOf } from '../removal/removal.ts';
import { type Change, cardOf, changeTo, endOf, planOf, type Request } from '../request/request.ts';
import { ofChange } from '../request/transition.ts';
import { FIELDS, type Field, type Sizes } from '../sizes.ts';
import { type Sharing, shareWithTimers } from '../start/other-timers.ts';
import type { Transition } from '../transition.ts';
import { close, describeOwed } from './ledger.ts';
import { type Owed, owedAfter, touched } from './plan.ts';

/** What earlier requests must do with their timers: give up those in `taken`, and go on with those in `amended`. */
export type Handover = Pick<Sharing, 'taken' | 'amended'> & { kind: 'handover'; arn: string; isTimed: boolean };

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
  return drain && drainOutcomeOf(drain).unsure ? { ...plan, after: { ...after, desired: after.desired - 1 } } : plan;
}

export function handOver(change: Change, request: Request, waiting: Owed[], now: number): Transition<Change, Handover> {
  const { attempt, group, removal } = change;
  const plan = planOf(change);
  // A drain that stopped early may not have come to the bound whose timer it was to bring back.
  const revives = (change.revives ?? []).filter(
    ({ field, held }) => !removal || field === 'desired' || held.includes(plan.after[field]),
  );
  const end = endOf(request, now);
  const landed = isApplied(attempt) || attempt.state === 'partial';
  // If this write did not land, earlier restores must stand; if it did, they will find the bound changed.
  if (!end && !landed && !revives.length) return { state: change };

  const asked = carriedOut(change, plan);
  const touches = landed || end ? touched(waiting, { asked, plan, timed: end !== undefined, revives }) : [];
  const { inherited, taken, amended, owed: held } = shareWithTimers(change, plan, { waiting, touches }, end);
  const revived = revives.filter(({ field }) => landed || !waiting.some((owed) => owed.field === field));
  const owed = end ? [...owedAfter(withUnsure(change, plan), inherited, end, landed), ...held] : revived;

  const isTimed = owed.length > 0 || end !== undefined;
  const handover: Handover = { kind: 'handover', arn: group.arn, taken, amended, isTimed };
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

const isSame = (a: Owed, b: Owed) => a.field === b.field && a.at === b.at && a.original === b.original;

/** An earlier request's side of a handover to `heir`. */
export function yieldTo(
  earlier: Request,
  heir: Request,
  handover: Handover,
  now: number,
): Transition<Request> | undefined {
  const { arn, isTimed } = handover;
  const change = changeTo(earlier, arn);
  const owed = change?.restore?.owed ?? [];
  const taken = owed.filter((one) => handover.taken.some((other) => isSame(one, other)));
  const amended = handover.amended.filter(({ from }) => owed.some((one) => isSame(one, from)));
  if (!change?.restore || (!taken.length && !amended.length)) return undefined;

  const ledger = {
    ...change.restore,
    owed: owed.map((one) => amended.find(({ from }) => isSame(one, from))?.to ?? one),
  };
  const limited = describeOwed(amended.flatMap(({ from, to }) => (from.original === to.original ? [] : to)));
  if (!taken.length && !limited) return ofChange(earlier, { state: { ...change, restore: ledger } });
  const { state, events } = close(
    ledger,
    taken.map(({ field }) => ({ field, outcome: 'superseded' })),
    now,
  );
  const name = title(change.group);
  const deeds = [
    taken.length && `${isTimed ? 'took over' : 'cancelled'} the restore of ${name} to ${describeOwed(taken)}`,
    limited && `lets this timer take ${name} back only as far as ${limited}`,
  ];
  const text = say`A later request by ${{ person: heir.requester }} ${deeds.filter(Boolean).join(', and ')}: ${cardOf(heir)}`;
  return ofChange(earlier, {
    state: { ...change, restore: { ...state, reported: state.closed.length } },
    events,
    notices: [{ code: 'superseded', text, mention: [earlier.requester] }],
  });
}
