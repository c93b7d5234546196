// The rules of `replace`: drain each named node, terminate it without lowering desired, and wait for its successor.
import type { Cluster } from '../cluster/cluster.ts';
import { scaleCommand } from '../command/command.ts';
import { launchProblem } from '../drain/check.ts';
import { chooseNodes, type NodeChoice } from '../drain/choice.ts';
import { nodeOf } from '../drain/instance.ts';
import type { Survey } from '../drain/places.ts';
import { title } from '../names.ts';
import type { Group } from '../node-group/group.ts';
import type { Shortage } from '../node-group/shortage.ts';
import { type Phrase, type Refused, refuse, say, withOffer } from '../phrase.ts';
import type { Change } from '../request/change.ts';
import type { Step } from '../steps/steps.ts';
import { drains } from './choose.ts';

/** What rules a replacement out before Kubernetes is asked. */
export function replacementRefusal(cluster: Cluster, group: Group, shortage?: Shortage): Refused | undefined {
  const no = (why: Phrase) => refuse('cannot-drain', say`I cannot replace nodes of ${title(group.ref)}. ${why}`);
  if (!drains({}, cluster))
    return no(say`That needs a drain, and ${cluster.alias} is not set up for one (kubernetes: drain).`);
  if (group.suspended.includes('Terminate')) return no(say`Terminate is suspended on its Auto Scaling group.`);
  const problem = launchProblem(group, shortage);
  return problem && no(problem.text);
}

export function withReplacementSteps(change: Change, choice: NodeChoice, group: Group, { nodes }: Survey): Change {
  const alreadyDown = group.instances
    .filter((instance) => instance.state === 'in-service' && !nodeOf(nodes, instance)?.isReady)
    .map(({ id }) => id);
  const steps = choice.instances.flatMap((instance, index): Step[] => [
    { kind: 'drain', choice: { ...choice, instances: [instance], gone: index ? [] : choice.gone } },
    { kind: 'wait-for-node', alreadyDown },
  ]);
  return { ...change, steps };
}

/** A refusal for lack of a place offers the command that adds a node first. */
export function withNodesToReplace(
  change: Change,
  cluster: Cluster,
  group: Group,
  survey: Survey,
  named: string[],
  reason?: string,
): { kind: 'chosen'; change: Change } | Refused {
  const chosen = chooseNodes({
    ...survey,
    group,
    named,
    desired: 0,
    purpose: 'replace',
    timeoutMs: cluster.policy.drainTimeoutMs,
  });
  if (chosen.kind === 'choice')
    return { kind: 'chosen', change: withReplacementSteps(change, chosen.choice, group, survey) };
  if (chosen.refusal.code !== 'no-place') return chosen;
  const { desired, max } = group.sizes;
  return withOffer(
    chosen,
    'To add a node first:',
    scaleCommand(group.ref, { desired: desired + 1, max: desired < max ? undefined : desired + 1 }, { reason }).command,
  );
}
