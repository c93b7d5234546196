// Finds the nodes that hold the pods a selector matches, without looking at every pod.

import { remembered } from '../remembered.ts';
import { NAMESPACE_NAME } from './labels.ts';
import type { AffinityTerm, Pod, Requirement } from './objects.ts';
import { meets } from './placement.ts';

/** How many pods each node holds, by the node's name. */
export type PodsByNode = Map<string, number>;

/** Pods that no selector can tell apart. */
type EqualPods = Pick<Pod, 'namespace' | 'labels'> & { isDeleted: boolean; byNode: PodsByNode };

export const selectorMatches = (selector: Requirement[] | undefined, labels: Record<string, string>) =>
  selector?.every((each) => meets(labels, each)) ?? false;

export const termMatches = (term: AffinityTerm, { namespace, labels }: Pick<Pod, 'namespace' | 'labels'>) =>
  (term.namespaces.includes(namespace) || selectorMatches(term.namespaceSelector, { [NAMESPACE_NAME]: namespace })) &&
  selectorMatches(term.selector, labels);

function addTo(byNode: PodsByNode, node: string, change: number) {
  const count = (byNode.get(node) ?? 0) + change;
  if (count) byNode.set(node, count);
  else byNode.delete(node);
}

export class PodIndex {
  readonly #groups = new Map<string, EqualPods>();
  readonly #groupsByLabel = new Map<string, EqualPods[]>();
  readonly #antiAffinities = new Map<string, { term: AffinityTerm; byNode: PodsByNode }>();

  count(pod: Pod, node: string, change: 1 | -1) {
    addTo(this.#groupOf(pod).byNode, node, change);
    for (const term of pod.antiAffinity) {
      const entry = remembered(this.#antiAffinities, JSON.stringify(term), () => ({ term, byNode: new Map() }));
      addTo(entry.byNode, node, change);
    }
  }

  /** The pods that the selector matches, in groups of equal pods. */
  matching(selector: Requirement[] | undefined): EqualPods[] {
    if (!selector) return [];
    const [narrowest] = selector
      .filter(({ operator }) => operator === 'In')
      .map(({ key, values }) =>
        [...new Set(values)].flatMap((value) => this.#groupsByLabel.get(`${key}=${value}`) ?? []),
      )
      .sort((a, b) => a.length - b.length);
    return (narrowest ?? [...this.#groups.values()]).filter(({ labels }) => selectorMatches(selector, labels));
  }

  /** The anti-affinity terms of other pods that match this pod, and the nodes that hold those other pods. */
  repelling(pod: Pod) {
    return [...this.#antiAffinities.values()].filter(({ term }) => termMatches(term, pod));
  }

  #groupOf({ namespace, labels, graceEndsAt }: Pod): EqualPods {
    const isDeleted = graceEndsAt !== undefined;
    return remembered(this.#groups, JSON.stringify([namespace, labels, isDeleted]), () => {
      const group: EqualPods = { namespace, labels, isDeleted, byNode: new Map() };
      for (const [key, value] of Object.entries(labels))
        remembered(this.#groupsByLabel, `${key}=${value}`, () => []).push(group);
      return group;
    });
  }
}
