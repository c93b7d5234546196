// The Kubernetes port straight onto the sandbox's model, with an unreliable network between them.
import { SECOND } from '../../../src/core/duration.ts';

const DOWN = { kind: 'unreadable', cause: 'unreachable', problem: 'Kubernetes did not answer.' };

export function simulatedKubernetes(world, replica) {
  const { time, ledger, strikes, without, model, witness } = world;

  async function read(look) {
    await replica.wait(strikes('slow', 0.3) ? time.between(2, 8) * SECOND : time.between(5, 50), 0.3);
    const result = strikes('kubernetesDown') ? DOWN : { kind: 'read', value: look() };
    await replica.wait(0, 0.3);
    return result;
  }

  async function write(facts, apply) {
    const act = { ...facts, leftAt: time.now, isLate: strikes('lateWrite', 0.3) };
    ledger.acts.push(act);
    const arrive = () => Object.assign(act, { arrivedAt: time.now, answer: apply(act) }).answer;
    const silence = () => replica.wait(8 * SECOND).then(() => DOWN);
    if (act.isLate) time.after(time.between(10, 100) * SECOND, arrive);
    if (act.isLate || strikes('lostWrite', 0.5)) return silence();
    await time.sleep(time.between(5, 50));
    const answer = arrive();
    if (strikes('lostReply', 0.5)) return silence();
    await replica.wait(time.between(5, 50), 5);
    return answer;
  }

  function pods(scope) {
    if (scope.namespace) witness.count(world.groups.map(world.holdOn).filter(Boolean));
    return without === 'emptiness-check' && scope.node ? [] : model.pods(scope);
  }

  return {
    nodes: () => read(() => model.nodes()),
    pods: (_, scope) => read(() => pods(scope)),
    budgets: () => read(() => model.budgets()),
    autoscaler: async () => ({ kind: 'read', value: undefined }),
    missingRights: async () => ({ kind: 'read', value: [] }),

    cordon: (_, node, request) =>
      write({ kind: 'cordon', request, instance: node.instanceId }, () => model.cordon(node, request)),

    uncordon: (_, node) =>
      write({ kind: 'uncordon', request: node.cordonedBy, instance: node.instanceId }, (act) => {
        act.wasTheirs = witness.theirs.has(node.name);
        return without === 'uncordon' ? { kind: 'patched' } : model.uncordon(node);
      }),

    evict(_, pod) {
      const instance = witness.instanceOn(pod.node);
      const hold = world.holdOn(witness.groupOf(instance));
      return write({ kind: 'evict', request: hold?.owner, instance, pod }, () => {
        const before = model.evictions.length;
        const answer = model.evict(pod);
        if (model.evictions.length > before) witness.evicted(hold, instance, pod);
        return answer;
      });
    },
  };
}
