// A bound that a request set is no longer what it was left at. That is said once, and never fought.
import { type Group, title } from '../node-group/group.ts';
import { join, type Phrase, plainText, say } from '../phrase.ts';
import { changedFields } from '../plan.ts';
import { type Change, changeTo, planOf, type Request } from '../request/request.ts';
import { ofChange } from '../request/transition.ts';
import { assignments, formatSizes, type Sizes } from '../sizes.ts';
import { sequence, type Transition } from '../transition.ts';
import type { Bound, Standing } from './bounds.ts';
import type { Watch } from './watch.ts';

export type Difference = Standing & { sizes: Sizes };

const keyOf = ({ request, group, bound }: Standing) => `${request} ${group.arn} ${bound}`;

/** `judged` are the groups that this look may speak of. The effects are the differences seen on two looks running. */
export function compareBounds(watch: Watch, standing: Standing[], judged: Group[]): Transition<Watch, Difference> {
  const differences = standing.flatMap((one) => {
    const sizes = judged.find(({ ref }) => ref.arn === one.group.arn)?.sizes;
    return sizes && sizes[one.bound] !== one.value ? [{ ...one, sizes }] : [];
  });
  return {
    state: {
      ...watch,
      differing: differences.map(keyOf),
      requests: [...new Set(standing.map(({ request }) => request))],
    },
    effects: differences.filter((one) => watch.differing.includes(keyOf(one))),
  };
}

/** The bounds that a change set, as it left them. */
export const leftAt = (change: Change, bounds: Bound[]): Partial<Sizes> =>
  Object.fromEntries(bounds.map((bound) => [bound, planOf(change).after[bound]]));

/** Someone else has overwritten every size that it changed, which leaves nothing to undo or extend. */
export const isAllLost = (change: Change) =>
  change.changedSince !== undefined &&
  changedFields(planOf(change)).every((field) => change.changedSince?.bounds.some((bound) => bound === field));

/** Follow-through keeps the sizes that it reported only in its note, in this release as in 0.1. */
function wasReported(change: Change, bound: Bound): boolean {
  const { note } = change.attempt;
  const seen =
    note?.code === 'sizes-differ' && / is at (?<min>\d+)\/\d+\/(?<max>\d+)/.exec(plainText(note.text))?.groups;
  return seen ? Number(seen[bound]) !== planOf(change).after[bound] : false;
}

/** Lost while the change was being followed: the thread's reply then had no Reapply, and no second one comes. */
export const wasLostEarly = (change: Change) =>
  change.changedSince?.bounds.some((bound) => wasReported(change, bound)) ?? false;

function mark(change: Change, bounds: Bound[], sizes: Sizes, now: number): Transition<Change> {
  const { changedSince: earlier, restore } = change;
  const ends = restore?.owed.flatMap(({ field, at }) => (bounds.some((bound) => bound === field) ? at : [])) ?? [];
  const endsAt = ends.length ? Math.max(...ends) : earlier?.endsAt;
  const detail = `${assignments(leftAt(change, bounds))} no longer holds`;
  return {
    state: { ...change, changedSince: { at: now, sizes, bounds: [...(earlier?.bounds ?? []), ...bounds], endsAt } },
    events: [{ event: 'changed_since', result: sizes, detail }],
  };
}

/** One notice for all of a request's groups. Undefined if there is nothing new. */
export function reportChanged(request: Request, differences: Difference[], now: number) {
  const found = request.changes.flatMap((change) => {
    const own = differences.filter((one) => one.request === request.id && one.group.arn === change.group.arn);
    const bounds = own.map(({ bound }) => bound).filter((bound) => !change.changedSince?.bounds.includes(bound));
    // A change that is still being followed into service reports a difference by itself.
    return own[0] && bounds.length && change.attempt.state !== 'applied' ? [{ change, bounds, ...own[0] }] : [];
  });
  if (!found.length) return undefined;

  const lines = found.flatMap(({ change, bounds, sizes }): Phrase[] => {
    const news = bounds.filter((bound) => !wasReported(change, bound));
    const line = say`${title(change.group)} no longer has ${assignments(leftAt(change, news))}: it is now at ${formatSizes(sizes)} (min/desired/max).`;
    return news.length ? [line] : [];
  });
  const text = say`${join(lines, '\n')}\nNo request of mine did that, and I leave it as it is. If Terraform or the like did, change it there too, or it will be undone again.`;
  return sequence(
    request,
    ...found.map(({ group, bounds, sizes }) => (state: Request) => {
      const change = changeTo(state, group.arn);
      return change && ofChange(state, mark(change, bounds, sizes, now));
    }),
    (state) => lines.length > 0 && { state, notices: [{ code: 'changed-since', text, mention: [request.requester] }] },
  );
}
