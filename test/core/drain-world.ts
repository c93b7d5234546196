// A group and its cluster in memory, on a clock of their own, with the engine's loop around a drain.

import { chooseNodes } from '../../src/core/drain/choice.ts';
import { beginDrain, drainSchema, hasEnded } from '../../src/core/drain/drain.ts';
import { reconcileDrain, stopDrain, takeDrainAnswers } from '../../src/core/drain/reconcile.ts';
import { justJoined } from '../../src/core/workloads/new-node.ts';
import { podTemplate } from '../../src/sandbox/kubernetes/specs.ts';
import { sendDrainEffects } from '../../src/workflow/drain/act.ts';
import { observeDrain } from '../../src/workflow/drain/observe.ts';
import { groupAt } from '../support/groups.ts';

export const REQUEST = 'request-1';
export const DOWN = { kind: 'unreadable', cause: 'unreachable', problem: 'Kubernetes did not answer.' };
const STOP = { code: 'stopped', text: ['Stop was pressed.'] };
const CLUSTER = { alias: 'prod' };

export const nodeNamed = (key, rest = {}) => ({
  name: `ip-${key}.internal`,
  version: '1',
  instanceId: `i-${key}`,
  ...justJoined(),
  labels: {},
  taints: [],
  allocatable: { cpu: 2000, pods: 110 },
  ...rest,
});

let serial = 0;
export const podOf = (workload, key, rest = {}) => ({
  ...podTemplate(workload, { namespace: 'shop' }),
  uid: `uid-${++serial}`,
  name: `${workload}-${serial}`,
  controller: { uid: workload, kind: 'ReplicaSet', name: workload },
  node: key && `ip-${key}.internal`,
  isReady: Boolean(key),
  requests: { cpu: 10 },
  ...rest,
});

const excluded = (isExcluded) => ({ isExcludedFromLoadBalancers: isExcluded, isExcludedByBot: isExcluded });

const matches = (selector, { labels }) =>
  !selector || selector.split(',').every((term) => labels[term.split('=')[0]] === term.split('=')[1]);

export const isRunning = (pod) => !pod.isFinished && pod.graceEndsAt === undefined;

export class World {
  now = 1_000_000;
  stopMs = 1000;
  timeoutMs = 600_000;
  hasRoom = true;
  /** How long a new pod takes to become Ready, once it has a node. */
  startMs = 0;
  /** Each controller's scale, by its name. Without this, the bot may not read a scale. */
  scales;
  /** Returns true for a new pod that the scheduler finds no node for. */
  isUnschedulable = (_pod) => false;
  halt;
  budgets = [];
  /** Stands between the bot and each call: `(name, proceed) => answer`. */
  network = (_name, proceed) => proceed();
  onTerminate = (_id) => {};
  calls = [];
  terminations = [];
  events = [];
  notices = [];

  /** `layout` gives each node's workloads, by the node's key. */
  constructor(sizes, layout) {
    const keys = Object.keys(layout);
    const instances = keys.map((key) => ({ id: `i-${key}`, zone: 'a', state: 'in-service', isProtected: false }));
    this.group = groupAt(sizes, { instances, zones: ['a'] });
    this.nodes = keys.map((key) => nodeNamed(key));
    this.pods = keys.flatMap((key) => layout[key].map((workload) => podOf(workload, key)));
  }

  node = (key) => this.nodes.find(({ instanceId }) => instanceId === `i-${key}`);
  instance = (key) => this.group.instances.find(({ id }) => id === `i-${key}`);
  patch = (node, fields) => Object.assign(node, fields, { version: `${Number(node.version) + 1}` });
  cordoned = () => this.nodes.filter(({ isCordoned }) => isCordoned).map(({ instanceId }) => instanceId);
  placed = (workload) => this.pods.filter((pod) => pod.workload === workload && pod.node && isRunning(pod)).length;
  count = (name) => this.calls.filter((call) => call === name).length;

  budget(name, app, minAvailable) {
    const world = this;
    const budget = {
      namespace: 'shop',
      name,
      minAvailable,
      selector: [{ key: 'app', operator: 'In', values: [app] }],
      get disruptionsAllowed() {
        return Math.max(world.placed(app) - budget.minAvailable, 0);
      },
    };
    this.budgets.push(budget);
    return budget;
  }

  /** The instance starts to leave, by whatever hand. */
  lose(id, { decrement }) {
    Object.assign(this.instance(id.slice(2)), { state: 'leaving', goneAt: this.now + 3000 });
    if (decrement) this.group.sizes.desired--;
  }

  #delete(pod) {
    if (!isRunning(pod)) return;
    Object.assign(pod, { graceEndsAt: this.now + this.stopMs, isReady: false });
    const { workload, controller, labels, claims } = pod;
    if (controller?.kind === 'ReplicaSet') this.pods.push(podOf(workload, undefined, { controller, labels, claims }));
  }

  pass(ms) {
    this.now += ms;
    for (const { id } of this.group.instances.filter(({ goneAt }) => goneAt <= this.now)) {
      const node = this.node(id.slice(2));
      for (const pod of this.pods.filter((pod) => node && pod.node === node.name)) this.#delete(pod);
      this.nodes = this.nodes.filter((other) => other !== node);
      this.group.instances = this.group.instances.filter((other) => other.id !== id);
    }
    const isDead = (pod) => this.nodes.some(({ name, isReady }) => name === pod.node && !isReady);
    this.pods = this.pods.filter((pod) => !(pod.graceEndsAt <= this.now) || isDead(pod));
    const open = this.hasRoom ? this.nodes.findLast((node) => node.isReady && !node.isCordoned) : undefined;
    for (const pod of this.pods.filter(({ node }) => !node)) {
      const node = this.isUnschedulable(pod) ? undefined : open?.name;
      Object.assign(pod, node ? { node, readyAt: this.now + this.startMs } : {}, {
        unschedulable: node ? undefined : 'no room',
      });
    }
    for (const pod of this.pods.filter(({ readyAt }) => readyAt <= this.now))
      Object.assign(pod, { isReady: isRunning(pod), readyAt: undefined });
  }

  #call(name, work) {
    this.calls.push(name);
    return Promise.resolve(this.network(name, () => structuredClone(work())));
  }
  #survey = () => ({ nodes: this.nodes, pods: this.pods, budgets: this.budgets });
  #read = (name, value) => this.#call(name, () => ({ kind: 'read', value: value() }));
  #patchIf(name, { instanceId, version }, fields) {
    return this.#call(name, () => {
      const node = this.node(instanceId.slice(2));
      if (node?.version !== version) return { kind: node ? 'conflict' : 'gone' };
      this.patch(node, fields);
      return { kind: 'patched' };
    });
  }

  ports = {
    now: () => this.now,
    readGroup: () => this.#call('group', () => ({ kind: 'found', group: this.group })),
    readSurvey: async () => {
      const read = await this.#read('survey', this.#survey);
      return read.kind === 'read'
        ? { kind: 'survey', survey: read.value }
        : { kind: 'refused', refusal: { code: 'kubernetes-unreadable', text: [read.problem] } };
    },
    isNodeOnItsWay: async () => false,
    terminate: ({ instance, deadline }) =>
      this.now >= deadline
        ? Promise.resolve({ kind: 'deferred', problem: 'Too late.' })
        : this.#call('terminate', () => {
            if (!this.instance(instance.slice(2))) return { kind: 'refused', problem: 'AWS said: not found.' };
            this.onTerminate(instance);
            this.terminations.push(instance);
            this.lose(instance, { decrement: true });
            return { kind: 'accepted' };
          }),
    kubernetes: {
      nodes: () => this.#read('nodes', () => this.nodes),
      node: (_, name) => this.#read('nodes', () => this.nodes.find((node) => node.name === name)),
      budgets: () => this.#read('budgets', () => this.budgets),
      scale: async (_, { name }) =>
        this.scales
          ? { kind: 'read', value: this.scales[name] }
          : { kind: 'unreadable', cause: 'forbidden', problem: 'No right to read a scale.' },
      pods: (_, { node, selector }) =>
        this.#read('pods', () => this.pods.filter((pod) => (!node || pod.node === node) && matches(selector, pod))),
      cordon: (_, node, request) => this.#patchIf('cordon', node, { isCordoned: true, cordonedBy: request }),
      uncordon: (_, node) =>
        this.#patchIf('uncordon', node, { isCordoned: false, cordonedBy: undefined, ...excluded(false) }),
      excludeFromLoadBalancers: (_, node) => this.#patchIf('exclude', node, excluded(true)),
      includeInLoadBalancers: (_, node) => this.#patchIf('include', node, excluded(false)),
      evict: (_, { uid }) =>
        this.#call('evict', () => {
          const pod = this.pods.find((pod) => pod.uid === uid);
          if (!pod) return { kind: 'gone' };
          const budget = this.budgets.find(({ selector }) => selector[0].values[0] === pod.workload);
          if (budget?.disruptionsAllowed === 0) return { kind: 'held', budget: budget.name };
          this.#delete(pod);
          return { kind: 'evicted' };
        }),
    },
  };

  inputs = (desired, named) => ({
    group: this.group,
    desired,
    named,
    purpose: 'remove',
    timeoutMs: this.timeoutMs,
    ...this.#survey(),
  });

  /** To a desired, or for the nodes of these keys. */
  begin(aim) {
    const seen = this.group.sizes.desired;
    const [desired, named] = Array.isArray(aim) ? [seen - aim.length, aim.map((key) => `i-${key}`)] : [aim];
    this.choice = chooseNodes(this.inputs(desired, named)).choice;
    this.drain = beginDrain(this.choice, { desired, seen }, this.now);
    return this;
  }

  #circumstances = () => ({
    now: this.now,
    request: REQUEST,
    name: 'prod/web',
    timeoutMs: this.timeoutMs,
    halt: this.halt,
  });

  #commit({ state, events = [], notices = [], effects = [] }) {
    this.drain = drainSchema.parse(JSON.parse(JSON.stringify(state)));
    this.events.push(...events);
    this.notices.push(...notices);
    return effects;
  }

  observe() {
    this.pass(Math.max((this.drain.dueAt ?? 0) - this.now, 10));
    return observeDrain(this.ports, CLUSTER, this.drain);
  }
  decide = (observation) => this.#commit(reconcileDrain(this.drain, observation, this.#circumstances()));
  act = (effects) => sendDrainEffects(this.ports, CLUSTER, REQUEST, effects);
  hear = (answered) => this.#commit(takeDrainAnswers(this.drain, answered, this.#circumstances()));
  stop = () => this.#commit(stopDrain(this.drain, STOP, this.now, 'U1'));

  /** Runs until effects of this kind are committed, and returns them not carried out. */
  async upTo(kind) {
    for (let turn = 0; turn < 2000; turn++) {
      const effects = this.decide(await this.observe());
      if (effects[0]?.kind === kind) return effects;
      this.hear(await this.act(effects));
    }
    throw new Error(`No ${kind} came.`);
  }

  async until(isDone) {
    for (let turn = 0; !isDone(this.drain); turn++) {
      if (turn > 5000) throw new Error(`Still ${this.drain.state}.`);
      this.hear(await this.act(this.decide(await this.observe())));
    }
  }
  run = () => this.until(hasEnded);
  runFor(ms) {
    const end = this.now + ms;
    return this.until((drain) => this.now >= end || hasEnded(drain));
  }
}

export const three = () => new World('1/3/5', { a: ['web'], b: ['web', 'api'], c: ['web', 'api', 'api'] });
export const audit = (world) => world.events.map(({ event, instance }) => `${event} ${instance ?? ''}`.trim());
