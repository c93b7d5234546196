// The reads and the effects of a change's drain step.

import { type Cluster, clusterIdOf } from '../../core/cluster/cluster.ts';
import type { Termination } from '../../core/drain/input.ts';
import type { Reading } from '../../core/node-group/group.ts';
import { isPool } from '../../core/node-pool/pool.ts';
import { type Change, clusterOf } from '../../core/request/change.ts';
import { drainStepOf } from '../../core/scale-down/choose.ts';
import type { AnsweredDrain, DrainBatch, DrainStep } from '../../core/steps/drain-step.ts';
import type { CloudTrailActor, Context } from '../ports.ts';
import { sendDrainEffects } from './act.ts';
import { observeDrain } from './observe.ts';
import { isNodeOnItsWay, surveyCluster } from './survey-cluster.ts';

/** A drain goes on reaching the cluster in which it began. So it can uncordon its nodes, whatever the config says by now. */
function clusterOfDrain({ config }: Context, change: Change): Cluster | undefined {
  const cluster = clusterOf(config, change);
  const access = drainStepOf(change)?.access;
  const policy = (cluster ?? config.clusters[0])?.policy;
  if (!access || !policy || (cluster && clusterIdOf(cluster) === change.clusterId)) return cluster;
  return { alias: change.resource.cluster, policy, preflight: false, ...access };
}

export async function observeDrainStep(context: Context, change: Change, { drain }: DrainStep, actor: CloudTrailActor) {
  const { kubernetes, fleet, clock } = context;
  const cluster = clusterOfDrain(context, change);
  const { resource } = change;
  if (!drain || !cluster || isPool(resource)) return undefined;
  const readGroup = async (): Promise<Reading> => {
    const [reading = { kind: 'gone' }] = await fleet.read(cluster, [resource], actor);
    return reading.kind === 'found' && reading.group.ref.id !== resource.id ? { kind: 'gone' } : reading;
  };
  return observeDrain(
    {
      ...{ kubernetes, readGroup, now: clock.now },
      readShortage: () => fleet.shortage(cluster, resource.asgName, actor),
      readSurvey: () => surveyCluster(context, cluster),
      isNodeOnItsWay: () => isNodeOnItsWay(context, cluster),
    },
    cluster,
    drain,
  );
}

export async function actOnDrainStep(
  context: Context,
  change: Change,
  { effects }: DrainBatch,
  actor: CloudTrailActor,
): Promise<AnsweredDrain | undefined> {
  const { kubernetes, fleet, clock } = context;
  const cluster = clusterOfDrain(context, change);
  if (!cluster) return undefined;
  const terminate = (termination: Termination) => fleet.terminate(cluster, termination, actor);
  return {
    kind: 'drain',
    answers: await sendDrainEffects({ kubernetes, terminate, now: clock.now }, cluster, actor.request, effects),
  };
}
