// What a preflight check read from AWS. It is stored with the request, and the card's lines are worked out from it.
// Whatever could not be read is missing.
import { z } from 'zod';
import { priceListSchema } from '../cost/cost.ts';

/** In vCPUs. */
const quotaUsageSchema = z.object({ limit: z.number(), used: z.number() });
export type QuotaUsage = z.infer<typeof quotaUsageSchema>;

/** The highest desired of each of the last 24 hours, oldest first. An hour without data is null. */
const historySchema = z.array(z.number().nullable());
export type DesiredHistory = z.infer<typeof historySchema>;

const groupFactsSchema = z.object({
  prices: priceListSchema,
  /** The group's desired when the rest was read. The usage of quotas and subnets includes that many nodes already. */
  desired: z.number().optional(),
  /** By quota code. */
  quotas: z.record(z.string(), quotaUsageSchema).optional(),
  /** By subnet id. */
  freeAddresses: z.record(z.string(), z.number()).optional(),
  /** By instance type, the zones that sell it. */
  offerings: z.record(z.string(), z.array(z.string())).optional(),
  history: historySchema.optional(),
  /** For a NodePool: what its nodes cost an hour on average, and how they are bought. */
  averageNode: z.object({ hourly: z.number(), options: z.array(z.enum(['on-demand', 'spot'])) }).optional(),
});
export type GroupFacts = z.infer<typeof groupFactsSchema>;

export const preflightSchema = z.object({
  /** When the last check began, and for which revision of the card. */
  checked: z.object({ at: z.number(), revision: z.number() }).optional(),
  /** By resource id. */
  groups: z.record(z.string(), groupFactsSchema),
  /** The keys of the obstacles that people have been shown, and that no check has since seen gone. */
  obstacles: z.array(z.string()),
});
