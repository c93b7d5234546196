// The second plan. An approval covers an effect: a change is sent only if the live group still gives that effect.
import type { Observation } from '../attempt/observation.ts';
import { type Cluster, type Config, findCluster } from '../cluster/cluster.ts';
import { listFew, shortName } from '../drain/instance.ts';
import { MINUTE, NEVER } from '../duration.ts';
import { type Freeze, freezeRefusal } from '../freeze/freeze.ts';
import { type Group, isUpdating, sameGroup, title, unavailableReason } from '../node-group/group.ts';
import { type Message, say } from '../phrase.ts';
import { changedFields } from '../plan.ts';
import { passesWithTime, UNCONFIGURED } from '../reasons.ts';
import {
  drains,
  goingBeside,
  renameNodes,
  type Surveyed,
  stillNamed,
  takesNodes,
  undrainable,
} from '../removal/naming.ts';
import { previewChange } from '../request/preview.ts';
import { approvedAt, type Change, extrasOf, homeOf, isTimed, type Request } from '../request/request.ts';
import type { Owed } from '../restore/plan.ts';
import { amount, formatSizes, type Sizes, sameBounds } from '../sizes.ts';
import { askedAtStart, lowersAnything, restoreToAwait } from '../start/direction.ts';
import { lastChanceAt } from '../start/timers.ts';
import type { EmergencyUse } from './emergency.ts';
import { policyRefusal } from './terms.ts';

export const APPROVAL_LIFE = 10 * MINUTE;

/** All that a step knows besides the request. The maps go by group ARN, and hold the changes that are due. */
export type Circumstances = {
  config: Config;
  freezes: Freeze[];
  observations: Map<string, Observation>;
  /** What other requests owe. */
  waiting: Map<string, Owed[]>;
  spent: Map<string, EmergencyUse>;
  /** At a start time, by place: why its approvals no longer stand, or cannot be checked. */
  doubts: Map<string, Message>;
  newToken(): string;
  now: number;
};

export type Verdict =
  | { kind: 'go'; fresh: Change; cluster: Cluster; group: Group; readAt: number }
  | { kind: 'moved'; fresh: Change; why: Message }
  | { kind: 'there'; sizes: Sizes; why: Message }
  /** `blocked` passes with time or an unfreeze, `unread` when AWS answers again, `over` never. */
  | { kind: 'blocked' | 'unread' | 'over'; why: Message };

/** Nothing is sent after this. */
export function sendBy(request: Request, { removal }: Change): number {
  if (request.startsAt !== undefined) return lastChanceAt(request);
  const turnAt = removal && 'turnAt' in removal ? removal.turnAt : undefined;
  return Math.min((turnAt ?? approvedAt(request)) + APPROVAL_LIFE, request.endsAt ?? Number.POSITIVE_INFINITY);
}

export const endPassed = ({ endsAt = NEVER }: Request, now: number): Message | undefined =>
  now >= endsAt ? { code: 'too-late', text: say`Its end has passed.` } : undefined;

export function tooLate(request: Request, change: Change, now: number): Message | undefined {
  const { attempt } = change;
  if (now < sendBy(request, change)) return undefined;
  const limit = request.startsAt === undefined ? '10 minutes after the approval' : 'an hour after the start';
  const rule = endPassed(request, now)?.text ?? `I send nothing more than ${limit}.`;
  return { code: 'too-late', text: say`${rule}${attempt.note ? say` The last obstacle: ${attempt.note.text}` : ''}` };
}

/** The live group, if nothing stands between it and a write. */
export function reach(request: Request, change: Change, { config, freezes, observations, doubts }: Circumstances) {
  const stop = (kind: 'blocked' | 'unread' | 'over', why: Message) => ({ kind, why });
  const cluster = findCluster(config, homeOf(change));
  const observation = observations.get(change.group.arn);
  if (!cluster) return stop('over', UNCONFIGURED);
  const refusal = policyRefusal(request, cluster, change);
  if (refusal) return stop('over', refusal);
  const doubt = doubts.get(change.place);
  if (doubt && doubt.code !== 'lookup-failed') return stop('over', doubt);
  if (doubt && lowersAnything(change)) return stop('unread', doubt);
  const frozen = freezeRefusal(freezes, cluster, change.group.name);
  if (frozen) return stop('blocked', frozen);
  if (!observation) return stop('unread', { code: 'slow', text: say`I have yet to read ${title(change.group)}.` });

  const found = sameGroup(change.group, observation.reading);
  if ('why' in found) return stop(found.lasting ? 'over' : 'unread', found.why);
  const unavailable = unavailableReason(found.group);
  if (unavailable) return stop(isUpdating(found.group) ? 'blocked' : 'over', unavailable);
  return { kind: 'reached' as const, cluster, group: found.group, readAt: observation.at };
}

function askedNow(request: Request, change: Change, group: Group, surveyed?: Surveyed) {
  const live = group.sizes;
  const named = stillNamed(change, group, surveyed);
  if (named) return { asked: { ...change.asked, desired: live.desired - named.length } };
  if (request.startsAt !== undefined) return askedAtStart(change, live);
  // An extension names desired only to take over its restore. It means the live value, whatever that is by now.
  const keepsDesired = request.verb === 'extend' && change.asked.desired !== undefined;
  return { asked: keepsDesired ? { ...change.asked, desired: live.desired } : change.asked };
}

/** A change that takes running nodes goes ahead only with those that its card named. */
function withNodes(
  request: Request,
  change: Change,
  verdict: Extract<Verdict, { fresh: Change }>,
  { cluster, group }: { cluster: Cluster; group: Group },
  surveyed?: Surveyed,
): Verdict {
  const { fresh } = verdict;
  if (!drains(request, cluster))
    return change.removal
      ? {
          kind: 'over',
          why: { code: 'policy-changed', text: say`${cluster.alias} is no longer set up to drain (kubernetes).` },
        }
      : verdict;
  if (!takesNodes(fresh) && !change.removal?.choice.byName) return verdict;
  const barred = undrainable(request, group);
  if (barred) return { kind: 'over', why: barred.refusal };
  if (!surveyed) return { kind: 'unread', why: { code: 'slow', text: say`I have yet to read Kubernetes.` } };

  const alsoGoing = goingBeside(change, request.changes);
  const renamed = renameNodes(change, fresh, { group, alsoGoing }, surveyed, verdict.kind === 'moved');
  if (renamed.kind === 'refused')
    return { kind: passesWithTime(renamed.refusal) ? 'unread' : 'over', why: renamed.refusal };
  if (renamed.kind === 'revise')
    return { kind: 'moved', fresh: renamed.fresh, why: verdict.kind === 'moved' ? verdict.why : renamed.why };
  const { byName, gone = [] } = renamed.fresh.removal?.choice ?? {};
  if (!byName || changedFields(fresh.preview).length) return { ...verdict, fresh: renamed.fresh };
  const text = say`${listFew(gone.map(shortName))} left ${title(group.ref)} by another hand, and no other node is approved to go.`;
  return { kind: 'over', why: { code: 'none-left', text } };
}

type Reached = Extract<ReturnType<typeof reach>, { kind: 'reached' }>;

function judge(request: Request, change: Change, reached: Reached, circumstances: Circumstances): Verdict {
  const { now } = circumstances;
  const { cluster, group } = reached;
  const surveyed = circumstances.observations.get(group.ref.arn)?.surveyed;
  const wanted = askedNow(request, change, group, surveyed);
  if ('why' in wanted) return { kind: 'over', why: wanted.why };
  const { surroundings, revives } = change;
  const waiting = circumstances.waiting.get(group.ref.arn) ?? [];
  const hasStart = request.startsAt !== undefined;
  const wish = {
    cluster,
    group,
    ...wanted,
    waiting,
    surroundings,
    revives,
    timed: isTimed(request),
    extras: extrasOf(request, now),
  };
  const previewed = previewChange(
    wish,
    now,
    change.removal?.choice.byName || (hasStart && waiting.some(({ field }) => change.asked[field] !== undefined)),
  );
  if (previewed.kind === 'refused') return { kind: 'over', why: previewed.refusal };

  const name = title(change.group);
  if (previewed.kind === 'unchanged') {
    const text = say`${name} is already at ${formatSizes(group.sizes)}, so there was nothing to write.`;
    return { kind: 'there', sizes: group.sizes, why: { code: 'already-there', text } };
  }
  const fresh = { ...previewed.change, place: change.place };
  const { before, removed } = fresh.preview;
  const removesMore = removed > change.preview.removed;
  if ((hasStart || sameBounds(before, change.preview.before)) && !removesMore)
    return withNodes(request, change, { ...reached, kind: 'go', fresh }, reached, surveyed);

  const cost = removesMore
    ? ` This would now remove ${amount(removed, group.ref.unit)}, not ${change.preview.removed}.`
    : '';
  const text = say`${name} moved from ${formatSizes(change.preview.before)} to ${formatSizes(before)} since the preview.${cost}`;
  return withNodes(request, change, { kind: 'moved', fresh, why: { code: 'moved', text } }, reached, surveyed);
}

export function replan(request: Request, change: Change, circumstances: Circumstances): Verdict {
  const { waiting, now } = circumstances;
  const late = tooLate(request, change, now);
  if (late) return { kind: 'over', why: late };
  const reached = reach(request, change, circumstances);
  if (reached.kind !== 'reached') return reached;
  const verdict = judge(request, change, reached, circumstances);
  const isLeftAlone = request.startsAt !== undefined && (verdict.kind === 'over' || verdict.kind === 'moved');
  const why = isLeftAlone && restoreToAwait(reached.group, waiting.get(change.group.arn) ?? [], now);
  return why ? { kind: 'blocked', why } : verdict;
}
