import { z } from 'zod';
import { ZONE, ZONE_ALIASES } from '../../core/kubernetes/labels.ts';
import type { Requirement, Volume } from '../../core/kubernetes/objects.ts';
import { nodeSelectorSchema } from './common.ts';

/** A node that does not exist yet has no label from the CSI driver, so every zone label is read as the standard one. */
const withStandardZone = (requirement: Requirement) =>
  ZONE_ALIASES.includes(requirement.key) ? { ...requirement, key: ZONE } : requirement;

/** Gives undefined for a volume that no claim uses. */
export const volumeSchema = z
  .object({
    spec: z.object({
      claimRef: z.object({ namespace: z.string(), name: z.string() }).partial().optional(),
      nodeAffinity: z.object({ required: nodeSelectorSchema.optional() }).optional(),
      csi: z.object({ volumeHandle: z.string().optional() }).optional(),
      awsElasticBlockStore: z.object({ volumeID: z.string() }).optional(),
    }),
    status: z.object({ phase: z.string().optional() }).default({}),
  })
  .transform(({ spec: { claimRef, nodeAffinity, csi, awsElasticBlockStore }, status }): Volume | undefined => {
    // A released volume still names its old claim, and a new claim may have the same name.
    if (!claimRef?.name || status.phase === 'Released' || status.phase === 'Failed') return undefined;
    return {
      claim: `${claimRef.namespace}/${claimRef.name}`,
      nodeTerms: nodeAffinity?.required?.map((term) => term.map(withStandardZone)) ?? [[]],
      // The ID may be written as aws://eu-west-1a/vol-0123.
      handle: csi?.volumeHandle ?? awsElasticBlockStore?.volumeID.split('/').at(-1),
    };
  });
