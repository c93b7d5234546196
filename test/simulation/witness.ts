// What is really so in Kubernetes, noted for the checker while a drain runs.
export class Witness {
  /** The nodes that a person has cordoned, and that bear no mark of the bot's. */
  theirs = new Set();
  #machines = new Map();
  /** By hold on a lock: the fewest placed pods of each workload since the last termination, and the evictions. */
  #drains = new Map();

  constructor(model, groups) {
    Object.assign(this, { model, groups });
    this.#machine();
  }

  groupOf = (instance) => this.#machine(({ id }) => id === instance).group;
  hostOf = (instance) => this.#machine(({ id }) => id === instance).host;
  instanceOn = (node) => this.#machine(({ host }) => host === node).id;

  /** Called whenever the bot counts pods, since the promise holds as of its last read. */
  count(holds) {
    const placed = {};
    for (const { workload, node, evictedAt } of this.model.pods())
      placed[workload] = (placed[workload] ?? 0) + Number(Boolean(node) && evictedAt === undefined);
    for (const hold of holds) {
      const { fewest, evictions } = this.#drainOf(hold);
      for (const [name, count] of Object.entries(placed)) fewest[name] = Math.min(fewest[name] ?? count, count);
      for (const eviction of evictions) eviction.isPlaced ||= placed[eviction.workload] >= eviction.had;
    }
  }

  evicted(hold, instance, { workload }) {
    const { fewest, evictions } = this.#drainOf(hold);
    const first = evictions.find((one) => one.instance === instance && one.workload === workload);
    evictions.push({ instance, workload, had: first?.had ?? fewest[workload] ?? 0, isPlaced: false });
  }

  /** An instance as its termination finds it. */
  standingOf(hold, instance) {
    const node = this.model.nodes().find(({ instanceId }) => instanceId === instance);
    const drain = this.#drainOf(hold);
    drain.fewest = {};
    return {
      node,
      joinedAt: this.#machine(({ id }) => id === instance).inServiceAt + this.model.timing.joinMs,
      pods: node
        ? this.model.pods({ node: node.name }).filter(({ controller }) => controller?.kind !== 'DaemonSet')
        : [],
      homeless: drain.evictions.filter((one) => one.instance === instance && !one.isPlaced),
    };
  }

  #drainOf(hold) {
    if (!this.#drains.has(hold)) this.#drains.set(hold, { fewest: {}, evictions: [] });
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
