// The drain's own steps on a real control plane and through the real SDK, without the engine around them.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { awsAccess } from '../../../src/aws/access.ts';
import { sendTermination } from '../../../src/aws/terminate.ts';
import { chooseNodes } from '../../../src/core/drain/choice.ts';
import { beginDrain, drainOutcomeOf, hasEnded } from '../../../src/core/drain/drain.ts';
import { reconcileDrain, takeDrainAnswers } from '../../../src/core/drain/reconcile.ts';
import { sendDrainEffects } from '../../../src/workflow/drain/act.ts';
import { observeDrain } from '../../../src/workflow/drain/observe.ts';
import { surveyCluster } from '../../../src/workflow/drain/survey-cluster.ts';
import { openRig, PROD, seen, valueIn } from '../../support/kubernetes-rig.ts';
import { startRealKubernetes } from '../../support/real-kubernetes.ts';

let rig = null;
beforeAll(async () => {
  rig = await openRig(startRealKubernetes);
}, 180_000);
afterAll(() => rig?.close());

test('6 nodes to 3 under maxUnavailable 1, with the answers to every other batch lost', async () => {
  const { api, aws, cloud, kube } = rig;
  const web = cloud.managedGroup('prod/web', '1/6/6');
  await kube.workload('checkout', { on: web.machines.flatMap(({ host }) => [host, host]) });
  await kube.daemonSet('logs');
  await kube.budget('checkout', 'checkout', { maxUnavailable: 1 });

  const readSurvey = () => surveyCluster({ kubernetes: api, clock: { now: Date.now } }, PROD);
  const { survey } = await readSurvey();
  const { choice } = chooseNodes({ ...survey, group: seen(web), desired: 3, purpose: 'remove', timeoutMs: 90_000 });
  const { clients } = awsAccess({ override: aws.override }).at(PROD);
  const ports = {
    kubernetes: api,
    now: Date.now,
    readSurvey,
    readGroup: async () => ({ kind: 'found', group: seen(web) }),
    terminate: (termination) => sendTermination(clients, termination, {}),
  };
  const circumstances = () => ({ now: Date.now(), request: 'r1', name: 'prod/web', timeoutMs: 90_000 });
  const isUp = ({ metadata, status }) => status.phase === 'Running' && !metadata.deletionTimestamp;

  let drain = beginDrain(choice, { desired: 3, seen: 6 }, Date.now());
  let [batches, fewestUp, evicted] = [0, 12, 0];
  const commit = ({ state, events = [] }) => {
    drain = state;
    for (const { pods = 0 } of events) evicted += pods;
  };
  while (!hasEnded(drain)) {
    await sleep(Math.max(drain.dueAt - Date.now(), 0));
    const step = reconcileDrain(drain, await observeDrain(ports, PROD, drain), circumstances());
    commit(step);
    const answered = await sendDrainEffects(ports, PROD, 'r1', step.effects ?? []);
    fewestUp = Math.min(fewestUp, (await kube.podsOf('checkout')).filter(isUp).length);
    if (answered.length && batches++ % 2) commit(takeDrainAnswers(drain, answered, circumstances()));
  }

  expect(drainOutcomeOf(drain)).toMatchObject({ isReached: true, removed: choice.instances });
  expect([web.sizes, web.terminations.length, evicted]).toEqual(['1/3/6', 3, 6]);
  expect(fewestUp).toBeGreaterThanOrEqual(11);
  const cordons = async () => (await valueIn(api.nodes(PROD))).map(({ isCordoned }) => isCordoned);
  await expect.poll(cordons, { timeout: 10_000 }).toEqual([false, false, false]);
});
