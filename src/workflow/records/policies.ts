// The hash of each cluster's policy as the audit last recorded it, all in one record.
import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { Policy } from '../../core/cluster/cluster.ts';
import { decoder, type Kind } from '../engine/kind.ts';

export const POLICIES_ID = 'policies';

const policiesSchema = z.array(z.object({ cluster: z.string(), hash: z.string() }));

export const POLICIES: Kind<z.infer<typeof policiesSchema>> = {
  key: () => POLICIES_ID,
  decode: decoder(policiesSchema),
};

/** An auditor can tell from the hash whether two requests were judged by the same rules. */
export function policyHashOf(policy: Policy): string {
  const sorted = Object.entries(policy).sort(([a], [b]) => (a < b ? -1 : 1));
  return createHash('sha256').update(JSON.stringify(sorted)).digest('hex').slice(0, 12);
}
