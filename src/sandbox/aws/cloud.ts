import { type AsgContext, type AwsLocation, readSizes, SandboxAsg } from './asg.ts';
import { type Behaviour, DEFAULT_BEHAVIOUR } from './behaviour.ts';
import { SandboxNodegroup } from './nodegroup.ts';
import type { Traits } from './traits.ts';
import { quotaCodeOf, vcpusInUse, vcpusOf } from './vcpus.ts';

export const HOME: AwsLocation = { account: '111111111111', region: 'eu-west-1' };

export type SandboxCluster = AwsLocation & {
  name: string;
  groups: SandboxAsg[];
  /** The endpoint of the cluster's Kubernetes API, and the PEM certificate to trust there. */
  api?: { endpoint: string; certificate: string };
};

/** Accounts, clusters and groups in memory. Both the simulated HTTP APIs and the simulation tests use this class. */
export class Cloud {
  readonly behaviour: Behaviour;
  readonly now: () => number;
  readonly clusters: SandboxCluster[] = [];
  /** By quota code, in every account and region. A quota that is missing has only AWS's default. */
  readonly vcpuQuotas = new Map<string, number>();
  /** By zone, the free addresses of its subnet. A zone that is missing has plenty. */
  readonly freeAddresses = new Map<string, number>();
  /** Entries such as `g5.xlarge eu-west-1c`. */
  readonly notOffered = new Set<string>();
  #serial = 0;
  #instanceSerial = 256;

  constructor(now: () => number = Date.now, behaviour: Partial<Behaviour> = {}) {
    this.now = now;
    this.behaviour = { ...DEFAULT_BEHAVIOUR, ...behaviour };
  }

  clustersAt({ account, region }: AwsLocation) {
    return this.clusters.filter((cluster) => cluster.account === account && cluster.region === region);
  }

  groupsAt(location: AwsLocation) {
    return this.clustersAt(location).flatMap(({ groups }) => groups);
  }

  /** Returns the cluster, and creates it if it does not exist yet. */
  cluster(name: string, location = HOME): SandboxCluster {
    const known = this.clustersAt(location).find((cluster) => cluster.name === name);
    if (known) return known;
    const cluster = { ...location, name, groups: [] };
    this.clusters.push(cluster);
    return cluster;
  }

  /** Adds a managed node group, as in `managedGroup('prod/web', '1/2/4')`. */
  managedGroup(path: string, sizes: string, traits: Partial<Traits> = {}, location = HOME) {
    return this.#add(
      path,
      location,
      (context, cluster, name) => new SandboxNodegroup(context, cluster, name, readSizes(sizes), traits),
    );
  }

  selfManagedGroup(path: string, sizes: string, traits: Partial<Traits> = {}, location = HOME) {
    return this.#add(path, location, (context, _, name) => new SandboxAsg(context, name, readSizes(sizes), traits));
  }

  remove(group: SandboxAsg) {
    for (const cluster of this.clusters) cluster.groups = cluster.groups.filter((other) => other !== group);
  }

  #roomInQuota(location: AwsLocation, traits: Traits): number {
    const code = quotaCodeOf(traits);
    const limit = this.vcpuQuotas.get(code);
    if (limit === undefined || !vcpusOf(traits)) return Infinity;
    return Math.max(Math.floor((limit - vcpusInUse(this.groupsAt(location), code)) / vcpusOf(traits)), 0);
  }

  #add<T extends SandboxAsg>(
    path: string,
    location: AwsLocation,
    make: (context: AsgContext, cluster: string, name: string) => T,
  ): T {
    const [cluster = '', ...name] = path.split('/');
    const context = {
      ...location,
      now: this.now,
      serial: () => ++this.#serial,
      instanceSerial: () => ++this.#instanceSerial,
      roomInQuota: (its: Traits) => this.#roomInQuota(location, its),
      behaviour: this.behaviour,
    };
    const group = make(context, cluster, name.join('/'));
    group.traits.tags = { [`kubernetes.io/cluster/${cluster}`]: 'owned', ...group.traits.tags };
    this.cluster(cluster, location).groups.push(group);
    return group;
  }
}
