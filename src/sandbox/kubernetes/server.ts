// The part of Kubernetes's API that the bot uses, over the model.
import { CORDON_MARK } from '../../core/kubernetes/rights.ts';
import { type Cloud, HOME } from '../aws/cloud.ts';
import { numberOf, page } from '../aws/wire.ts';
import { json, type Reply } from '../loopback.ts';
import { type KubernetesCall, startEndpoint, status } from './endpoint.ts';
import { autoscalerManifest, budgetManifest, nodeManifest, podManifest } from './manifests.ts';
import { KubernetesModel } from './model.ts';

function listing<T>(kind: string, all: T[], manifest: (item: T) => object, { url }: KubernetesCall): Reply {
  const { continue: token, limit } = Object.fromEntries(url.searchParams);
  const [items, next] = page(all, token, numberOf(limit) ?? all.length);
  return json({ kind, metadata: { continue: next }, items: items.map(manifest) });
}

function listPods(model: KubernetesModel, call: KubernetesCall): Reply {
  const node = /spec\.nodeName=([^,]*)/.exec(call.url.searchParams.get('fieldSelector') ?? '')?.[1];
  const pods = model.pods(node === undefined ? 'all' : node ? { node } : 'pending');
  const shown = pods.filter(({ namespace }) => namespace === (call.namespace ?? namespace));
  return listing('PodList', shown, podManifest, call);
}

function patchNode(model: KubernetesModel, { name = '', body }: KubernetesCall): Reply {
  const { metadata, spec } = JSON.parse(body);
  const change = {
    isCordoned: Boolean(spec.unschedulable),
    cordonedBy: metadata.annotations[CORDON_MARK] ?? undefined,
  };
  const { kind } = model.patchNode({ name, version: metadata.resourceVersion }, change);
  const node = model.nodes().find((each) => each.name === name);
  if (!node) return status(404, `nodes "${name}" not found`);
  return kind === 'conflict' ? status(409, 'the object has been modified') : json(nodeManifest(node));
}

function evict(model: KubernetesModel, { namespace = '', name = '', body }: KubernetesCall): Reply {
  const evicted = model.evict({ namespace, name, uid: JSON.parse(body).deleteOptions?.preconditions?.uid });
  switch (evicted.kind) {
    case 'evicted':
      return status(201, '');
    case 'held':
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
      return listing('NodeList', model.nodes(), nodeManifest, call);
    case 'list pods':
      return listPods(model, call);
    case 'list poddisruptionbudgets':
      return listing('PodDisruptionBudgetList', model.budgets(), budgetManifest, call);
    case 'get configmaps':
      return model.autoscaler ? json(autoscalerManifest(model.autoscaler)) : status(404, 'not found');
    case 'patch nodes':
      return patchNode(model, call);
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
