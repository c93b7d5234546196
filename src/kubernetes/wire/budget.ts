import { z } from 'zod';
import type { Budget } from '../../core/kubernetes/objects.ts';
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
    ({ metadata, spec: { selector }, status }): Budget => ({
      ...metadata,
      selector: selector ? [...equalities(selector.matchLabels), ...selector.matchExpressions] : undefined,
      disruptionsAllowed: status.disruptionsAllowed,
    }),
  );
