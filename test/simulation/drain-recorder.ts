// Records the true state of Kubernetes during a drain, for the checker.
export class DrainRecorder {
  /** The nodes that a person has cordoned, and that do not have the bot's annotation. */
  cordonedByPeople = new Set();
  #machines = new Map();
  /** For each hold of a group's lock: each workload's lowest count of scheduled pods since the last termination, and the evictions. */
  #drains = new Map();

  constructor(model, groups) {
    Object.assign(this, { model, groups });
    this.#machine();
  }

  groupOf = (instance) => this.#machine(({ id }) => id === instance).group;
  hostOf = (instance) => this.#machine(({ id }) => id === instance).host;
  instanceOn = (node) => this.#machine(({ host }) => host === node).id;

  /** Called whenever the bot counts pods, since the promise applies to what the bot last read. */
  recordPodCounts(lockHolds) {
    const placed = {};
    for (const { workload, node, evictedAt } of this.model.pods())
      placed[workload] = (placed[workload] ?? 0) + Number(Boolean(node) && evictedAt === undefined);
    for (const hold of lockHolds) {
      const { fewestPlaced, evictions } = this.#drainOf(hold);
      for (const [name, count] of Object.entries(placed))
        fewestPlaced[name] = Math.min(fewestPlaced[name] ?? count, count);
      for (const eviction of evictions) eviction.isPlaced ||= placed[eviction.workload] >= eviction.placedBefore;
    }
  }

  recordEviction(hold, instance, { workload }) {
    const { fewestPlaced, evictions } = this.#drainOf(hold);
    const first = evictions.find((one) => one.instance === instance && one.workload === workload);
    evictions.push({
      instance,
      workload,
      placedBefore: first?.placedBefore ?? fewestPlaced[workload] ?? 0,
      isPlaced: false,
    });
  }

  /** An instance's node and pods when its termination arrives, and its evicted pods that have no scheduled replacement. */
  stateAtTermination(hold, instance) {
    const node = this.model.nodes().find(({ instanceId }) => instanceId === instance);
    const drain = this.#drainOf(hold);
    drain.fewestPlaced = {};
    return {
      node,
      joinedAt: this.#machine(({ id }) => id === instance).inServiceAt + this.model.timing.joinMs,
      pods: node
        ? this.model.pods({ node: node.name }).filter(({ controller }) => controller?.kind !== 'DaemonSet')
        : [],
      unreplacedPods: drain.evictions.filter((one) => one.instance === instance && !one.isPlaced),
    };
  }

  #drainOf(hold) {
    if (!this.#drains.has(hold)) this.#drains.set(hold, { fewestPlaced: {}, evictions: [] });
    return this.#drains.get(hold);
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
