// The Kubernetes port straight onto the sandbox's model, with an unreliable network between them.

import { SECOND } from '../../../src/core/duration.ts';
import { nodePoolSchema } from '../../../src/kubernetes/wire/node-pool.ts';
import { pendingIn } from '../../support/pending-pods.ts';

const DOWN = { kind: 'unreadable', cause: 'unreachable', problem: 'Kubernetes did not answer.' };

export function simulatedKubernetes(world, replica) {
  const { time, history, faultOccurs, without, model, drainRecorder } = world;

  async function read(getValue) {
    await replica.wait(faultOccurs('slow', 0.3) ? time.between(2, 8) * SECOND : time.between(5, 50), 0.3);
    const result = faultOccurs('kubernetesDown') ? DOWN : { kind: 'read', value: getValue() };
    await replica.wait(0, 0.3);
    return result;
  }

  async function write(facts, apply, calls = history.drainCalls) {
    const call = { ...facts, leftAt: time.now, isLate: faultOccurs('lateWrite', 0.3) };
    calls.push(call);
    const arrive = () => Object.assign(call, { arrivedAt: time.now, answer: apply(call) }).answer;
    const timeOut = () => replica.wait(8 * SECOND).then(() => DOWN);
    if (call.isLate) time.after(time.between(10, 100) * SECOND, arrive);
    if (call.isLate || faultOccurs('lostWrite', 0.5)) return timeOut();
    await time.sleep(time.between(5, 50));
    const answer = arrive();
    if (faultOccurs('lostReply', 0.5)) return timeOut();
    await replica.wait(time.between(5, 50), 5);
    return answer;
  }

  function pods(scope) {
    if (scope.namespace) drainRecorder.recordReadyPods(world.groups.map(world.lockHoldOn).filter(Boolean));
    if (without === 'emptiness-check' && scope.node) return [];
    // Without the wait for Ready, a pod counts as soon as it is bound to a node.
    return model.pods(scope).map((pod) => (without === 'ready-wait' ? { ...pod, isReady: Boolean(pod.node) } : pod));
  }

  const nodePools = () =>
    model.pools.map((pool) => {
      const nodePool = nodePoolSchema.parse(pool.manifest());
      history.poolReads.push({ at: time.now, pool, used: nodePool.used });
      return nodePool;
    });

  function patchNodePool(_, name, patch, { isDryRun }) {
    if (isDryRun) return read(() => undefined).then(() => ({ kind: 'patched' }));
    if (faultOccurs('throttle')) return replica.wait(time.between(5, 50)).then(() => ({ kind: 'throttled' }));
    const pool = model.pools.find((one) => one.name === name);
    const sent = without === 'generation-test' ? patch.filter(({ op }) => op !== 'test') : patch;
    function apply(call) {
      const before = pool.limits;
      const kind = pool.patch(sent);
      if (kind === 'patched') Object.assign(call, { before, after: pool.limits });
      return { kind };
    }
    return write({ pool, patch }, apply, history.poolPatches);
  }

  return {
    patchNodePool,
    nodes: () => read(() => model.nodes()),
    pods: (_, scope) => read(() => pods(scope)),
    pendingPods: () => read(() => pendingIn(model.pods('pending'))),
    node: (_, name) => read(() => model.node(name)),
    budgets: () => read(() => model.budgets()),
    volumes: () => read(() => model.volumes()),
    scale: (_, owner) => read(() => model.scale(owner)),
    nodePools: async () => (model.pools.length ? read(nodePools) : { kind: 'read', value: [] }),
    autoscaler: async () => ({ kind: 'read', value: undefined }),
    missingRights: async () => ({ kind: 'read', value: [] }),

    cordon: (_, node, request) =>
      write({ kind: 'cordon', request, instance: node.instanceId }, () => model.cordon(node, request)),

    uncordon: (_, node) =>
      write({ kind: 'uncordon', request: node.cordonedBy, instance: node.instanceId }, (call) => {
        call.wasCordonedByPerson = drainRecorder.cordonedByPeople.has(node.name);
        return without === 'uncordon' ? { kind: 'patched' } : model.uncordon(node);
      }),

    excludeFromLoadBalancers: (_, node) =>
      write({ kind: 'exclude', instance: node.instanceId }, () => model.excludeFromLoadBalancers(node)),

    includeInLoadBalancers: (_, node) =>
      write({ kind: 'include', instance: node.instanceId }, () => model.includeInLoadBalancers(node)),

    evict(_, pod) {
      const instance = drainRecorder.instanceOn(pod.node);
      const hold = world.lockHoldOn(drainRecorder.groupOf(instance));
      return write({ kind: 'evict', request: hold?.owner, instance, pod }, (call) => {
        const { answer, taken } = drainRecorder.evict(hold, pod);
        call.taken = taken;
        return answer;
      });
    },
  };
}
