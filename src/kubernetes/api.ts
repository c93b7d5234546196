import { z } from 'zod';
import type { Cluster } from '../core/cluster/cluster.ts';
import type { Node, Patched, Read } from '../core/kubernetes/objects.ts';
import { CORDON_MARK, RIGHTS, type Right, rightInWords, rightsNeeded } from '../core/kubernetes/rights.ts';
import type { Kubernetes, PodScope, ReadOptions } from '../workflow/kubernetes-port.ts';
import { type ClientOptions, failureOf, INVALID_RESPONSE, kubernetesClient, parseResponse } from './client.ts';
import { autoscalerSchema } from './wire/autoscaler.ts';
import { budgetSchema } from './wire/budget.ts';
import { nodeSchema } from './wire/node.ts';
import { podSchema } from './wire/pod.ts';
import { evictionOutcome, isStatus } from './wire/status.ts';

/** Only one raw page is in memory at a time, so the page size bounds the memory that a listing takes. */
const PAGE_SIZE = 250;
/** 1,000 pages of 250 items is more than Kubernetes's own limit of 150,000 pods. */
const MAX_PAGES = 1000;

const listingOf = <T>(kind: string, item: z.ZodType<T>, right: Right) => ({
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
const reviewSchema = z.object({ status: z.object({ allowed: z.boolean() }) });

const inNamespace = (namespace: string) => `/api/v1/namespaces/${encodeURIComponent(namespace)}`;

function podsIn(scope: PodScope): { path: string; fieldSelector?: string } {
  const path = '/api/v1/pods';
  if (scope === 'all') return { path };
  if (scope === 'pending') return { path, fieldSelector: 'status.phase=Pending,spec.nodeName=' };
  return 'node' in scope
    ? { path, fieldSelector: `spec.nodeName=${scope.node}` }
    : { path: `${inNamespace(scope.namespace)}/pods` };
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

  async function list<T>(
    cluster: Cluster,
    { page: schema, right }: ReturnType<typeof listingOf<T>>,
    { path, ...filter }: { path: string; fieldSelector?: string },
    { timeoutMs }: ReadOptions = {},
  ): Promise<Read<T[]>> {
    const startedAt = performance.now();
    const query = new URLSearchParams({ ...filter, limit: String(PAGE_SIZE) });
    const all: T[] = [];
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const left = timeoutMs && timeoutMs - (performance.now() - startedAt);
      const page = parseResponse(
        await send(cluster, { method: 'GET', path: `${path}?${query}`, timeoutMs: left }),
        schema,
        right,
      );
      if (page.kind === 'unreadable') return page;
      const { items, metadata } = page.value;
      for (const item of items ?? []) all.push(item);
      if (!metadata.continue) return { kind: 'read', value: all };
      if (metadata.continue === query.get('continue')) break;
      query.set('continue', metadata.continue);
      // The continue token contains the resourceVersion, and Kubernetes refuses a request that gives both.
      query.delete('resourceVersion');
      query.delete('resourceVersionMatch');
    }
    return INVALID_RESPONSE;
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

  /**
   * Cordons the node and annotates it with `mark`, the request's ID. A null `mark` removes the annotation and
   * uncordons.
   */
  async function setCordon(cluster: Cluster, { name, version }: Node, mark: string | null): Promise<Patched> {
    const answer = await send(cluster, {
      method: 'PATCH',
      path: `/api/v1/nodes/${encodeURIComponent(name)}`,
      body: {
        metadata: { resourceVersion: version, annotations: { [CORDON_MARK]: mark } },
        spec: { unschedulable: mark === null ? null : true },
      },
    });
    if (answer.kind === 'unreadable') return answer;
    if (isStatus(answer, 409)) return { kind: 'conflict' };
    if (isStatus(answer, 404)) return { kind: 'gone' };
    const patched = parseResponse(answer, nodeSchema, RIGHTS.cordon);
    if (patched.kind === 'unreadable') return patched;
    // An admission webhook can rewrite a patch.
    return patched.value.isCordoned === (mark !== null) ? { kind: 'patched' } : INVALID_RESPONSE;
  }

  return {
    nodes: (cluster, readOptions) => list(cluster, NODES, { path: '/api/v1/nodes' }, readOptions),
    pods: (cluster, scope, readOptions) =>
      list(cluster, PODS, { ...podsIn(scope), ...(readOptions?.mayBeStale && cacheParameters(scope)) }, readOptions),
    budgets: (cluster, readOptions) =>
      list(cluster, BUDGETS, { path: '/apis/policy/v1/poddisruptionbudgets' }, readOptions),

    async autoscaler(cluster, readOptions) {
      const { namespace, name } = RIGHTS.autoscaler;
      const path = `${inNamespace(namespace)}/configmaps/${name}`;
      const answer = await send(cluster, { method: 'GET', path, ...readOptions });
      if (answer.kind === 'answer' && isStatus(answer, 404)) return { kind: 'read', value: undefined };
      return parseResponse(answer, autoscalerSchema, RIGHTS.autoscaler);
    },

    async missingRights(cluster, level, readOptions) {
      const reviews = rightsNeeded(level).map((right) => ({ right, pending: isAllowed(cluster, right, readOptions) }));
      const missing: string[] = [];
      for (const { right, pending } of reviews) {
        const review = await pending;
        if (review.kind === 'unreadable') return review;
        if (!review.value.status.allowed) missing.push(rightInWords(right));
      }
      return { kind: 'read', value: missing };
    },

    cordon: (cluster, node, request) => setCordon(cluster, node, request),
    uncordon: (cluster, node) => setCordon(cluster, node, null),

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
