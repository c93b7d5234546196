// A drain as it is stored, and what can be asked of it.
import { z } from 'zod';
import { type Message, messageSchema } from '../phrase.ts';
import { sizesSchema } from '../sizes.ts';
import type { NodeChoice } from './choice.ts';
import { type NamedInstance, namedInstanceSchema } from './instance.ts';

const cordonSchema = z.object({
  id: z.string(),
  node: z.string(),
  /** `sent` and `lifting` are patches that may or may not have landed. A `foreign` cordon is someone else's. */
  state: z.enum(['sent', 'held', 'lifting', 'foreign']),
  /** While `sent`: the patch can land only on this version of the node, and is looked out for until then. */
  doubt: z.object({ version: z.string(), until: z.number() }).optional(),
  /** Its instance left the group by another hand, and was not seen terminating. If the Node outlives this time, it was only detached. */
  goneBy: z.number().optional(),
});
export type Cordon = z.infer<typeof cordonSchema>;

/** A controller's pods as they were before the first eviction from `instance`. */
const baselineSchema = z.object({
  instance: z.string(),
  controller: z.string(),
  isStatefulSet: z.boolean(),
  namespace: z.string(),
  workload: z.string(),
  placed: z.number(),
  finished: z.number(),
});
export type Baseline = z.infer<typeof baselineSchema>;

const commonSchema = z.object({
  /** Counts every change, so that an observation is used only for the state that it was made for. */
  version: z.number(),
  /** Counts batches of effects, so that an answer is taken only for its own. */
  attempt: z.number(),
  progressAt: z.number(),
  removed: z.array(namedInstanceSchema),
  /** Named, but left the group by another hand. */
  gone: z.array(namedInstanceSchema),
  cordons: z.array(cordonSchema),
  lastRead: sizesSchema.optional(),
  /** When the retries that are backing off began. */
  failingSince: z.number().optional(),
});

const activeDrainSchema = commonSchema.extend({
  dueAt: z.number(),
  approved: z.number(),
  byName: z.boolean(),
  /** Desired, as last read or left. */
  seen: z.number(),
  /** Yet to go. The first is the one in hand. */
  left: z.array(namedInstanceSchema),
  /** When its turn came. */
  since: z.number(),
  baselines: z.array(baselineSchema),
  /** A whole sentence on what holds it up. */
  waiting: messageSchema.optional(),
});

const endingSchema = commonSchema.extend({
  isReached: z.boolean(),
  why: messageSchema.optional(),
  /** Its termination may have arrived, and no read settled it. */
  unsure: namedInstanceSchema.optional(),
});

export const drainSchema = z.discriminatedUnion('state', [
  activeDrainSchema.extend({ state: z.literal('cordoning') }),
  activeDrainSchema.extend({
    state: z.literal('evicting'),
    podsLeft: z.number().optional(),
    /** Pods whose eviction has no answer yet. */
    asked: z.array(z.string()),
  }),
  activeDrainSchema.extend({
    state: z.literal('terminating'),
    termination: z.object({
      target: namedInstanceSchema,
      attempt: z.number(),
      deadline: z.number(),
      answer: z.enum(['accepted', 'refused', 'unanswered']).optional(),
      problem: z.string().optional(),
      awsRequestId: z.string().optional(),
    }),
    /** A stop that waits for the termination to be settled. */
    why: messageSchema.optional(),
  }),
  endingSchema.extend({ state: z.literal('uncordoning'), dueAt: z.number(), since: z.number() }),
  /** Without the lock: an uncordon failed, or a cordon may yet need one. */
  endingSchema.extend({ state: z.literal('tidying'), dueAt: z.number(), since: z.number() }),
  /** Any cordon that is still listed was given up on. */
  endingSchema.extend({ state: z.literal('ended'), dueAt: z.never().optional() }),
]);
export type Drain = z.infer<typeof drainSchema>;
export type DrainIn<State extends Drain['state']> = Extract<Drain, { state: State }>;
export type ActiveDrain = z.infer<typeof activeDrainSchema>;
export type EndingDrain = z.infer<typeof endingSchema>;

// These leave a state's own fields behind on the way to another.
export const commonFieldsOf = ({
  version,
  attempt,
  progressAt,
  removed,
  gone,
  cordons,
  lastRead,
}: Drain | ActiveDrain | EndingDrain) => ({
  version,
  attempt,
  progressAt,
  removed,
  gone,
  cordons,
  lastRead,
});
export function activeFieldsOf(drain: ActiveDrain): ActiveDrain {
  const { dueAt, approved, byName, seen, left, since, baselines, waiting, failingSince } = drain;
  return { ...commonFieldsOf(drain), dueAt, approved, byName, seen, left, since, baselines, waiting, failingSince };
}

/** Under `remove=` the aim is that those nodes go, wherever the autoscaler takes desired meanwhile. */
export const hasReached = ({ byName, left, gone, seen, approved }: ActiveDrain) =>
  byName ? !left.length && (!gone.length || seen <= approved) : seen <= approved;

/** `desired` is the approved one, and `seen` the group's own after the first write. */
export function beginDrain(
  choice: NodeChoice,
  { desired, seen }: { desired: number; seen: number },
  now: number,
): Drain {
  const { instances: left, gone, byName } = choice;
  const common = { version: 0, attempt: 0, progressAt: now, removed: [], gone, cordons: [] };
  const course = { ...common, dueAt: now, approved: desired, byName, seen, left, since: now, baselines: [] };
  return hasReached(course) ? { ...common, state: 'ended', isReached: true } : { ...course, state: 'cordoning' };
}

export const holdsGroupLock = ({ state }: Drain) => state !== 'tidying' && state !== 'ended';
export const hasEnded = ({ state }: Drain) => state === 'ended';
export const isStoppable = (drain: Drain) =>
  drain.state === 'cordoning' || drain.state === 'evicting' || (drain.state === 'terminating' && !drain.why);

export type DrainOutcome = {
  removed: NamedInstance[];
  isReached: boolean;
  /** Always there when it fell short. Also there when a stop came too late to spare the last node. */
  why?: Message;
  unsure?: NamedInstance;
};

/** Final once the drain no longer holds the lock. */
export function drainOutcomeOf(drain: Drain): DrainOutcome {
  const { removed } = drain;
  if ('isReached' in drain) return { removed, isReached: drain.isReached, why: drain.why, unsure: drain.unsure };
  return { removed, isReached: false, why: drain.state === 'terminating' ? drain.why : undefined };
}
