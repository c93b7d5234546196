// What Kubernetes and IAM add to the card of a removal. No other card asks them anything.
import { type Cluster, findCluster } from '../../core/cluster/cluster.ts';
import { type Extras, scaleCommand } from '../../core/command/command.ts';
import { chooseNodes } from '../../core/drain/choice.ts';
import { terminationRefusal, terminationWarning } from '../../core/drain/termination-right.ts';
import { SECOND } from '../../core/duration.ts';
import { exposure } from '../../core/kubernetes/budgets.ts';
import { type Group, title } from '../../core/node-group/group.ts';
import { listSome, type Message, type Phrase, type Refused, refuse, say, withOffer } from '../../core/phrase.ts';
import { drains, goingBeside, nameNodes, takesNodes, undrainable } from '../../core/removal/naming.ts';
import { type Change, homeOf, type Request } from '../../core/request/request.ts';
import { plural } from '../../core/sizes.ts';
import { surveyCluster } from '../drain/survey.ts';
import type { Context } from '../ports.ts';
import type { Ask } from './preview.ts';

const PATIENCE = { timeoutMs: 5 * SECOND, mayBeStale: true };

async function readExposure({ kubernetes }: Context, cluster: Cluster): Promise<(group: Group) => Phrase> {
  const [nodes, pods, budgets] = await Promise.all([
    kubernetes.nodes(cluster, PATIENCE),
    kubernetes.pods(cluster, 'all', PATIENCE),
    kubernetes.budgets(cluster, PATIENCE),
  ]);
  return (group) => {
    const unknown = (problem: string) => say`I cannot say which pods run on ${title(group.ref)}. ${problem}`;
    if (nodes.kind !== 'read') return unknown(nodes.problem);
    if (pods.kind !== 'read') return unknown(pods.problem);
    if (budgets.kind !== 'read') return unknown(budgets.problem);
    const exposed = exposure(group, nodes.value, pods.value, budgets.value);
    const ignored = exposed.budgets.length
      ? ` AWS will ignore these disruption budgets: ${listSome(exposed.budgets, 5)}.`
      : '';
    return say`${title(group.ref)} runs ${plural(exposed.pods, 'pod')}, and those on the nodes that go are killed.${ignored}`;
  };
}

function withRemark(change: Change, remark: Message): Change {
  const { surroundings, warnings } = change;
  return {
    ...change,
    warnings: [remark, ...warnings],
    surroundings: { ...surroundings, remarks: [remark, ...surroundings.remarks] },
  };
}

function onceEach<Key, Value, Rest extends unknown[]>(read: (key: Key, ...rest: Rest) => Promise<Value>) {
  const reads = new Map<Key, Promise<Value>>();
  return (key: Key, ...rest: Rest) => {
    const pending = reads.get(key) ?? read(key, ...rest);
    reads.set(key, pending);
    return pending;
  };
}

/** The reads of one preview. */
export function removalPreviewer(context: Context, extras: Extras) {
  const surveyOf = onceEach((cluster: Cluster) => surveyCluster(context.kubernetes, cluster));
  const exposureIn = onceEach((cluster: Cluster) => readExposure(context, cluster));
  const rightOver = onceEach(({ ref }: Group, cluster: Cluster) =>
    context.fleet.terminationRight(cluster, ref.asgName),
  );

  /** Under remove=, desired drops by as many nodes as are named. */
  const withNamedNodes =
    (ask: Ask): Ask =>
    async (group, cluster, isAlone) => {
      const wanted = await ask(group, cluster, isAlone);
      if (!extras.remove || wanted.kind === 'refused') return wanted;
      if (!isAlone) return refuse('one-group', say`remove= takes one group.`, 'remove');
      if (!drains({}, cluster))
        return refuse(
          'no-drain',
          say`remove= needs a drain, and ${cluster.alias} is not set up for one (kubernetes: drain). Lower desired, and AWS picks the nodes.`,
          'remove',
        );
      const surveyed = await surveyOf(cluster);
      const chosen =
        surveyed.kind === 'refused'
          ? surveyed
          : chooseNodes({ ...surveyed.survey, group, desired: 0, named: extras.remove });
      if (chosen.kind === 'refused') return chosen;
      const desired = group.sizes.desired - chosen.choice.instances.length;
      const { min = group.sizes.min } = wanted.asked;
      if (desired >= min) return { ...wanted, asked: { ...wanted.asked, desired } };
      const refused = refuse(
        'below-min',
        say`That leaves ${title(group.ref)} with ${plural(desired, 'node')}, below its min of ${min}.`,
        'remove',
      );
      return withOffer(
        refused,
        'To lower min too:',
        scaleCommand(group.ref, { ...wanted.asked, min: desired }, extras).command,
      );
    };

  const withExposure = async (change: Change, cluster: Cluster, group: Group) =>
    withRemark(change, { code: 'pods-exposed', text: (await exposureIn(cluster))(group) });

  async function withNodes(change: Change, cluster: Cluster, group: Group, alsoGoing?: string[]) {
    const [surveyed, right] = await Promise.all([surveyOf(cluster), rightOver(group, cluster)]);
    const warning = terminationWarning(group.ref, right);
    const warned = warning ? withRemark(change, warning) : change;
    return terminationRefusal(group.ref, right) ?? nameNodes(warned, group, surveyed, extras.remove, alsoGoing);
  }

  /** `named` are the same changes with their nodes named. */
  async function completeBeside(named: Change[], request: Request, groups: Group[]): Promise<Change[] | Refused> {
    const changes: Change[] = [];
    for (const change of request.changes) {
      const cluster = findCluster(context.config, homeOf(change));
      const group = groups.find(({ ref }) => ref.arn === change.group.arn);
      if ((!takesNodes(change) && !extras.remove) || !group || !cluster || cluster.policy.kubernetes === 'off')
        changes.push(change);
      else if (!drains(request, cluster)) changes.push(await withExposure(change, cluster, group));
      else {
        const next =
          undrainable(request, group) ?? (await withNodes(change, cluster, group, goingBeside(change, named)));
        if (next.kind === 'refused') return next;
        changes.push(next.change);
      }
    }
    return changes;
  }

  /** The request's changes, each with its nodes named or its pods counted. Room can be judged only once all are named. */
  async function complete(request: Request, groups: Group[]): Promise<Change[] | Refused> {
    const named = await completeBeside([], request, groups);
    const isShared = Array.isArray(named) && named.filter(({ removal }) => removal).length > 1;
    return isShared ? completeBeside(named, request, groups) : named;
  }

  return { withNamedNodes, complete };
}
