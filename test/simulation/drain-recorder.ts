// Records the true state of Kubernetes during a drain, for the checker.
import { isMovable } from '../../src/core/kubernetes/budgets.ts';

export class DrainRecorder {
  /** The nodes that a person has cordoned, and that do not have the bot's annotation. */
  cordonedByPeople = new Set();
  #machines = new Map();
  /** For each hold of a group's lock: the pods that have been seen Ready, and how many Ready pods each workload has lost. */
  #drains = new Map();

  constructor(model, groups) {
    Object.assign(this, { model, groups });
    this.#machine();
  }

  groupOf = (instance) => this.#machine(({ id }) => id === instance).group;
  hostOf = (instance) => this.#machine(({ id }) => id === instance).host;
  instanceOn = (node) => this.#machine(({ host }) => host === node).id;

  /** Each pod that has become Ready since the drain's first read makes up for one that the drain evicts. */
  recordReadyPods(lockHolds) {
    const ready = this.model.pods().filter(({ isReady }) => isReady);
    for (const hold of lockHolds) {
      if (!this.#drains.has(hold))
        this.#drains.set(hold, { seenReady: new Set(ready.map(({ uid }) => uid)), lost: {}, claims: [] });
      const { seenReady, lost } = this.#drains.get(hold);
      for (const { uid, workload } of ready.filter(({ uid }) => !seenReady.has(uid))) {
        seenReady.add(uid);
        lost[workload] = (lost[workload] ?? 0) - 1;
      }
    }
    return ready;
  }

  /** Makes the eviction. If it took a Ready pod, also returns how many the workload has lost and how many it has left. */
  evict(hold, pod) {
    const { uid, workload, claims } = pod;
    const ready = this.recordReadyPods([hold]).filter((other) => other.workload === workload);
    const answer = this.model.evict(pod);
    if (answer.kind !== 'evicted' || !ready.some((other) => other.uid === uid)) return { answer };
    const drain = this.#drains.get(hold);
    drain.lost[workload] = (drain.lost[workload] ?? 0) + 1;
    drain.claims.push(...claims);
    return { answer, taken: { lost: drain.lost[workload], left: ready.length - 1 } };
  }

  /** An instance's node and pods when its termination arrives, and the workloads that have not recovered. */
  stateAtTermination(hold, instance) {
    const node = this.model.nodes().find(({ instanceId }) => instanceId === instance);
    this.recordReadyPods([hold]);
    const { lost, claims } = this.#drains.get(hold);
    const moved = this.model.volumes().filter(({ claim }) => claims.includes(claim.split('/')[1]));
    return {
      node,
      joinedAt: this.#machine(({ id }) => id === instance).inServiceAt + this.model.timing.joinMs,
      pods: node ? this.model.pods({ node: node.name }).filter(isMovable) : [],
      unrecovered: Object.entries(lost).filter(([, count]) => count > 0),
      attached: moved.filter(({ handle }) => node?.volumesAttached.some((name) => name.endsWith(handle))),
    };
  }

  #machine(matches = () => false) {
    const known = () => [...this.#machines.values()].find(matches);
    if (known()) return known();
    for (const group of this.groups)
      for (const machine of [...group.machines, ...group.launches])
        this.#machines.set(machine.id, { ...machine, group });
    return known();
  }
}
