// zod drops every field that is not named here, so a pod's environment and other annotations never reach the rest of
// the bot.

import { z } from 'zod';
import { SECOND } from '../../core/duration.ts';
import type { HostPort, Pod, Requirement, Resources } from '../../core/kubernetes/objects.ts';
import { largestResources, sumResources } from '../../core/kubernetes/resources.ts';
import { SCALE_RIGHTS } from '../../core/kubernetes/rights.ts';
import { clip } from '../../core/phrase.ts';
import {
  effectSchema,
  equalities,
  isReady,
  labelsSchema,
  nodeSelectorSchema,
  resourcesSchema,
  timeSchema,
} from './common.ts';
import { affinityTermsOf, podAffinitySchema, spreadOf, spreadSchema } from './pod-topology.ts';

const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';
const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';
const DAEMONSET_POD = 'cluster-autoscaler.kubernetes.io/daemonset-pod';
const MIRROR = 'kubernetes.io/config.mirror';

const metadataSchema = z.object({
  uid: z.string().min(1),
  namespace: z.string(),
  name: z.string(),
  labels: labelsSchema,
  annotations: z
    .object({
      [SAFE_TO_EVICT]: z.string(),
      [DO_NOT_DISRUPT]: z.string(),
      [DAEMONSET_POD]: z.string(),
      [MIRROR]: z.string(),
    })
    .partial()
    .default({}),
  ownerReferences: z
    .array(
      z.object({
        apiVersion: z.string().default('v1'),
        uid: z.string(),
        kind: z.string(),
        name: z.string(),
        controller: z.boolean().optional(),
      }),
    )
    .default([]),
  deletionTimestamp: timeSchema.optional(),
});

const requestsSchema = z.object({ requests: resourcesSchema }).default({ requests: {} });
const portSchema = z.object({
  hostPort: z.number().default(0),
  protocol: z.string().default('TCP'),
  hostIP: z.string().optional(),
});
const containersSchema = z.array(
  z.object({ resources: requestsSchema, restartPolicy: z.string().optional(), ports: z.array(portSchema).default([]) }),
);
const volumeSourceSchema = z.object({
  name: z.string().default(''),
  emptyDir: z.object({}).optional(),
  ephemeral: z.object({}).optional(),
  persistentVolumeClaim: z.object({ claimName: z.string() }).optional(),
});
const nodeAffinitySchema = z.object({
  requiredDuringSchedulingIgnoredDuringExecution: nodeSelectorSchema.optional(),
});

const specSchema = z.object({
  nodeName: z.string().optional(),
  containers: containersSchema,
  initContainers: containersSchema.default([]),
  resources: requestsSchema,
  overhead: resourcesSchema,
  nodeSelector: labelsSchema,
  affinity: z
    .object({
      nodeAffinity: nodeAffinitySchema.optional(),
      podAffinity: podAffinitySchema.optional(),
      podAntiAffinity: podAffinitySchema.optional(),
    })
    .optional(),
  topologySpreadConstraints: spreadSchema,
  restartPolicy: z.string().default('Always'),
  priority: z.number().default(0),
  terminationGracePeriodSeconds: z.number().default(30),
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
  volumes: z.array(volumeSourceSchema).default([]),
});

const statusSchema = z.object({
  phase: z.string().optional(),
  conditions: z
    .array(
      z
        .object({
          type: z.string(),
          status: z.string(),
          reason: z.string(),
          message: z.string(),
          lastTransitionTime: z.string().nullable(),
        })
        .partial(),
    )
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
  return required ? required.map((term) => [...selector, ...term]) : [selector];
}

/** The ports of an ordinary init container are closed again before the pod runs, and the scheduler ignores them. */
const hostPortsOf = ({ containers, initContainers }: Spec): HostPort[] =>
  [...containers, ...initContainers.filter(({ restartPolicy }) => restartPolicy === 'Always')]
    .flatMap(({ ports }) => ports)
    .filter(({ hostPort }) => hostPort > 0)
    .map(({ hostPort, protocol, hostIP }) => ({
      port: hostPort,
      protocol,
      address: hostIP === '0.0.0.0' ? undefined : hostIP,
    }));

function claimsOf({ name: pod }: Metadata, { volumes }: Spec): Pick<Pod, 'claims' | 'ephemeralClaims'> {
  const ephemeralClaims = volumes.filter(({ ephemeral }) => ephemeral).map(({ name }) => `${pod}-${name}`);
  const lasting = volumes.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []);
  return { claims: [...lasting, ...ephemeralClaims], ephemeralClaims };
}

/** The built-in API would answer that a custom controller of the same kind is gone, so the two must be told apart. */
function kindOf({ kind, apiVersion }: Metadata['ownerReferences'][number]): string {
  const [group = ''] = apiVersion.split('/');
  return SCALE_RIGHTS.has(kind) && group.includes('.') ? `${kind}.${group}` : kind;
}

function workloadOf({ name, labels }: Metadata, owner?: Metadata['ownerReferences'][number]): string {
  if (!owner || owner.kind === 'Node') return name;
  const hash = labels['pod-template-hash'] ?? labels['rollouts-pod-template-hash'];
  return hash && owner.name.endsWith(`-${hash}`) ? owner.name.slice(0, -hash.length - 1) : owner.name;
}

function pinOf({ annotations }: Metadata): Pod['pinnedBy'] {
  if ((annotations[SAFE_TO_EVICT] ?? 'true') !== 'true') return 'safe-to-evict';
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
      controller: owner && { uid: owner.uid, kind: kindOf(owner), name: owner.name },
      node: spec.nodeName || undefined,
      labels: metadata.labels,
      requests: requestsOf(spec),
      nodeTerms: nodeTermsOf(spec),
      tolerations: spec.tolerations,
      hostPorts: hostPortsOf(spec),
      affinity: affinityTermsOf(spec.affinity?.podAffinity, metadata.namespace),
      antiAffinity: affinityTermsOf(spec.affinity?.podAntiAffinity, metadata.namespace),
      spread: spreadOf(spec.topologySpreadConstraints, metadata.labels),
      ...claimsOf(metadata, spec),
      priority: spec.priority,
      gracePeriodMs: spec.terminationGracePeriodSeconds * SECOND,
      isReady: isReady(status.conditions),
      runsToCompletion: spec.restartPolicy !== 'Always',
      isSafeToEvict: metadata.annotations[SAFE_TO_EVICT] === 'true',
      isMarkedAsDaemon: metadata.annotations[DAEMONSET_POD] === 'true',
      unschedulable: unplaced && !spec.nodeName ? clip(unplaced.message || 'Unschedulable', 1000) : undefined,
      unschedulableSince: Date.parse(unplaced?.lastTransitionTime ?? '') || undefined,
      isFinished: status.phase === 'Succeeded' || status.phase === 'Failed',
      isMirror: metadata.annotations[MIRROR] !== undefined,
      hasEmptyDir: spec.volumes.some(({ emptyDir }) => emptyDir),
      pinnedBy: pinOf(metadata),
      graceEndsAt: metadata.deletionTimestamp,
    };
  });
