import { z } from 'zod';
import type { DisruptionBudget } from '../../core/kubernetes/objects.ts';
import { equalities, labelsSchema, requirementsSchema } from './common.ts';

export const budgetSchema = z
  .object({
    metadata: z.object({ namespace: z.string(), name: z.string() }),
    spec: z.object({
      selector: z.object({ matchLabels: labelsSchema, matchExpressions: requirementsSchema }).nullish(),
    }),
    status: z.object({ disruptionsAllowed: z.number().default(0) }).prefault({}),
  })
  .transform(
    ({ metadata, spec: { selector }, status }): DisruptionBudget => ({
      ...metadata,
      selector: selector ? [...equalities(selector.matchLabels), ...selector.matchExpressions] : undefined,
      disruptionsAllowed: status.disruptionsAllowed,
    }),
  );
