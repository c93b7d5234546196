import { z } from 'zod';
import type { Cluster } from '../core/cluster/cluster.ts';
import type { Node, Patched, Read, Unreadable } from '../core/kubernetes/objects.ts';
import { MOST_PENDING_PODS, type PendingPods, podSetCollector } from '../core/kubernetes/pending.ts';
import {
  optionalRights,
  RIGHTS,
  type Right,
  rightInWords,
  rightsNeeded,
  SCALE_RIGHTS,
} from '../core/kubernetes/rights.ts';
import type { Kubernetes, PodScope, ReadOptions } from '../workflow/kubernetes-port.ts';
import { type ClientOptions, failureOf, INVALID_RESPONSE, kubernetesClient, parseResponse } from './client.ts';
import { cordonPatch, EXCLUDE_PATCH, INCLUDE_PATCH, type NodePatch, uncordonPatch } from './node-patches.ts';
import { autoscalerSchema } from './wire/autoscaler.ts';
import { budgetSchema } from './wire/budget.ts';
import { nodeSchema } from './wire/node.ts';
import { nodePoolSchema } from './wire/node-pool.ts';
import { podSchema } from './wire/pod.ts';
import { scaleSchema } from './wire/scale.ts';
import { evictionOutcome, isStatus, poolPatchRefusal } from './wire/status.ts';
import { volumeSchema } from './wire/volume.ts';

/** Only one raw page is in memory at a time, so the page size bounds the memory that a listing takes. */
const PAGE_SIZE = 250;
/** 1,000 pages of 250 items is more than Kubernetes's own limit of 150,000 pods. */
const MAX_PAGES = 1000;

/** A listing of Pending pods asks for no further page after this share of its timeout, which leaves time to place them. */
const SHARE_FOR_PENDING_PAGES = 0.6;

const listingOf = <T>(kind: string, item: z.ZodType<T>, right: Right) => ({
  /** A custom resource may not be installed, and then has no items. */
  isCustom: false,
  right,
  page: z.object({
    kind: z.literal(kind),
    metadata: z.object({ continue: z.string().optional() }),
    items: z.array(item).nullable(),
  }),
});
const NODES = listingOf('NodeList', nodeSchema, RIGHTS.nodes);
const PODS = listingOf('PodList', podSchema, RIGHTS.pods);
const BUDGETS = listingOf('PodDisruptionBudgetList', budgetSchema, RIGHTS.budgets);
const VOLUMES = listingOf('PersistentVolumeList', volumeSchema, RIGHTS.volumes);
const NODE_POOLS = { ...listingOf('NodePoolList', nodePoolSchema, RIGHTS.nodePools), isCustom: true };
const NODE_POOLS_PATH = '/apis/karpenter.sh/v1/nodepools';

const reviewSchema = z.object({ status: z.object({ allowed: z.boolean() }) });

const UNKNOWN_CONTROLLER: Unreadable = {
  kind: 'unreadable',
  cause: 'forbidden',
  problem: 'The bot has no right in Kubernetes to read the scale of this kind of controller.',
};

const inNamespace = (namespace: string) => `/api/v1/namespaces/${encodeURIComponent(namespace)}`;

type Query = { path: string; fieldSelector?: string; labelSelector?: string };

function podsIn(scope: PodScope): Query {
  const path = '/api/v1/pods';
  if (scope === 'all') return { path };
  if (scope === 'pending') return { path, fieldSelector: 'status.phase=Pending,spec.nodeName=' };
  return 'node' in scope
    ? { path, fieldSelector: `spec.nodeName=${scope.node}` }
    : {
        path: `${inNamespace(scope.namespace)}/pods`,
        ...(scope.selector && { labelSelector: scope.selector }),
        ...(scope.hasNode && { fieldSelector: 'spec.nodeName!=' }),
      };
}

/**
 * Asks for the API server's cache, since etcd has no index and every pod would be decoded. resourceVersion 0 always
 * uses the cache but ignores the page size, so it is used only for one node's pods. "1 or newer" keeps paging, though
 * older servers answer that from etcd.
 */
const cacheParameters = (scope: PodScope) => ({
  resourceVersion: typeof scope === 'object' && 'node' in scope ? '0' : '1',
  resourceVersionMatch: 'NotOlderThan',
});

export function kubernetesApi(options: ClientOptions): Kubernetes {
  const send = kubernetesClient(options);

  /** Gives each page's items to `takePage`, until that returns false. The result says whether pages were left unread. */
  async function readPages<T>(
    cluster: Cluster,
    { page: schema, right, isCustom }: ReturnType<typeof listingOf<T>>,
    { path, ...filter }: Query,
    { timeoutMs }: ReadOptions,
    takePage: (items: T[]) => boolean,
  ): Promise<Read<{ isCut: boolean }>> {
    const startedAt = performance.now();
    const query = new URLSearchParams({ ...filter, limit: String(PAGE_SIZE) });
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const left = timeoutMs && timeoutMs - (performance.now() - startedAt);
      const answer = await send(cluster, { method: 'GET', path: `${path}?${query}`, timeoutMs: left });
      if (isCustom && answer.kind === 'answer' && answer.status === 404)
        return { kind: 'read', value: { isCut: false } };
      const page = parseResponse(answer, schema, right);
      if (page.kind === 'unreadable') return page;
      const { items, metadata } = page.value;
      const wantsMore = takePage(items ?? []);
      if (!metadata.continue || !wantsMore) return { kind: 'read', value: { isCut: Boolean(metadata.continue) } };
      if (metadata.continue === query.get('continue')) break;
      query.set('continue', metadata.continue);
      // The continue token contains the resourceVersion, and Kubernetes refuses a request that gives both.
      query.delete('resourceVersion');
      query.delete('resourceVersionMatch');
    }
    return INVALID_RESPONSE;
  }

  async function list<T>(
    cluster: Cluster,
    listing: ReturnType<typeof listingOf<T>>,
    query: Query,
    readOptions: ReadOptions = {},
  ): Promise<Read<T[]>> {
    const all: T[] = [];
    const read = await readPages(cluster, listing, query, readOptions, (items) => {
      for (const item of items) all.push(item);
      return true;
    });
    return read.kind === 'read' ? { kind: 'read', value: all } : read;
  }

  async function pendingPods(cluster: Cluster, { timeoutMs }: { timeoutMs: number }): Promise<Read<PendingPods>> {
    const lastPageAt = performance.now() + timeoutMs * SHARE_FOR_PENDING_PAGES;
    const collector = podSetCollector();
    let count = 0;
    const query = { ...podsIn('pending'), ...cacheParameters('pending') };
    const read = await readPages(cluster, PODS, query, { timeoutMs }, (pods) => {
      collector.add(pods);
      count += pods.length;
      return count < MOST_PENDING_PODS && performance.now() < lastPageAt;
    });
    // A cluster with very many Pending pods often has a slow API server. The pages that it did give are a lower bound.
    if (read.kind === 'unreadable' && !(count && read.cause === 'unreachable')) return read;
    return { kind: 'read', value: { sets: collector.sets(), isCut: read.kind === 'unreadable' || read.value.isCut } };
  }

  async function isAllowed(cluster: Cluster, right: Right, readOptions?: ReadOptions) {
    const [resource, subresource] = right.resource.split('/');
    const body = {
      apiVersion: 'authorization.k8s.io/v1',
      kind: 'SelfSubjectAccessReview',
      spec: { resourceAttributes: { ...right, resource, subresource } },
    };
    const path = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
    return parseResponse(await send(cluster, { method: 'POST', path, body, ...readOptions }), reviewSchema);
  }

  async function patchNode(cluster: Cluster, { name, version }: Node, patch: NodePatch): Promise<Patched> {
    const answer = await send(cluster, {
      method: 'PATCH',
      path: `/api/v1/nodes/${encodeURIComponent(name)}`,
      body: { metadata: { resourceVersion: version, ...patch.metadata }, spec: patch.spec },
    });
    if (answer.kind === 'unreadable') return answer;
    if (isStatus(answer, 409)) return { kind: 'conflict' };
    if (isStatus(answer, 404)) return { kind: 'gone' };
    const patched = parseResponse(answer, nodeSchema, RIGHTS.cordon);
    if (patched.kind === 'unreadable') return patched;
    // An admission webhook can rewrite a patch.
    return patch.isApplied(patched.value) ? { kind: 'patched' } : INVALID_RESPONSE;
  }

  return {
    nodes: (cluster, readOptions) => list(cluster, NODES, { path: '/api/v1/nodes' }, readOptions),
    pods: (cluster, scope, readOptions) =>
      list(cluster, PODS, { ...podsIn(scope), ...(readOptions?.mayBeStale && cacheParameters(scope)) }, readOptions),
    pendingPods,
    budgets: (cluster, readOptions) =>
      list(cluster, BUDGETS, { path: '/apis/policy/v1/poddisruptionbudgets' }, readOptions),

    nodePools: (cluster, readOptions) => list(cluster, NODE_POOLS, { path: NODE_POOLS_PATH }, readOptions),

    // A listing of one name needs no right to get nodes.
    async node(cluster, name, readOptions) {
      const query = { path: '/api/v1/nodes', fieldSelector: `metadata.name=${name}` };
      const read = await list(cluster, NODES, query, readOptions);
      return read.kind === 'read' ? { kind: 'read', value: read.value.find((node) => node.name === name) } : read;
    },

    async volumes(cluster, readOptions) {
      const read = await list(cluster, VOLUMES, { path: '/api/v1/persistentvolumes' }, readOptions);
      return read.kind === 'read' ? { kind: 'read', value: read.value.filter((volume) => volume !== undefined) } : read;
    },

    async scale(cluster, { namespace, kind, name }, readOptions) {
      const right = SCALE_RIGHTS.get(kind);
      if (!right) return UNKNOWN_CONTROLLER;
      const api = right.group ? `/apis/${right.group}/v1` : '/api/v1';
      const subresource = right.resource.replace('/', `/${encodeURIComponent(name)}/`);
      const path = `${api}/namespaces/${encodeURIComponent(namespace)}/${subresource}`;
      const answer = await send(cluster, { method: 'GET', path, ...readOptions });
      if (answer.kind === 'answer' && isStatus(answer, 404)) return { kind: 'read', value: undefined };
      return parseResponse(answer, scaleSchema, right);
    },

    async autoscaler(cluster, readOptions) {
      const { namespace, name } = RIGHTS.autoscaler;
      const path = `${inNamespace(namespace)}/configmaps/${name}`;
      const answer = await send(cluster, { method: 'GET', path, ...readOptions });
      if (answer.kind === 'answer' && isStatus(answer, 404)) return { kind: 'read', value: undefined };
      return parseResponse(answer, autoscalerSchema, RIGHTS.autoscaler);
    },

    async missingRights(cluster, level, readOptions) {
      const rights = level === 'optional' ? optionalRights('drain') : rightsNeeded(level);
      const reviews = rights.map((right) => ({ right, pending: isAllowed(cluster, right, readOptions) }));
      const missing: string[] = [];
      for (const { right, pending } of reviews) {
        const review = await pending;
        if (review.kind === 'unreadable') return review;
        if (!review.value.status.allowed) missing.push(rightInWords(right));
      }
      return { kind: 'read', value: missing };
    },

    cordon: (cluster, node, request) => patchNode(cluster, node, cordonPatch(request)),
    uncordon: (cluster, node) => patchNode(cluster, node, uncordonPatch(node)),
    excludeFromLoadBalancers: (cluster, node) => patchNode(cluster, node, EXCLUDE_PATCH),
    includeInLoadBalancers: (cluster, node) => patchNode(cluster, node, INCLUDE_PATCH),

    async patchNodePool(cluster, name, patch, { isDryRun, timeoutMs } = {}) {
      const query = new URLSearchParams({ fieldManager: 'nodegroup-bot', ...(isDryRun && { dryRun: 'All' }) });
      const path = `${NODE_POOLS_PATH}/${encodeURIComponent(name)}?${query}`;
      const answer = await send(cluster, { method: 'PATCH', path, body: patch, timeoutMs });
      if (answer.kind === 'unreadable') return answer;
      const patched = poolPatchRefusal(answer) ?? parseResponse(answer, nodePoolSchema, RIGHTS.patchNodePools);
      return patched.kind === 'read' ? { kind: 'patched' } : patched;
    },

    async evict(cluster, { namespace, name, uid }) {
      const answer = await send(cluster, {
        method: 'POST',
        path: `${inNamespace(namespace)}/pods/${encodeURIComponent(name)}/eviction`,
        // The UID precondition protects a StatefulSet's replacement pod, which has the same name but is on another
        // node.
        body: {
          apiVersion: 'policy/v1',
          kind: 'Eviction',
          metadata: { namespace, name },
          deleteOptions: { preconditions: { uid } },
        },
      });
      if (answer.kind === 'unreadable') return answer;
      return evictionOutcome(answer, `${namespace}/${name}`) ?? failureOf(answer, RIGHTS.evict);
    },
  };
}
