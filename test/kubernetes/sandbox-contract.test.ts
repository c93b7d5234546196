import { optionalRights, RIGHTS, rightInWords } from '../../src/core/kubernetes/rights.ts';
import { startKubernetes } from '../../src/sandbox/kubernetes/server.ts';
import { kubernetesContract } from './contract.ts';

kubernetesContract(async (cloud, name) => {
  const { model, traffic, stop } = await startKubernetes(cloud, name);
  const calls = ['workload', 'daemonSet', 'barePod', 'budget', 'editNode', 'finish'].map((call) => [
    call,
    model[call].bind(model),
  ]);
  return {
    ...Object.fromEntries(calls),
    traffic,
    stop,
    timing: model.timing,
    publishAutoscaler: (status) => Object.assign(model, { autoscaler: status }),
    denyEvictions: (webhook, workload) => model.webhooks.set(workload, webhook),
    publishNodePool: (pool) => model.pools.push(pool),
    grant() {
      for (const right of [RIGHTS.cordon, RIGHTS.evict, ...optionalRights('drain')])
        model.denied.add(rightInWords(right));
    },
  };
});
