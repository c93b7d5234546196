// A change that drains, as its request holds it: an opening write, the drain, and a closing write.
import { z } from 'zod';
import { choiceSchema } from '../drain/choice.ts';
import { drainSchema } from '../drain/drain.ts';
import { messageSchema } from '../phrase.ts';
import { planSchema } from '../plan.ts';

/** How to reach the cluster, so that an uncordon does not depend on what the config says by then. */
const accessSchema = z.object({
  name: z.string(),
  region: z.string(),
  roleArn: z.string().optional(),
  externalId: z.string().optional(),
});

const named = { choice: choiceSchema };
/** `aim` is the whole change as it was planned when its turn came. */
const begun = { ...named, aim: planSchema, access: accessSchema };
/** `outcome` is what has really changed. */
const drained = { ...begun, outcome: planSchema };

export const removalSchema = z.discriminatedUnion('stage', [
  /** `turnAt` is when the group before it finished, and stands in for the time of the approval. */
  z.object({ stage: z.literal('named'), ...named, turnAt: z.number().optional() }),
  z.object({ stage: z.literal('queued'), ...named }),
  /** `halt` is a stop that came while the write was on its way. */
  z.object({ stage: z.literal('opening'), ...begun, turnAt: z.number().optional(), halt: messageSchema.optional() }),
  z.object({ stage: z.literal('draining'), ...drained, drain: drainSchema }),
  z.object({ stage: z.literal('closing'), ...drained, drain: drainSchema }),
  z.object({ stage: z.literal('over'), ...drained, drain: drainSchema.optional() }),
]);
export type Removal = z.infer<typeof removalSchema>;
export type RemovalAt<Stage extends Removal['stage']> = Extract<Removal, { stage: Stage }>;

export const drainOf = (removal?: Removal) => (removal && 'drain' in removal ? removal.drain : undefined);
export const achievedBy = (removal?: Removal) => (removal && 'outcome' in removal ? removal.outcome : undefined);
