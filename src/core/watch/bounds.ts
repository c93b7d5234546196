// Which bounds the bot's requests have set, and still answer for.
import { holdsLock, isUnderWay, mayHaveLanded, writeOf } from '../attempt/attempt.ts';
import { DAY } from '../duration.ts';
import type { GroupRef } from '../node-group/group.ts';
import { approvedAt, type Change, planOf, type Request } from '../request/request.ts';
import { BOUNDS } from '../sizes.ts';

export const WATCHED_FOR = 7 * DAY;

export type Bound = (typeof BOUNDS)[number];
export type Standing = { request: string; group: GroupRef; bound: Bound; value: number };
type Made = { request: string; change: Change; at: number };

/** A request that only took over a bound's timer or brought it back, as an extension or an undo may, answers for that bound from then on. */
function sets(change: Change, bound: Bound): boolean {
  const { before, after } = planOf(change);
  const { touches, restore, directions } = change;
  // With a start time it can owe a bound that another timer holds.
  const own = restore && !directions ? [...restore.owed, ...restore.closed] : [];
  const tookOver = change.asked[bound] === after[bound] && [...touches, ...own].some(({ field }) => field === bound);
  return mayHaveLanded(change.attempt) && (before[bound] !== after[bound] || tookOver);
}

/** An undo can bring back a timer for a bound that it did not set itself. */
const mayHaveRestored = ({ restore }: Change, bound: Bound) =>
  restore?.closed.some(
    ({ field, outcome, why }) => field === bound && (outcome === 'restored' || why === 'unanswered'),
  );

/** The last change to set a bound. One whose timer has put the bound back gives way to the change that it went back to. */
function lastToSet(made: Made[], bound: Bound): Made | undefined {
  let stack: Made[] = [];
  for (const one of made.filter(({ change }) => sets(change, bound) || mayHaveRestored(change, bound))) {
    const closed = one.change.restore?.closed.find(({ field, outcome }) => field === bound && outcome !== 'superseded');
    const isBack = closed?.outcome === 'restored' || closed?.why === 'back' || closed?.why === 'unanswered';
    const wentBackTo = ({ change }: Made) => isBack && planOf(change).after[bound] === closed?.value;
    stack = closed ? stack.slice(0, stack.findLastIndex(wentBackTo) + 1) : [...stack, one];
  }
  return stack.at(-1);
}

/** Where the bot cannot tell what it left a bound at, it cannot tell that someone changed it either. */
function isKnown(change: Change, bound: Bound): boolean {
  const { attempt, restore } = change;
  const owed = restore?.owed.find(({ field }) => field === bound);
  const isHeld = owed?.held.includes(planOf(change).after[bound]) ?? true;
  return attempt.state !== 'unknown' && isHeld && !restore?.unanswered?.includes(bound);
}

const madeIn = (requests: Request[], place: string): Made[] =>
  requests.flatMap((request) =>
    request.changes
      .filter((change) => change.place === place)
      .map((change) => ({
        request: request.id,
        change,
        at: writeOf(change.attempt)?.sentAt ?? Math.max(approvedAt(request), request.startsAt ?? 0),
      })),
  );

export function standingBounds(requests: Request[], place: string, now: number): Standing[] {
  const made = madeIn(requests, place).sort((a, b) => a.at - b.at);
  return [...new Set(made.map(({ change }) => change.group.arn))].flatMap((arn) => {
    const own = made.filter(({ change }) => change.group.arn === arn);
    return BOUNDS.flatMap((bound) => {
      const last = lastToSet(own, bound);
      if (!last || now - last.at > WATCHED_FOR) return [];
      const { request, change } = last;
      if (!isKnown(change, bound) || change.changedSince?.bounds.includes(bound)) return [];
      return [{ request, group: change.group, bound, value: planOf(change).after[bound] }];
    });
  });
}

/** The ARNs of the groups that the bot is changing, or has changed since `at`: a read from then says nothing of now. */
export const changingSince = (requests: Request[], place: string, at: number) =>
  madeIn(requests, place).flatMap(({ change: { attempt, restore, group } }) =>
    [attempt, restore?.attempt].some((one) => holdsLock(one) || (mayHaveLanded(one) && one.since >= at))
      ? group.arn
      : [],
  );

/** A change or a restore that is not through may yet leave a bound to watch. */
export const isUnsettled = (requests: Request[], place: string) =>
  madeIn(requests, place).some(({ change }) => isUnderWay(change.attempt) || isUnderWay(change.restore?.attempt));
