// Just before a change begins: one that takes running nodes goes ahead only with the nodes that its card named.

import type { Cluster } from '../cluster/cluster.ts';
import { recheckChoice } from '../drain/choice.ts';
import { withCautionsOf } from '../drain/forecast.ts';
import { listFew, shortName } from '../drain/instance.ts';
import type { Survey } from '../drain/places.ts';
import { title } from '../names.ts';
import type { Group } from '../node-group/group.ts';
import { asSizes } from '../node-group/plan.ts';
import { type Message, type Refused, refuse, say } from '../phrase.ts';
import { changedFields } from '../plan.ts';
import type { Replanned } from '../preview/preview.ts';
import { isTemporary } from '../reasons.ts';
import type { Change } from '../request/change.ts';
import { changesIn, type Request } from '../request/request.ts';
import { isGroup } from '../resource/resource.ts';
import type { Obstacle, Writable } from '../steps/step.ts';
import {
  besideChange,
  drainStepOf,
  drains,
  isReplacement,
  nodeChoiceOf,
  removalInput,
  type Surveyed,
  takesNodes,
  undrainableReason,
  withChosenNodes,
  withDrainSteps,
} from './choose.ts';
import { stillNamed } from './remove-by-name.ts';
import { replacementRefusal, withNodesToReplace, withReplacementSteps } from './replace.ts';

/** Whether the next plan of this change needs the cluster's nodes and pods. Any other change does not wait for Kubernetes. */
export function needsSurvey(request: Request, change: Change, cluster: Cluster): boolean {
  const code = change.progress.state === 'queued' ? change.progress.note?.code : undefined;
  const wasAskedFor = code === 'survey-needed' || code === 'kubernetes-unreadable' || code === 'surplus-instances';
  return drains(request, cluster) && (drainStepOf(change) !== undefined || wasAskedFor);
}

function chooseAgain(
  request: Request,
  change: Change,
  { fresh, revise }: Replanned,
  cluster: Cluster,
  group: Group,
  survey: Survey,
): Replanned | Refused {
  const shown = nodeChoiceOf(change);
  const beside = besideChange(change, request.changes);
  const purpose = shown?.purpose ?? 'remove';
  const input = { ...removalInput(cluster, group, survey, asSizes(fresh.preview.after).desired), purpose, beside };
  // The pods of the card's earlier groups may have moved to this group's nodes, and the card has warned of those already.
  const earlier = changesIn(request, change.clusterId)
    .filter(({ progress }) => progress.state === 'ended')
    .flatMap((other) => nodeChoiceOf(other) ?? []);
  const checked = shown && recheckChoice(withCautionsOf(shown, earlier), input);
  if (checked?.kind === 'refused') return checked;
  if (checked?.kind === 'holds' && !revise) {
    const { choice } = checked;
    if (choice.byName && !choice.instances.length && !changedFields(fresh.preview).length)
      return refuse(
        'none-left',
        say`Something else removed ${listFew(choice.gone.map(shortName))} from ${title(group.ref)}, and no other node is approved to go.`,
      );
    return {
      kind: 'planned',
      fresh:
        purpose === 'replace'
          ? withReplacementSteps(fresh, choice, group, survey)
          : withDrainSteps(fresh, choice, beside.lowered),
    };
  }

  const why: Message =
    checked?.kind === 'revise'
      ? checked.why
      : (revise ?? {
          code: 'moved',
          text: say`${title(group.ref)} has running nodes to drain, which the card must name.`,
        });
  const named = stillNamed(change, group, { kind: 'survey', survey });
  if (named?.length === 0) return { kind: 'refused', refusal: why };
  const chosen =
    purpose === 'replace'
      ? withNodesToReplace(fresh, cluster, group, survey, named ?? [])
      : withChosenNodes(fresh, { ...input, named });
  if (chosen.kind === 'chosen') return { kind: 'planned', fresh: chosen.change, revise: revise ?? why };
  return refuse(
    chosen.refusal.code,
    checked?.kind === 'revise' && chosen.refusal.code === 'no-place'
      ? why.text
      : say`${why.text} ${chosen.refusal.text}`,
  );
}

/** Returns `replanned` as it is for a change that takes no running node, or that does not drain. */
export function recheckNodes(
  request: Request,
  change: Change,
  replanned: Replanned,
  writable: Writable,
  surveyed?: Surveyed,
): Replanned | Obstacle {
  const { cluster, resource } = writable;
  const choice = nodeChoiceOf(change);
  if (!drains(request, cluster)) {
    const text = say`${cluster.alias} is no longer set up to drain (kubernetes).`;
    return choice ? { kind: 'over', why: { code: 'policy-changed', text } } : replanned;
  }
  if (!isGroup(resource) || (!takesNodes(replanned.fresh) && !choice?.byName)) return replanned;
  const ruledOut = isReplacement(change) ? replacementRefusal(cluster, resource) : undrainableReason(request, resource);
  if (ruledOut) return { kind: 'over', why: ruledOut.refusal };
  if (!surveyed) return { kind: 'unread', why: { code: 'survey-needed', text: say`I have yet to read Kubernetes.` } };
  const chosen =
    surveyed.kind === 'refused'
      ? surveyed
      : chooseAgain(request, change, replanned, cluster, resource, surveyed.survey);
  return chosen.kind === 'refused'
    ? { kind: isTemporary(chosen.refusal) ? 'unread' : 'over', why: chosen.refusal }
    : chosen;
}
