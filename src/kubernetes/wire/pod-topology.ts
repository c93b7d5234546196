// The rules of a pod that depend on where other pods run. Preferences are dropped, since they never keep a pod Pending.

import { z } from 'zod';
import { NAMESPACE_NAME } from '../../core/kubernetes/labels.ts';
import type { AffinityTerm, SpreadConstraint } from '../../core/kubernetes/objects.ts';
import { equalities, selectorSchema } from './common.ts';

export const podAffinitySchema = z.object({
  requiredDuringSchedulingIgnoredDuringExecution: z
    .array(
      z.object({
        topologyKey: z.string(),
        labelSelector: selectorSchema,
        namespaces: z.array(z.string()).default([]),
        namespaceSelector: selectorSchema,
      }),
    )
    .default([]),
});

export const affinityTermsOf = (
  affinity: z.infer<typeof podAffinitySchema> | undefined,
  ownNamespace: string,
): AffinityTerm[] =>
  (affinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []).map(
    ({ topologyKey, labelSelector, namespaces, namespaceSelector }) => ({
      topologyKey,
      selector: labelSelector,
      namespaces: namespaces.length || namespaceSelector ? namespaces : [ownNamespace],
      namespaceSelector: namespaceSelector?.filter(({ key }) => key === NAMESPACE_NAME),
    }),
  );

export const spreadSchema = z
  .array(
    z.object({
      topologyKey: z.string(),
      maxSkew: z.number(),
      whenUnsatisfiable: z.string(),
      labelSelector: selectorSchema,
      matchLabelKeys: z.array(z.string()).default([]),
      minDomains: z.number().default(1),
      nodeAffinityPolicy: z.string().default('Honor'),
      nodeTaintsPolicy: z.string().default('Ignore'),
    }),
  )
  .default([]);

export const spreadOf = (
  constraints: z.infer<typeof spreadSchema>,
  labels: Record<string, string>,
): SpreadConstraint[] =>
  constraints
    .filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule')
    .map(
      ({ topologyKey, maxSkew, labelSelector, matchLabelKeys, minDomains, nodeAffinityPolicy, nodeTaintsPolicy }) => ({
        topologyKey,
        maxSkew,
        // Before Kubernetes 1.34, the API server does not add `matchLabelKeys` to the selector itself.
        selector: labelSelector?.concat(equalities(labels).filter(({ key }) => matchLabelKeys.includes(key))),
        minDomains,
        honorsNodeAffinity: nodeAffinityPolicy === 'Honor',
        honorsTaints: nodeTaintsPolicy === 'Honor',
      }),
    );
