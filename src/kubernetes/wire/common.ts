import { z } from 'zod';
import type { Requirement, Resources } from '../../core/kubernetes/objects.ts';
import { amountOf, QUANTITY } from '../../core/quantity.ts';

export const resourcesSchema = z
  .record(z.string(), z.string().regex(QUANTITY))
  .transform(
    (quantities): Resources =>
      Object.fromEntries(Object.entries(quantities).map(([name, quantity]) => [name, amountOf(name, quantity)])),
  )
  .default({});

export const labelsSchema = z.record(z.string(), z.string()).default({});
export const effectSchema = z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']);
export const timeSchema = z.iso.datetime({ offset: true }).transform(Date.parse);

const requirementsSchema = z
  .array(
    z.object({
      key: z.string(),
      operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt']),
      values: z.array(z.string()).default([]),
    }),
  )
  .default([]);

export const equalities = (labels: Record<string, string>): Requirement[] =>
  Object.entries(labels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));

/** A label selector. A missing one matches nothing, and an empty one everything. */
export const selectorSchema = z
  .object({ matchLabels: labelsSchema, matchExpressions: requirementsSchema })
  .nullish()
  .transform((selector) =>
    selector ? [...equalities(selector.matchLabels), ...selector.matchExpressions] : undefined,
  );

/** The terms of a node selector. An empty term matches no node, and is dropped. */
export const nodeSelectorSchema = z
  .object({
    nodeSelectorTerms: z.array(z.object({ matchExpressions: requirementsSchema, matchFields: requirementsSchema })),
  })
  .transform(({ nodeSelectorTerms }) =>
    nodeSelectorTerms
      .map(({ matchExpressions, matchFields }) => [...matchExpressions, ...matchFields])
      .filter((term) => term.length),
  );

export const taintsSchema = z
  .array(z.object({ key: z.string(), value: z.string().optional(), effect: effectSchema }))
  .default([]);

export const conditionsSchema = z
  .array(z.object({ type: z.string(), status: z.string(), lastTransitionTime: z.string().nullish() }))
  .default([]);
export const isReady = (conditions: { type?: string; status?: string }[]) =>
  conditions.some(({ type, status }) => type === 'Ready' && status === 'True');
