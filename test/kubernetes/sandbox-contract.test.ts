import { startKubernetes } from '../../src/sandbox/kubernetes/server.ts';
import { kubernetesContract } from './contract.ts';

kubernetesContract(async (cloud, name) => {
  const { model, traffic, stop } = await startKubernetes(cloud, name);
  const calls = ['workload', 'daemonSet', 'barePod', 'budget', 'editNode'].map((call) => [
    call,
    model[call].bind(model),
  ]);
  return {
    ...Object.fromEntries(calls),
    traffic,
    stop,
    timing: model.timing,
    publishAutoscaler: (status) => Object.assign(model, { autoscaler: status }),
    grant: () => model.denied.add('patch nodes').add('create pods/eviction'),
  };
});
