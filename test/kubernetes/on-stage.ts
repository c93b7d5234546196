import { startKubernetes } from '../../src/sandbox/kubernetes/server.ts';

/** Gives prod the sandbox's Kubernetes, and starts the bot with `policy`. */
export async function withKubernetes(stage, policy) {
  const kube = await startKubernetes(stage.cloud, 'prod');
  stage.onClose(kube.stop);
  await stage.start({ policy });
  return kube;
}

/** AWS goes on listing a terminated instance for a while, and a card does not wait for that. */
export const hostsOf = ({ machines }) =>
  machines.filter(({ state }) => state !== 'Terminating').map(({ host }) => host);
export const short = (host) => host.split('.')[0];
