import { z } from 'zod';
import type { Scale } from '../../core/kubernetes/objects.ts';

export const scaleSchema = z
  .object({
    kind: z.literal('Scale'),
    // Kubernetes leaves out a count of zero.
    spec: z.object({ replicas: z.number().default(0) }).prefault({}),
    status: z.object({ selector: z.string().optional() }).default({}),
  })
  .transform(({ spec, status }): Scale => ({ replicas: spec.replicas, selector: status.selector || undefined }));
