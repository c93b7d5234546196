// The part of Kubernetes's API that the bot uses, over the model.
import { CORDON_MARK, EXCLUSION } from '../../core/kubernetes/rights.ts';
import { type Cloud, HOME } from '../aws/cloud.ts';
import { numberOf, page } from '../aws/wire.ts';
import { json, type Reply } from '../loopback.ts';
import { type KubernetesCall, startEndpoint, status } from './endpoint.ts';
import {
  autoscalerManifest,
  budgetManifest,
  nodeManifest,
  podManifest,
  scaleManifest,
  volumeManifest,
} from './manifests.ts';
import { KubernetesModel } from './model.ts';

function listing<T>(kind: string, all: T[], manifest: (item: T) => object, { url }: KubernetesCall): Reply {
  const { continue: token, limit } = Object.fromEntries(url.searchParams);
  const [items, next] = page(all, token, numberOf(limit) ?? all.length);
  return json({ kind, metadata: { continue: next }, items: items.map(manifest) });
}

function listPods(model: KubernetesModel, call: KubernetesCall): Reply {
  const node = /spec\.nodeName=([^,]*)/.exec(call.url.searchParams.get('fieldSelector') ?? '')?.[1];
  const { namespace, url } = call;
  const scope = namespace ? { namespace, selector: url.searchParams.get('labelSelector') ?? undefined } : 'all';
  const pods = model.pods(node === undefined ? scope : node ? { node } : 'pending');
  const mustHaveNode = url.searchParams.get('fieldSelector') === 'spec.nodeName!=';
  return listing('PodList', mustHaveNode ? pods.filter((pod) => pod.node) : pods, podManifest, call);
}

function listNodes(model: KubernetesModel, call: KubernetesCall): Reply {
  const name = /metadata\.name=([^,]*)/.exec(call.url.searchParams.get('fieldSelector') ?? '')?.[1];
  const nodes = model.nodes().filter((node) => node.name === (name ?? node.name));
  return listing('NodeList', nodes, nodeManifest, call);
}

function getScale(model: KubernetesModel, kind: string, { namespace = '', name = '' }: KubernetesCall): Reply {
  const scale = model.scale({ namespace, kind, name });
  return scale ? json(scaleManifest(scale)) : status(404, `"${name}" not found`);
}

function patchNode(model: KubernetesModel, { name = '', body }: KubernetesCall): Reply {
  const { metadata, spec } = JSON.parse(body);
  const cordon = spec && {
    isCordoned: Boolean(spec.unschedulable),
    cordonedBy: metadata.annotations[CORDON_MARK] ?? undefined,
  };
  const exclusion = metadata.labels && { isExcludedByBot: metadata.labels[EXCLUSION.label] !== null };
  const { kind } = model.patchNode({ name, version: metadata.resourceVersion }, { ...cordon, ...exclusion });
  const node = model.node(name);
  if (!node) return status(404, `nodes "${name}" not found`);
  return kind === 'conflict' ? status(409, 'the object has been modified') : json(nodeManifest(node));
}

function patchNodePool(model: KubernetesModel, { name, body, url }: KubernetesCall): Reply {
  const pool = model.pools.find((each) => each.name === name);
  if (!pool) return status(404, `nodepools.karpenter.sh "${name}" not found`);
  const result = pool.patch(JSON.parse(body), url.searchParams.has('dryRun'));
  if (result === 'invalid') return status(422, 'the server rejected our request due to an error in our request');
  return result === 'outside-limits' && model.hasLimitsPolicy
    ? status(
        403,
        "ValidatingAdmissionPolicy 'nodegroup-bot-limits-only' with binding 'nodegroup-bot-limits-only' denied request",
      )
    : json(pool.manifest());
}

function evict(model: KubernetesModel, { namespace = '', name = '', body }: KubernetesCall): Reply {
  const evicted = model.evict({ namespace, name, uid: JSON.parse(body).deleteOptions?.preconditions?.uid });
  switch (evicted.kind) {
    case 'evicted':
      return status(201, '');
    case 'held':
      if (evicted.webhook) return status(500, `admission webhook "${evicted.webhook}" denied the request: not now`);
      return status(429, "Cannot evict pod as it would violate the pod's disruption budget.", {
        causes: [
          { reason: 'DisruptionBudget', message: `The disruption budget ${evicted.budget} needs more healthy pods` },
        ],
      });
    case 'gone':
      return model.pods({ namespace }).some((pod) => pod.name === name)
        ? status(409, 'the UID in the precondition does not match the UID in record')
        : status(404, `pods "${name}" not found`);
    default:
      return status(
        500,
        'This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.',
      );
  }
}

function answer(model: KubernetesModel, call: KubernetesCall): Reply {
  if (model.denied.has(call.action)) return status(403, `forbidden: cannot ${call.action}`);
  switch (call.action) {
    case 'list nodes':
      return listNodes(model, call);
    case 'list persistentvolumes':
      return listing('PersistentVolumeList', model.volumes(), volumeManifest, call);
    case 'list nodepools':
      return model.pools.length
        ? listing('NodePoolList', model.nodePools(), (pool) => pool.manifest(), call)
        : { status: 404, body: '404 page not found' };
    case 'get replicasets/scale':
      return getScale(model, 'ReplicaSet', call);
    case 'get statefulsets/scale':
      return getScale(model, 'StatefulSet', call);
    case 'get replicationcontrollers/scale':
      return getScale(model, 'ReplicationController', call);
    case 'list pods':
      return listPods(model, call);
    case 'list poddisruptionbudgets':
      return listing('PodDisruptionBudgetList', model.budgets(), budgetManifest, call);
    case 'get configmaps':
      return model.autoscaler ? json(autoscalerManifest(model.autoscaler)) : status(404, 'not found');
    case 'patch nodes':
      return patchNode(model, call);
    case 'patch nodepools':
      return patchNodePool(model, call);
    case 'create pods/eviction':
      return evict(model, call);
    case 'create selfsubjectaccessreviews': {
      const { verb, resource, subresource } = JSON.parse(call.body).spec.resourceAttributes;
      const right = `${verb} ${resource}${subresource ? `/${subresource}` : ''}`;
      return json({ status: { allowed: !model.denied.has(right) } }, 201);
    }
    default:
      return status(403, `forbidden: cannot ${call.action}`);
  }
}

/** Gives a cluster of the sandbox its Kubernetes, as in `(await startKubernetes(cloud, 'prod')).model.workload('web', …)`. */
export async function startKubernetes(cloud: Cloud, name: string, location = HOME) {
  const cluster = cloud.cluster(name, location);
  const model = new KubernetesModel(cluster, cloud.now);
  return { ...(await startEndpoint(cluster, (call) => answer(model, call))), model };
}
