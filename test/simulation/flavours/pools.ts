// NodePools whose usage moves, and whose limits someone sets back to what Git has.
import { MINUTE, SECOND } from '../../../src/core/duration.ts';
import { KubernetesModel } from '../../../src/sandbox/kubernetes/model.ts';
import { wakeClusterWatch } from '../../../src/workflow/watch/wake.ts';
import { PROD, REQUESTER } from '../world.ts';
import { ACTIVE_PERIOD, freezeSometimes, repeat, someGroup } from './people.ts';

/** The bot would spell neither value this way by itself, so a restore has to remember how they stood. */
export const IN_GIT = { cpu: '21000m', memory: 100 * 2 ** 30 };

function someCommand({ time, model }) {
  const { between, pick, chance } = time;
  const target = `prod/${chance(0.25) ? 'pool-*' : pick(model.pools).name}`;
  if (chance(0.1)) return `undo ${target}`;
  const limits = pick([
    `cpu=${2 * between(3, 30)}`,
    `cpu=+${between(1, 20)}`,
    `cpu=${2 * between(11, 30)} memory=+${between(1, 90)}Gi`,
    `gpu=${between(0, 8)}`,
  ]);
  return `scale ${target} ${limits}${chance(0.5) ? ` for=${between(10, 120)}s` : ''}`;
}

export const pools = {
  build(time, cloud) {
    const model = new KubernetesModel(cloud.cluster('prod'), cloud.now);
    for (const name of ['pool-a', 'pool-b'].slice(0, time.between(1, 2)))
      model.nodePool(name, { ...IN_GIT }, { nodes: time.between(0, 10) });
    return {
      model,
      groups: [someGroup(time, cloud, 'prod/system')],
      clusters: { prod: { ...PROD, kubernetes: 'read', nodePools: true, watch: time.chance(0.4) } },
    };
  },

  play(world) {
    const { time, model, history, faultsEndAt } = world;
    const { between, pick, chance } = time;
    repeat(world, between(2, 4), pick([5 * SECOND, ACTIVE_PERIOD / 2]), () =>
      world.type(REQUESTER, someCommand(world)),
    );
    freezeSometimes(world, 0.1);
    repeat(world, between(0, 10), ACTIVE_PERIOD, () => pick(model.pools).use(between(0, 20)));
    repeat(world, pick([0, 1, 3, 6]), ACTIVE_PERIOD, () => {
      const pool = pick(model.pools);
      pool.edit({ ...IN_GIT, 'nvidia.com/gpu': null });
      history.reverts.push({ at: time.now, pool });
    });
    for (const pool of model.pools) if (chance(0.9)) time.at(faultsEndAt, () => pool.use(0));
    if (!world.clusters.prod.watch) return;
    world.watchedUntil = faultsEndAt + 12 * MINUTE;
    if (world.outage) world.outage.to = Math.min(world.outage.to, faultsEndAt);
    for (let at = time.now; at < faultsEndAt + 5 * MINUTE; at += 45 * SECOND)
      time.at(at, () => world.deliver((context) => wakeClusterWatch(context, context.config.clusters[0])));
  },
};
