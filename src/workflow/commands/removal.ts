// What Kubernetes and IAM add to the card of a scale-down. No other card asks them anything.

import { type Cluster, readsKubernetes } from '../../core/cluster/cluster.ts';
import type { CommandOptions } from '../../core/command/command.ts';
import type { Beside } from '../../core/drain/choice.ts';
import { terminationRefusal, terminationWarning } from '../../core/drain/termination-right.ts';
import { SECOND } from '../../core/duration.ts';
import { title } from '../../core/names.ts';
import type { Group } from '../../core/node-group/group.ts';
import { listSome, type Message, type Phrase, type Refused, say } from '../../core/phrase.ts';
import { onceForEach } from '../../core/remembered.ts';
import { type Change, clusterOf } from '../../core/request/change.ts';
import type { Request } from '../../core/request/request.ts';
import { isGroup } from '../../core/resource/resource.ts';
import {
  besideChange,
  drainStepOf,
  drains,
  removalInput,
  takesNodes,
  undrainableReason,
  withChosenNodes,
} from '../../core/scale-down/choose.ts';
import { askedWithoutNodes, removeByNameRefusal } from '../../core/scale-down/remove-by-name.ts';
import { plural } from '../../core/sizes.ts';
import { podsAtRisk } from '../../core/workloads/pods-at-risk.ts';
import { surveyCluster } from '../drain/survey-cluster.ts';
import type { Context } from '../ports.ts';
import type { Ask } from './preview.ts';

const CARD_READ_OPTIONS = { timeoutMs: 5 * SECOND, mayBeStale: true };

async function readPodsAtRisk({ kubernetes }: Context, cluster: Cluster): Promise<(group: Group) => Phrase> {
  const [nodes, pods, budgets] = await Promise.all([
    kubernetes.nodes(cluster, CARD_READ_OPTIONS),
    kubernetes.pods(cluster, 'all', CARD_READ_OPTIONS),
    kubernetes.budgets(cluster, CARD_READ_OPTIONS),
  ]);
  return (group) => {
    const unknown = (problem: string) => say`I cannot say which pods run on ${title(group.ref)}. ${problem}`;
    if (nodes.kind !== 'read') return unknown(nodes.problem);
    if (pods.kind !== 'read') return unknown(pods.problem);
    if (budgets.kind !== 'read') return unknown(budgets.problem);
    const exposed = podsAtRisk(group, nodes.value, pods.value, budgets.value);
    const ignored = exposed.budgets.length
      ? ` These disruption budgets will not stop that: ${listSome(exposed.budgets, 5)}.`
      : '';
    return say`${title(group.ref)} runs ${plural(exposed.pods, 'pod')}, and any that are still on a node when it goes are killed.${ignored}`;
  };
}

function withRemark(change: Change, remark: Message): Change {
  const { previewContext, warnings } = change;
  return {
    ...change,
    warnings: [remark, ...warnings],
    previewContext: { ...previewContext, remarks: [remark, ...previewContext.remarks] },
  };
}

/** The returned functions share their Kubernetes and IAM reads, so each is made once per preview. */
export function removalPreviewer(context: Context, extras: CommandOptions) {
  const surveyOf = onceForEach((cluster: Cluster) => surveyCluster(context, cluster));
  const podsAtRiskIn = onceForEach((cluster: Cluster) => readPodsAtRisk(context, cluster));
  const terminationRightOf = onceForEach(({ ref }: Group, cluster: Cluster) =>
    context.fleet.terminationRight(cluster, ref.asgName),
  );

  const withNamedNodes =
    (ask: Ask): Ask =>
    async (group, input) => {
      const wanted = await ask(group, input);
      if (!extras.remove || wanted.kind === 'refused' || !isGroup(group)) return wanted;
      const lowered =
        removeByNameRefusal(input.cluster, input.isAlone) ??
        askedWithoutNodes(input.cluster, group, wanted.asked, await surveyOf(input.cluster), extras);
      return 'refusal' in lowered ? lowered : { ...wanted, ...lowered };
    };

  async function withNodes(change: Change, cluster: Cluster, group: Group, beside: Beside) {
    const [surveyed, right] = await Promise.all([surveyOf(cluster), terminationRightOf(group, cluster)]);
    const warning = terminationWarning(group.ref, right);
    const refused = terminationRefusal(group.ref, right);
    if (refused) return refused;
    if (surveyed.kind === 'refused') return surveyed;
    const input = { ...removalInput(cluster, group, surveyed.survey), named: extras.remove, beside };
    return withChosenNodes(warning ? withRemark(change, warning) : change, input);
  }

  /** `chosen` are the same changes with their nodes chosen already. */
  async function completeBeside(chosen: Change[], request: Request, groups: Group[]): Promise<Change[] | Refused> {
    const changes: Change[] = [];
    for (const change of request.changes) {
      const cluster = clusterOf(context.config, change);
      const group = groups.find(({ ref }) => ref.id === change.resource.id);
      if ((!takesNodes(change) && !extras.remove) || !group || !cluster || !readsKubernetes(cluster))
        changes.push(change);
      else if (!drains(request, cluster))
        changes.push(withRemark(change, { code: 'pods-exposed', text: (await podsAtRiskIn(cluster))(group) }));
      else {
        const next =
          undrainableReason(request, group) ?? (await withNodes(change, cluster, group, besideChange(change, chosen)));
        if (next.kind === 'refused') return next;
        changes.push(next.change);
      }
    }
    return changes;
  }

  /** Names each change's nodes, or counts its pods. Room can be judged only once all nodes are named, so several drains take two passes. */
  async function complete(request: Request, groups: Group[]): Promise<Change[] | Refused> {
    const chosen = await completeBeside(request.changes, request, groups);
    return Array.isArray(chosen) && chosen.filter(drainStepOf).length > 1
      ? completeBeside(chosen, request, groups)
      : chosen;
  }

  return { withNamedNodes, complete };
}
