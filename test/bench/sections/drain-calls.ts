// How the calls and bytes of a drain grow with its nodes. The clock jumps to each poll, so the waits take no real time.
import { due } from '../../../src/workflow/records/keys.ts';
import { hostsOf, withKubernetes } from '../../kubernetes/on-stage.ts';
import { startRedis } from '../../support/redis.ts';
import { APPROVER, Stage } from '../../support/stage.ts';
import { against, mustSay, reported } from '../report.ts';

const PODS_PER_NODE = 10;

/** Drains every node of one group onto another group of the same size. All workloads share a namespace, and each has 10 pods. */
async function costOfDraining(nodes) {
  const redis = await startRedis();
  const stage = await Stage.open(redis.url);
  stage.onClose(() => redis.remove());
  try {
    const { model, traffic } = await withKubernetes(stage, { kubernetes: 'drain' });
    const group = stage.cloud.selfManagedGroup('prod/old', `0/${nodes}/${nodes}`);
    const hosts = hostsOf(group);
    for (let app = 0; app < nodes; app++)
      model.workload(`app${app}`, { on: Array.from({ length: PODS_PER_NODE }, (_, i) => hosts[(app + i) % nodes]) });
    stage.cloud.selfManagedGroup('prod/new', `${nodes}/${nodes}/${nodes}`);
    const card = await stage.card('scale prod/old desired=0');

    const cost = { calls: 0, mebibytes: 0 };
    const count = (proceed) => {
      const reply = proceed();
      cost.calls++;
      cost.mebibytes += reply.body.length / 2 ** 20;
      return reply;
    };
    for (const server of [traffic, stage.aws.traffic]) server.intercept('*', count, Infinity);
    await card.click(APPROVER, 'approve_removal');
    while (!/✅|❌|Partly/.test(card.text)) {
      await stage.idle();
      const [next] = await stage.store.latest(due.changes, 1);
      if (next) stage.jump(Math.max(next.score - stage.now(), 0));
    }
    mustSay(card.text, new RegExp(`✅.*removed ${nodes} nodes`, 's'));
    return cost;
  } finally {
    await stage.close();
  }
}

export async function drainCalls() {
  const [small, large] = [await costOfDraining(10), await costOfDraining(100)];
  against('Calls to drain 100 nodes', large.calls, '10 nodes', small.calls, 12, 'calls');
  reported('Bytes read to drain 100 nodes', large.mebibytes, '10 nodes', small.mebibytes, 'MiB');
}
