// A cluster that drains: pods and budgets, an autoscaler that adds and removes nodes, and people at kubectl.
import { MINUTE, SECOND } from '../../../src/core/duration.ts';
import { KubernetesModel } from '../../../src/sandbox/kubernetes/model.ts';
import { DrainRecorder } from '../drain-recorder.ts';
import { PROD, REQUESTER } from '../world.ts';
import { freezeSometimes, isoTime, repeat } from './people.ts';

const DRAIN_PERIOD = 1.5 * MINUTE;

const SCHEDULING_RULES = [
  {},
  {},
  {},
  { hasVolume: true, kind: 'StatefulSet' },
  { kind: 'StatefulSet' },
  { apartBy: 'kubernetes.io/hostname' },
  { spreadBy: 'topology.kubernetes.io/zone' },
];

function addWorkload(time, model, name, hosts) {
  const { between, pick, chance } = time;
  const rules = pick(SCHEDULING_RULES);
  const picked = Array.from({ length: chance(0.1) ? 8 : between(1, 4) }, () => pick(hosts));
  const on = rules.apartBy ? [...new Set(picked)] : picked;
  const startMs = pick([0, 0, 2 * SECOND, 2 * SECOND, 8 * SECOND, chance(0.3) ? Infinity : 0]);
  const { replicas, kind } = model.workload(name, { on, cpu: pick([100, 100, 100, 900]), startMs, ...rules });
  const hasBudget = chance(0.4);
  if (hasBudget) {
    const limit = model.budget(name, name, { maxUnavailable: pick([0, 1, 1]) });
    time.after(between(10, 90) * SECOND, () => limit({ maxUnavailable: 1 }));
  }
  return { replicas, kind, hasBudget };
}

/** Returns what the checker needs to know about each workload. */
function populate(time, model) {
  const { between, pick, chance } = time;
  const hosts = model.nodes().map(({ name }) => name);
  Object.assign(model.timing, { shutdownMs: pick([0, 300, 3000]), detachMs: pick([0, 7 * SECOND]) });
  if (chance(0.3)) model.daemonSet('logs');
  if (chance(0.2))
    model.workload('report', { kind: 'Job', on: [pick(hosts), pick(hosts)], runMs: between(10, 120) * SECOND });
  return Object.fromEntries(['shop', 'queue'].map((name) => [name, addWorkload(time, model, name, hosts)]));
}

function someCommand({ time: { between, pick, chance, now }, groups }) {
  const group = pick(groups);
  const lasts = between(10, 60);
  const timer = chance(0.25) ? pick([` for=${lasts}s`, ` until=${isoTime(now + lasts * SECOND)}`]) : '';
  const desired = Math.max(group.live.desired - between(1, 2), 1);
  const machine = pick(group.machines);
  if (chance(0.05)) return `undo prod/${group.name}`;
  if (machine && chance(0.2))
    return `replace ${[...new Set([machine, pick(group.machines)].map(({ host }) => host))].join(',')}`;
  if (machine && chance(0.2)) return `scale prod/${group.name} remove=${pick([machine.id, machine.host])}${timer}`;
  const sizes = pick([`desired=${desired}`, `desired=${desired}`, `max=${desired}`, `min=0 desired=${desired} max=7`]);
  return `scale prod/${chance(0.25) ? '*' : group.name} ${sizes}${timer}`;
}

function changeNodes(world) {
  const { pick, chance } = world.time;
  const group = pick(world.groups);
  const { min, desired } = group.live;
  const machine = pick(group.machines.filter(({ state }) => state !== 'Terminating'));
  if (!machine || chance(0.4)) world.move('autoscaler', group, () => group.autoscaleTo(desired + 1));
  else if (desired > min && chance(0.7)) world.move('autoscaler', group, () => group.terminate(machine.id));
  else world.move('AWS', group, () => group.replace(machine.id));
}

function disruptNode({ time, model, drainRecorder, history }) {
  const nodes = model.nodes();
  const cordoned = nodes.filter(({ isCordoned }) => isCordoned);
  const node = time.pick(cordoned.length && time.chance(0.6) ? cordoned : nodes);
  if (!node) return;
  const { name } = node;
  const disruptions = {
    cordons() {
      if (!node.cordonedBy) drainRecorder.cordonedByPeople.add(name);
      model.editNode(name, { isCordoned: true });
    },
    uncordons() {
      drainRecorder.cordonedByPeople.delete(name);
      model.editNode(name, { isCordoned: false });
    },
    relabels: () => model.editNode(name, {}),
    dies: () => model.editNode(name, { isReady: false }),
    'gets a bare pod': () => model.barePod(`debug-${history.nodeDisruptions.length}`, name),
  };
  const what = time.pick([...Object.keys(disruptions), 'cordons', 'uncordons']);
  disruptions[what]();
  history.nodeDisruptions.push({ at: time.now, instance: node.instanceId, what });
}

export const drain = {
  build(time, cloud) {
    const { between, pick, chance } = time;
    const groups = ['web-a', 'web-b'].slice(0, pick([1, 1, 2])).map((name) => {
      const sizes = `${between(0, 1)}/${between(3, 4)}/${between(5, 6)}`;
      return cloud[chance(0.5) ? 'managedGroup' : 'selfManagedGroup'](`prod/${name}`, sizes);
    });
    if (chance(0.05)) {
      groups[0].traits.launchError = 'We currently do not have sufficient capacity.';
      groups[0].autoscaleTo(5);
    }
    const model = new KubernetesModel(cloud.cluster('prod'), () => time.now);
    const workloads = populate(time, model);
    if (chance(0.1)) model.editNode(pick(model.nodes()).name, { isReady: false });
    const prod = { ...PROD, approvals: pick([1, 1, 2]), kubernetes: 'drain', drainTimeout: pick(['20s', '45s']) };
    return { groups, model, workloads, drainRecorder: new DrainRecorder(model, groups), clusters: { prod } };
  },

  play(world) {
    const { pick } = world.time;
    repeat(world, pick([1, 1, 2]), pick([5 * SECOND, 30 * SECOND]), () => world.type(REQUESTER, someCommand(world)));
    freezeSometimes(world, 0.1);
    repeat(world, pick([0, 1, 4]), DRAIN_PERIOD, () => changeNodes(world));
    repeat(world, pick([0, 2, 8]), DRAIN_PERIOD, () => disruptNode(world));
  },
};
