// The real adapter on a sandbox AWS, with the cluster prod and no bot.

import { setTimeout as sleep } from 'node:timers/promises';
import { clusterAccess } from '../../src/aws/cluster-access.ts';
import { planDemand } from '../../src/core/workloads/plan-demand.ts';
import { kubernetesApi } from '../../src/kubernetes/api.ts';
import { Cloud } from '../../src/sandbox/aws/cloud.ts';
import { startAws } from '../../src/sandbox/aws/server.ts';
import { listNodesAndPending, readWorkloads } from '../../src/workflow/kubernetes/workloads.ts';
import { groupAt } from './groups.ts';
import { pendingIn } from './pending-pods.ts';

export const PROD = { alias: 'prod', name: 'prod', region: 'eu-west-1', policy: { kubernetes: 'drain', groups: [] } };

/** `startKubernetes` is the sandbox's or the real one. */
export async function openRig(startKubernetes, awsSettings?) {
  const cloud = new Cloud(Date.now, { launchMs: 0, terminateMs: 0 });
  const aws = await startAws(cloud, awsSettings);
  const kube = await startKubernetes(cloud, 'prod');
  const access = clusterAccess({ override: aws.override });
  const api = kubernetesApi({ access, noProxy: '*' });
  const close = () => Promise.all([aws.stop(), kube.stop()]);
  return { cloud, aws, kube, access, api, close };
}

export async function valueIn(pending) {
  const read = await pending;
  if (read.kind !== 'read') throw new Error(read.problem);
  return read.value;
}

/** A group of the sandbox as core sees it. */
export function seen({ name, asgName, live, machines, traits }) {
  const { ref, ...rest } = groupAt(live);
  const kind = traits.tags['eks:nodegroup-name'] ? 'managed' : 'self-managed';
  const states = { Pending: 'launching', InService: 'in-service', Standby: 'standby', Terminating: 'leaving' };
  return {
    ...rest,
    ref: { ...ref, kind, name, label: name, asgName, instanceTypes: [traits.instanceType] },
    suspended: traits.suspended,
    instances: machines.map(({ id, zone, state, isProtected }) => ({ id, zone, state: states[state], isProtected })),
    zones: traits.zones,
    declared: { labels: traits.labels, taints: traits.taints },
  };
}

/** Reads the cluster as `status` does, with these groups of the sandbox. */
export async function workloadsOf(kubernetes, groups, timeoutMs) {
  const ports = { kubernetes, clock: { now: Date.now, sleep } };
  const listed = await listNodesAndPending(ports, PROD, timeoutMs);
  const conditions = groups.map((group) => ({ reading: { kind: 'found', group: seen(group) } }));
  return listed.kind === 'listed' ? readWorkloads(ports, PROD, listed, conditions) : listed;
}

/** Plans for the Pending pods among `pods`, without a pause. */
export function demandOf(groups, nodes, pods, volumes?) {
  const planning = planDemand({
    groups,
    nodes,
    pending: pendingIn(pods),
    running: pods.filter(({ node }) => node),
    volumes,
  });
  for (;;) {
    const { done, value } = planning.next();
    if (done) return value;
  }
}
