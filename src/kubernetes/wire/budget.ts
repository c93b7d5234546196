import { z } from 'zod';
import type { DisruptionBudget } from '../../core/kubernetes/objects.ts';
import { selectorSchema } from './common.ts';

export const budgetSchema = z
  .object({
    metadata: z.object({ namespace: z.string(), name: z.string() }),
    spec: z.object({
      selector: selectorSchema,
    }),
    status: z.object({ disruptionsAllowed: z.number().default(0) }).prefault({}),
  })
  .transform(
    ({ metadata, spec: { selector }, status }): DisruptionBudget => ({
      ...metadata,
      selector,
      disruptionsAllowed: status.disruptionsAllowed,
    }),
  );
