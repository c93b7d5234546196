// A drain as it is stored, and what can be asked of it.

import { z } from 'zod';
import { type Message, messageSchema } from '../phrase.ts';
import { sizesSchema } from '../sizes.ts';
import { baselineSchema } from './baseline.ts';
import type { NodeChoice } from './choice.ts';
import { forecastSchema } from './forecast.ts';
import { type NamedInstance, namedInstanceSchema, purposeSchema } from './instance.ts';

const cordonSchema = z.object({
  id: z.string(),
  node: z.string(),
  /** `sent` and `lifting` are patches that may or may not have landed. A `foreign` cordon is someone else's. */
  state: z.enum(['sent', 'held', 'lifting', 'foreign']),
  /** While `sent`: the patch can land only on this version of the node, and is looked out for until then. */
  doubt: z.object({ version: z.string(), until: z.number() }).optional(),
  /**
   * Set when something else took the instance out of the group, and it was not seen terminating. If the Node is still
   * there at this time, the instance was only detached, and the node is uncordoned.
   */
  goneBy: z.number().optional(),
  /** The bot has asked to label the node out of its load balancers. */
  isLabelled: z.boolean().optional(),
});
export type Cordon = z.infer<typeof cordonSchema>;

/** What the drain remembers about the current node. Pods and controllers are given by their uid, and workloads by their id. */
const turnSchema = z.object({
  /** The node's pods have been found to have places. */
  isChecked: z.boolean().optional(),
  /** The node was not Ready at the last poll, and is being replaced whatever runs on it. */
  isWrittenOff: z.boolean().optional(),
  /** How many other nodes of the group the autoscaler is deleting. */
  othersLeaving: z.number(),
  /** When all of the cluster's nodes were last read, and whether the next poll has to read them. */
  allNodesAt: z.number().optional(),
  needsAllNodes: z.boolean().optional(),
  /** When the node was known to be labelled out of its load balancers. */
  excludedAt: z.number().optional(),
  /** By workload: its one Ready pod that can be placed only after the termination. */
  afterTermination: z.record(z.string(), z.string()),
  /** The pods that tolerate the cordon and are evicted once, and the controllers for which that has begun. */
  tolerant: z.array(z.string()),
  evictedTolerant: z.array(z.string()),
  /** When each pod's eviction was last asked for, and when the first was. */
  askedAt: z.record(z.string(), z.number()),
  firstAskedAt: z.number().optional(),
  /** Since when the scheduler has found no node for a moved pod. */
  unplacedSince: z.number().optional(),
  /** A pod on the node had a PersistentVolumeClaim, so its volume has to detach. */
  hadClaims: z.boolean().optional(),
  /** The volumes of the node's pods, if all of them are known. */
  volumeHandles: z.array(z.string()).optional(),
  /** When the last pod had gone. */
  emptyAt: z.number().optional(),
});

export const NEW_TURN: z.infer<typeof turnSchema> = {
  othersLeaving: 0,
  afterTermination: {},
  tolerant: [],
  evictedTolerant: [],
  askedAt: {},
};

const commonSchema = z.object({
  /** Counts every change, so that an observation is used only for the state that it was made for. */
  version: z.number(),
  /** Counts batches of effects, so that an answer is taken only for its own. */
  attempt: z.number(),
  purpose: purposeSchema,
  progressAt: z.number(),
  evictedPods: z.number(),
  removed: z.array(namedInstanceSchema),
  /** The instances on the card that something else has removed from the group. */
  gone: z.array(namedInstanceSchema),
  cordons: z.array(cordonSchema),
  lastRead: sizesSchema.optional(),
  /** When the retries that are backing off began. */
  failingSince: z.number().optional(),
});

const activeDrainSchema = commonSchema.extend({
  dueAt: z.number(),
  /** The desired size that was approved. */
  approved: z.number(),
  /** Someone named the nodes, with `remove=` or `replace`. Otherwise the bot chose them. */
  byName: z.boolean(),
  /** Desired, as last read or left. */
  seen: z.number(),
  /** The nodes that have yet to go. The first is the current node. */
  left: z.array(namedInstanceSchema),
  /** When the current node's drain began. `drainTimeout` counts from here. */
  since: z.number(),
  baselines: z.array(baselineSchema),
  turn: turnSchema,
  cautions: forecastSchema.shape.cautions,
  /** The ASGs that the card's other changes lower. They start no node for a moved pod. */
  lowered: z.array(z.string()),
  /** By workload: how many Ready pods it may lose at a time, where that is more than one. It is set at the first node. */
  allowances: z.record(z.string(), z.number()).optional(),
  /** A whole sentence that says what the drain is waiting for. */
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
    turn: turnSchema,
    /** The pods that have yet to leave or to become Ready. */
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
  /** The last node has been terminated, and some pods could start only after that. */
  activeDrainSchema.extend({ state: z.literal('recovering') }),
  endingSchema.extend({ state: z.literal('uncordoning'), dueAt: z.number(), since: z.number() }),
  /** The group's lock is free, but an uncordon has failed, or a cordon that got no answer may still arrive. */
  endingSchema.extend({ state: z.literal('tidying'), dueAt: z.number(), since: z.number() }),
  /** Any cordon that is still listed was given up on. */
  endingSchema.extend({ state: z.literal('ended'), dueAt: z.never().optional() }),
]);
export type Drain = z.infer<typeof drainSchema>;
export type DrainIn<State extends Drain['state']> = Extract<Drain, { state: State }>;
export type ActiveDrain = z.infer<typeof activeDrainSchema>;
export type EndingDrain = z.infer<typeof endingSchema>;

// Parsing leaves a state's own fields behind on the way to another state.
export const commonFieldsOf = (drain: Drain | ActiveDrain | EndingDrain) => commonSchema.parse(drain);
export const activeFieldsOf = (drain: ActiveDrain): ActiveDrain => activeDrainSchema.parse(drain);

/** Where nodes were named, the aim is that those nodes go, wherever the autoscaler takes desired meanwhile. */
export function hasReached({ purpose, byName, left, gone, seen, approved }: ActiveDrain): boolean {
  if (purpose === 'replace') return !left.length;
  return byName ? !left.length && (!gone.length || seen <= approved) : seen <= approved;
}

/** The node whose pods a drain in the state `recovering` is waiting for. */
export const lastToLeave = ({ removed, gone }: ActiveDrain) => removed.at(-1) ?? gone.at(-1);

/** `desired` is the approved one, and `seen` is the group's own after the first write. */
export function beginDrain(
  choice: NodeChoice,
  { desired, seen, lowered = [] }: { desired: number; seen: number; lowered?: string[] },
  now: number,
): Drain {
  const { instances: left, gone, byName, purpose, cautions } = choice;
  const common = { version: 0, attempt: 0, purpose, progressAt: now, evictedPods: 0, removed: [], gone, cordons: [] };
  const active = {
    ...common,
    dueAt: now,
    approved: desired,
    byName,
    seen,
    left,
    since: now,
    baselines: [],
    turn: NEW_TURN,
    cautions,
    lowered,
  };
  return hasReached(active) ? { ...common, state: 'ended', isReached: true } : { ...active, state: 'cordoning' };
}

export const holdsGroupLock = ({ state }: Drain) => state !== 'tidying' && state !== 'ended';
export const hasEnded = ({ state }: Drain) => state === 'ended';
export const isStoppable = (drain: Drain) => 'left' in drain && !(drain.state === 'terminating' && drain.why);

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
