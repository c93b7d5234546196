// The built bin against a real control plane.
import { setTimeout as sleep } from 'node:timers/promises';
import { hold } from '../../support/faults.ts';
import { startRealKubernetes } from '../../support/real-kubernetes.ts';
import { APPROVER } from '../../support/stage.ts';
import { expect, test } from '../../support/test.ts';
import { until } from '../../support/wait.ts';

const WAIT_TIMEOUT = 120_000;
const isUp = ({ metadata, status }) => status.phase === 'Running' && !metadata.deletionTimestamp;

test('6 nodes to 3 never has two pods down, with a replica killed on the way', async ({ empty: stage }) => {
  const kube = await startRealKubernetes(stage.cloud, 'prod');
  stage.onClose(kube.stop);
  const web = stage.cloud.managedGroup('prod/web', '1/6/6');
  await kube.workload('checkout', { on: web.machines.flatMap(({ host }) => [host, host]) });
  await kube.daemonSet('logs');
  await kube.budget('checkout', 'checkout', { maxUnavailable: 1 });
  const config = { policy: { kubernetes: 'drain' } };
  const victim = await stage.replica(config);

  const counts = [];
  let isOver = false;
  const counting = (async () => {
    for (; !isOver; await sleep(20)) counts.push((await kube.podsOf('checkout')).filter(isUp).length);
  })();
  stage.onClose(() => {
    isOver = true;
    return counting;
  });

  const card = await stage.card('scale prod/web desired=3');
  await card.click(APPROVER, 'approve_removal');
  await until('the first termination', () => web.terminations.length, WAIT_TIMEOUT);
  // The replica is killed after an eviction has taken effect and before it reads the response.
  const eviction = hold(kube.traffic, 'create pods/eviction', { after: true });
  await eviction.reached;
  await victim.end();
  eviction.release();
  expect(web.terminations).toHaveLength(1);
  await stage.replica(config);
  await card.says('✅', WAIT_TIMEOUT);

  expect(Math.min(...counts)).toBe(11);
  expect([web.sizes, web.terminations.length, web.writes, kube.killed]).toEqual(['1/3/6', 3, [], []]);
  const nodes = async () => (await kube.call('GET', '/api/v1/nodes')).items;
  await until('the nodes to go', async () => (await nodes()).length === 3);
  expect((await nodes()).filter(({ spec }) => spec.unschedulable)).toEqual([]);
});
