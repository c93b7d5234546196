import { optionalRights, RIGHTS, rightInWords, rightsNeeded } from '../../src/core/kubernetes/rights.ts';
import { startKubernetes } from '../../src/sandbox/kubernetes/server.ts';
import { kubernetesContract } from './contract.ts';

kubernetesContract(async (cloud, name) => {
  const { model, traffic, stop } = await startKubernetes(cloud, name);
  const calls = ['workload', 'daemonSet', 'barePod', 'budget', 'editNode', 'finish', 'nodePool'].map((call) => [
    call,
    model[call].bind(model),
  ]);
  function grant(level, nodePools = false) {
    const granted = [...rightsNeeded(level), ...optionalRights(level), ...(nodePools ? [RIGHTS.patchNodePools] : [])];
    model.denied.clear();
    for (const right of [...rightsNeeded('drain'), ...optionalRights('drain'), RIGHTS.patchNodePools])
      if (!granted.includes(right)) model.denied.add(rightInWords(right));
  }
  grant('drain');
  return {
    ...Object.fromEntries(calls),
    traffic,
    stop,
    timing: model.timing,
    publishAutoscaler: (status) => Object.assign(model, { autoscaler: status }),
    denyEvictions: (webhook, workload) => model.webhooks.set(workload, webhook),
    removeLimitsPolicy: () => Object.assign(model, { hasLimitsPolicy: false }),
    grant,
  };
});
