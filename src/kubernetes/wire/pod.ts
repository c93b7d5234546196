// zod drops every field that is not named here, so a pod's environment and other annotations never reach the rest of
// the bot.
import { z } from 'zod';
import type { Pod, Requirement, Resources } from '../../core/kubernetes/objects.ts';
import { largestResources, sumResources } from '../../core/kubernetes/resources.ts';
import { clip } from '../../core/phrase.ts';
import { effectSchema, equalities, labelsSchema, requirementsSchema, resourcesSchema, timeSchema } from './common.ts';

const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';
const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';
const MIRROR = 'kubernetes.io/config.mirror';

const metadataSchema = z.object({
  uid: z.string().min(1),
  namespace: z.string(),
  name: z.string(),
  labels: labelsSchema,
  annotations: z
    .object({ [SAFE_TO_EVICT]: z.string(), [DO_NOT_DISRUPT]: z.string(), [MIRROR]: z.string() })
    .partial()
    .default({}),
  ownerReferences: z
    .array(z.object({ uid: z.string(), kind: z.string(), name: z.string(), controller: z.boolean().optional() }))
    .default([]),
  deletionTimestamp: timeSchema.optional(),
});

const requestsSchema = z.object({ requests: resourcesSchema }).default({ requests: {} });
const containersSchema = z.array(z.object({ resources: requestsSchema, restartPolicy: z.string().optional() }));
const termsSchema = z.array(z.object({ matchExpressions: requirementsSchema, matchFields: requirementsSchema }));
const nodeAffinitySchema = z.object({
  requiredDuringSchedulingIgnoredDuringExecution: z.object({ nodeSelectorTerms: termsSchema }).optional(),
});

const specSchema = z.object({
  nodeName: z.string().optional(),
  containers: containersSchema,
  initContainers: containersSchema.default([]),
  resources: requestsSchema,
  overhead: resourcesSchema,
  nodeSelector: labelsSchema,
  affinity: z.object({ nodeAffinity: nodeAffinitySchema.optional() }).optional(),
  tolerations: z
    .array(
      z.object({
        key: z.string().optional(),
        // Newer versions add operators. One pod that uses them must not make the whole list unreadable.
        operator: z.enum(['Equal', 'Exists']).optional().catch('Equal'),
        value: z.string().optional(),
        effect: effectSchema.optional(),
      }),
    )
    .default([]),
  volumes: z.array(z.object({ emptyDir: z.object({}).optional() })).default([]),
});

const statusSchema = z.object({
  phase: z.string().optional(),
  conditions: z
    .array(z.object({ type: z.string(), status: z.string(), reason: z.string(), message: z.string() }).partial())
    .default([]),
});

type Metadata = z.infer<typeof metadataSchema>;
type Spec = z.infer<typeof specSchema>;

/**
 * The pod's peak resource requests. Each init container runs beside the sidecars listed before it, and the main
 * containers run together with all sidecars.
 */
function requestsOf({ containers, initContainers, resources, overhead }: Spec): Resources {
  const sidecars: Resources[] = [];
  const starting: Resources[] = [];
  for (const { resources: own, restartPolicy } of initContainers) {
    if (restartPolicy === 'Always') sidecars.push(own.requests);
    else starting.push(sumResources([...sidecars, own.requests]));
  }
  const running = sumResources([...sidecars, ...containers.map((container) => container.resources.requests)]);
  // Pod-level requests replace the requests of the containers.
  return sumResources([{ ...largestResources([running, ...starting]), ...resources.requests }, overhead]);
}

function nodeTermsOf({ nodeSelector, affinity }: Spec): Requirement[][] {
  const selector = equalities(nodeSelector);
  const required = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  if (!required) return [selector];
  // An empty term matches no node.
  return required.nodeSelectorTerms
    .map(({ matchExpressions, matchFields }) => [...matchExpressions, ...matchFields])
    .filter((term) => term.length)
    .map((term) => [...selector, ...term]);
}

function workloadOf({ name, labels }: Metadata, owner?: Metadata['ownerReferences'][number]): string {
  if (!owner || owner.kind === 'Node') return name;
  const hash = labels['pod-template-hash'] ?? labels['rollouts-pod-template-hash'];
  return hash && owner.name.endsWith(`-${hash}`) ? owner.name.slice(0, -hash.length - 1) : owner.name;
}

function pinOf({ annotations }: Metadata): Pod['pinnedBy'] {
  if (annotations[SAFE_TO_EVICT] === 'false') return 'safe-to-evict';
  // Any value but "false", such as a duration, still asks that the pod not be disrupted.
  return (annotations[DO_NOT_DISRUPT] ?? 'false') === 'false' ? undefined : 'do-not-disrupt';
}

export const podSchema = z
  .object({ metadata: metadataSchema, spec: specSchema, status: statusSchema })
  .transform(({ metadata, spec, status }): Pod => {
    const owner = metadata.ownerReferences.find(({ controller }) => controller);
    const unplaced = status.conditions.find(
      (each) => each.type === 'PodScheduled' && each.status === 'False' && each.reason === 'Unschedulable',
    );
    return {
      uid: metadata.uid,
      namespace: metadata.namespace,
      name: metadata.name,
      workload: workloadOf(metadata, owner),
      controller: owner && { uid: owner.uid, kind: owner.kind },
      node: spec.nodeName || undefined,
      labels: metadata.labels,
      requests: requestsOf(spec),
      nodeTerms: nodeTermsOf(spec),
      tolerations: spec.tolerations,
      unschedulable: unplaced && !spec.nodeName ? clip(unplaced.message || 'Unschedulable', 1000) : undefined,
      isFinished: status.phase === 'Succeeded' || status.phase === 'Failed',
      isMirror: metadata.annotations[MIRROR] !== undefined,
      hasEmptyDir: spec.volumes.some(({ emptyDir }) => emptyDir),
      pinnedBy: pinOf(metadata),
      graceEndsAt: metadata.deletionTimestamp,
    };
  });
