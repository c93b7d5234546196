import { type Place, readSizes, SandboxAsg, type Surroundings } from './asg.ts';
import { type Behaviour, DEFAULT_BEHAVIOUR } from './behaviour.ts';
import { SandboxNodegroup } from './nodegroup.ts';
import type { Traits } from './traits.ts';

export const HOME: Place = { account: '111111111111', region: 'eu-west-1' };

export type SandboxCluster = Place & {
  name: string;
  groups: SandboxAsg[];
  /** Where its Kubernetes API is, and the PEM certificate to trust there. */
  api?: { endpoint: string; certificate: string };
};

/** Accounts, clusters and groups, with no network: the wire APIs and the simulation both stand on this. */
export class Cloud {
  readonly behaviour: Behaviour;
  readonly now: () => number;
  readonly clusters: SandboxCluster[] = [];
  #serial = 0;
  #instanceSerial = 256;

  constructor(now: () => number = Date.now, behaviour: Partial<Behaviour> = {}) {
    this.now = now;
    this.behaviour = { ...DEFAULT_BEHAVIOUR, ...behaviour };
  }

  clustersAt({ account, region }: Place) {
    return this.clusters.filter((cluster) => cluster.account === account && cluster.region === region);
  }

  /** Makes it if it is not there yet. */
  cluster(name: string, place = HOME): SandboxCluster {
    const known = this.clustersAt(place).find((cluster) => cluster.name === name);
    if (known) return known;
    const cluster = { ...place, name, groups: [] };
    this.clusters.push(cluster);
    return cluster;
  }

  /** As in `managedGroup('prod/web', '1/2/4')`. */
  managedGroup(path: string, sizes: string, traits: Partial<Traits> = {}, place = HOME) {
    return this.#add(
      path,
      place,
      (around, cluster, name) => new SandboxNodegroup(around, cluster, name, readSizes(sizes), traits),
    );
  }

  selfManagedGroup(path: string, sizes: string, traits: Partial<Traits> = {}, place = HOME) {
    return this.#add(path, place, (around, _, name) => new SandboxAsg(around, name, readSizes(sizes), traits));
  }

  remove(group: SandboxAsg) {
    for (const cluster of this.clusters) cluster.groups = cluster.groups.filter((other) => other !== group);
  }

  #add<T extends SandboxAsg>(
    path: string,
    place: Place,
    make: (around: Surroundings, cluster: string, name: string) => T,
  ): T {
    const [cluster = '', ...name] = path.split('/');
    const around = {
      ...place,
      now: this.now,
      serial: () => ++this.#serial,
      instanceSerial: () => ++this.#instanceSerial,
      behaviour: this.behaviour,
    };
    const group = make(around, cluster, name.join('/'));
    group.traits.tags = { [`kubernetes.io/cluster/${cluster}`]: 'owned', ...group.traits.tags };
    this.cluster(cluster, place).groups.push(group);
    return group;
  }
}
