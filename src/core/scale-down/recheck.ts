// Just before a change begins: one that takes running nodes goes ahead only with the nodes that its card named.

import type { Cluster } from '../cluster/cluster.ts';
import type { Survey } from '../drain/candidates.ts';
import { recheckChoice } from '../drain/choice.ts';
import { listFew, shortName } from '../drain/instance.ts';
import { title } from '../names.ts';
import type { Group } from '../node-group/group.ts';
import { asSizes } from '../node-group/plan.ts';
import { type Message, type Refused, refuse, say } from '../phrase.ts';
import { changedFields } from '../plan.ts';
import type { Replanned } from '../preview/preview.ts';
import { isTemporary } from '../reasons.ts';
import type { Change } from '../request/change.ts';
import type { Request } from '../request/request.ts';
import type { Obstacle, Writable } from '../steps/step.ts';
import {
  drainStepOf,
  drains,
  instancesOfOthers,
  type Surveyed,
  takesNodes,
  undrainableReason,
  withChosenNodes,
  withDrainSteps,
} from './choose.ts';
import { stillNamed } from './remove-by-name.ts';

/** Whether the next plan of this change needs the cluster's nodes and pods. Any other change does not wait for Kubernetes. */
export function needsSurvey(request: Request, change: Change, cluster: Cluster): boolean {
  const code = change.progress.state === 'queued' ? change.progress.note?.code : undefined;
  return (
    drains(request, cluster) &&
    (drainStepOf(change) !== undefined || code === 'survey-needed' || code === 'kubernetes-unreadable')
  );
}

function chooseAgain(
  request: Request,
  change: Change,
  { fresh, revise }: Replanned,
  group: Group,
  survey: Survey,
): Replanned | Refused {
  const choice = drainStepOf(change)?.choice;
  const alsoGoing = instancesOfOthers(change, request.changes);
  const checked =
    choice && recheckChoice(choice, { ...survey, group, alsoGoing, desired: asSizes(fresh.preview.after).desired });
  if (checked?.kind === 'holds' && !revise) {
    const { byName, gone } = checked.choice;
    if (!byName || changedFields(fresh.preview).length)
      return { kind: 'planned', fresh: withDrainSteps(fresh, checked.choice) };
    return refuse(
      'none-left',
      say`${listFew(gone.map(shortName))} left ${title(group.ref)} by another hand, and no other node is approved to go.`,
    );
  }
  const why: Message =
    checked?.kind === 'revise'
      ? checked.why
      : { code: 'moved', text: say`${title(group.ref)} has running nodes to drain, which the card must name.` };
  const surveyed = { kind: 'survey' as const, survey };
  const named = stillNamed(change, group, surveyed);
  if (named?.length === 0) return { kind: 'refused', refusal: why };
  const chosen = withChosenNodes(fresh, group, surveyed, named, alsoGoing);
  if (chosen.kind === 'refused') return refuse(chosen.refusal.code, say`${why.text} ${chosen.refusal.text}`);
  return { kind: 'planned', fresh: chosen.change, revise: revise ?? why };
}

/** Returns `replanned` as it is for a change that takes no running node, or that does not drain. */
export function recheckNodes(
  request: Request,
  change: Change,
  replanned: Replanned,
  { cluster, resource }: Writable,
  surveyed?: Surveyed,
): Replanned | Obstacle {
  const choice = drainStepOf(change)?.choice;
  if (!drains(request, cluster)) {
    const text = say`${cluster.alias} is no longer set up to drain (kubernetes).`;
    return choice ? { kind: 'over', why: { code: 'policy-changed', text } } : replanned;
  }
  if (!takesNodes(replanned.fresh) && !choice?.byName) return replanned;
  const undrainable = undrainableReason(request, resource);
  if (undrainable) return { kind: 'over', why: undrainable.refusal };
  if (!surveyed) return { kind: 'unread', why: { code: 'survey-needed', text: say`I have yet to read Kubernetes.` } };
  const chosen =
    surveyed.kind === 'refused' ? surveyed : chooseAgain(request, change, replanned, resource, surveyed.survey);
  return chosen.kind === 'refused'
    ? { kind: isTemporary(chosen.refusal) ? 'unread' : 'over', why: chosen.refusal }
    : chosen;
}
