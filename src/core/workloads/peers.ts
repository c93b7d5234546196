// The running pods that a waiting pod's affinity, anti-affinity and topology spread refer to.

import { HOSTNAME } from '../kubernetes/labels.ts';
import type { AffinityTerm, Pod, Requirement } from '../kubernetes/objects.ts';
import type { PendingPods } from '../kubernetes/pending.ts';

const MOST_QUERIES = 20;

/** `selector` is a label selector. It has only a rule's equalities, so it may match more pods than the rule does. */
export type PeerQuery = { namespace: string; selector: string };

const equalitiesOf = (selector: Requirement[]) =>
  selector
    .filter(({ operator, values }) => operator === 'In' && values.length === 1)
    .map(({ key, values }) => `${key}=${values[0]}`)
    .join(',');

const keyOf = ({ namespace, selector }: PeerQuery) => `${namespace} ${selector}`;

const queriesOf = ({ namespaces, selector }: Pick<AffinityTerm, 'namespaces' | 'selector'>): PeerQuery[] =>
  selector ? namespaces.map((namespace) => ({ namespace, selector: equalitiesOf(selector) })) : [];

/** A running pod cannot be on a new node, so anti-affinity by hostname needs no read. */
const rulesOf = ({ affinity, antiAffinity, spread, namespace }: Pod) => [
  ...affinity,
  ...antiAffinity.filter(({ topologyKey }) => topologyKey !== HOSTNAME),
  ...spread.map(({ selector }) => ({ selector, namespaces: [namespace] })),
];

export function peerQueries(waiting: Pod[]): PeerQuery[] {
  const queries = new Map<string, PeerQuery>();
  for (const pod of waiting) {
    if (queries.size >= MOST_QUERIES) break;
    for (const query of rulesOf(pod).flatMap(queriesOf)) queries.set(keyOf(query), query);
  }
  return [...queries.values()].slice(0, MOST_QUERIES);
}

/** Drops each required affinity whose peers were not read. Otherwise the pod would seem to fit no group. */
export function withoutUnreadAffinity({ sets, isCut }: PendingPods, answered: PeerQuery[]): PendingPods {
  const keys = new Set(answered.map(keyOf));
  const isRead = (term: AffinityTerm) =>
    !term.namespaceSelector && queriesOf(term).every((query) => keys.has(keyOf(query)));
  return {
    sets: sets.map((set) => (set.pod.affinity.every(isRead) ? set : { ...set, pod: { ...set.pod, affinity: [] } })),
    isCut,
  };
}
