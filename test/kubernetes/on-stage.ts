import { startKubernetes } from '../../src/sandbox/kubernetes/server.ts';

/** Gives prod the sandbox's Kubernetes, and starts the bot with `policy`. */
export async function withKubernetes(stage, policy) {
  const kube = await startKubernetes(stage.cloud, 'prod');
  stage.onClose(kube.stop);
  await stage.start({ policy });
  return kube;
}

export const hostsOf = ({ machines }) => machines.map(({ host }) => host);
export const short = (host) => host.split('.')[0];
