// From an approval to the first step of each change.

import { endWithoutWrite, returnApproval, revise } from '../approval/endings.ts';
import { authorityGap, withApprovalRules } from '../approval/rules.ts';
import { findCluster } from '../cluster/cluster.ts';
import { title } from '../names.ts';
import { join, type Message, say } from '../phrase.ts';
import type { Replanned } from '../preview/preview.ts';
import { isTemporary } from '../reasons.ts';
import { type Change, clusterOf, endQueued, queuedAt, withProgress } from '../request/change.ts';
import { type Request, unchangedEntry } from '../request/request.ts';
import { hasStartTime } from '../request/timing.ts';
import { sameSizes } from '../sizes.ts';
import type { Transition } from '../transition.ts';
import { postpone } from '../write/attempt.ts';
import type { Effect, ExecutionInput } from './input.ts';
import { mustWaitForEarlierChange } from './one-at-a-time.ts';
import { updateChanges } from './record-change.ts';
import { beginChange, requeue } from './run-steps.ts';
import { beginBy, replan, type Verdict } from './second-plan.ts';

type Next = Transition<Change, Effect>;

function followVerdict(request: Request, change: Change, verdict: Verdict, input: ExecutionInput): Next | undefined {
  const { progress } = change;
  const { now } = input;
  if (progress.state !== 'queued') return undefined;
  const isStart = hasStartTime(request);
  if (verdict.kind === 'planned') {
    if (verdict.revise) return endQueued(change, isStart ? 'skipped' : 'failed', verdict.revise, now);
    if (mustWaitForEarlierChange(request, verdict.fresh))
      return { state: withProgress(change, { ...queuedAt(now, 'earlier-change'), unanswered: progress.unanswered }) };
    return beginChange(request, change, progress, verdict.fresh, input);
  }
  const { kind, why } = verdict;
  // Someone is there to ask again after a freeze, unless the change has a start time.
  if (kind !== 'over' && isTemporary(why) && (isStart || why.code !== 'frozen')) {
    const limit = beginBy(request, change);
    const text = say`${title(change.resource)} has to wait, and I will keep trying until ${{ time: limit }}. ${why.text}`;
    return {
      state: requeue(request, change, postpone(progress, now, why, limit)),
      notices: why.code === 'frozen' ? [{ code: 'start-delayed', text, once: 'start-frozen' }] : [],
    };
  }
  return endQueued(change, kind === 'unchanged' || (isStart && why.code === 'moved') ? 'skipped' : 'failed', why, now);
}

/** Once anything has been sent, the request cannot go back to its card. So a change that no longer fits ends by itself. */
export function beginAlone(request: Request, change: Change, input: ExecutionInput): Next | undefined {
  if (request.calledOff) return endQueued(change, 'skipped', request.calledOff, input.now);
  const verdict = replan(request, change, input);
  const cluster = clusterOf(input.config, change);
  const gap =
    cluster &&
    verdict.kind === 'planned' &&
    !verdict.revise &&
    authorityGap(request, cluster, change.clusterId, [verdict.fresh], input.emergencyUse);
  return followVerdict(request, change, gap ? { kind: 'over', why: gap } : verdict, input);
}

const isAsShown = ({ changes }: Request, fresh: Change[]) =>
  changes.every(({ resource, preview }) =>
    fresh.some((one) => one.resource.id === resource.id && sameSizes(one.preview.before, preview.before)),
  );

/** While nothing has been sent, the changes go ahead together or not at all. */
export function beginTogether(request: Request, input: ExecutionInput): Transition<Request, Effect> {
  const { config, emergencyUse, now } = input;
  const judged = request.changes.map((change) => ({
    resource: change.resource,
    verdict: replan(request, change, input),
  }));
  const verdicts = judged.map(({ verdict }) => verdict);
  const reasonFor = (kind: Exclude<Verdict, Replanned>['kind']) =>
    verdicts.flatMap((one) => (one.kind === kind ? one.why : []))[0];
  const followAll = (instead?: Verdict) =>
    updateChanges(request, input, (change, latest) => {
      const verdict = instead ?? judged.find(({ resource }) => resource.id === change.resource.id)?.verdict;
      return verdict && followVerdict(latest, change, verdict, input);
    });

  const [over, blocked, unread, unchanged] = [
    reasonFor('over'),
    reasonFor('blocked'),
    reasonFor('unread'),
    reasonFor('unchanged'),
  ];
  const planned = verdicts.filter((verdict) => verdict.kind === 'planned');
  if (over) return endWithoutWrite(request, over, now);
  if (blocked) return returnApproval(request, blocked);
  if (unread) return followAll({ kind: 'unread', why: unread });
  if (unchanged && !planned.length) return endWithoutWrite(request, unchanged, now);

  const fresh = planned.map((verdict) => verdict.fresh);
  const moves = planned.flatMap(({ revise }) => (revise ? [revise.text] : []));
  const [gap] = request.approvalRules.flatMap((rules) => {
    const cluster = findCluster(config, rules);
    return (cluster && authorityGap(request, cluster, rules.clusterId, fresh, emergencyUse)) ?? [];
  });
  const objection: Message | undefined = moves.length ? { code: 'moved', text: join(moves, '\n') } : gap;
  if (!objection) return followAll();
  // The card's numbers still hold, so other people's approvals stay. The card loses its Emergency button.
  if (objection.code === 'emergency-spent' && isAsShown(request, fresh))
    return returnApproval(withApprovalRules(request, config, emergencyUse), objection);
  const arrived = judged.flatMap(({ resource, verdict }) =>
    verdict.kind === 'unchanged' ? [unchangedEntry(resource, verdict.sizes)] : [],
  );
  return revise({ ...request, changes: fresh, unchanged: [...request.unchanged, ...arrived] }, objection, input);
}
