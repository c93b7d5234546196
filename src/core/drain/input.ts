// What goes into a step of a drain, and what comes out.
import { MINUTE, SECOND } from '../duration.ts';
import type { DisruptionBudget, Evicted, Node, Patched, Pod, Read } from '../kubernetes/objects.ts';
import type { Reading } from '../node-group/group.ts';
import type { Shortage } from '../node-group/shortage.ts';
import type { Message } from '../phrase.ts';
import type { AuditDraft, Transition } from '../transition.ts';
import type { WorkloadRead } from './baseline.ts';
import type { Drain } from './drain.ts';
import type { Survey } from './places.ts';

/** A write is sent at most this long after the read that it was decided on. */
export const SEND_WITHIN = 10 * SECOND;
/** A write that got no answer may still take effect this long after its deadline. */
export const MAY_LAND_FOR = 2 * MINUTE;

export type DrainInput = {
  now: number;
  /** The request's id, which is its mark on a node. */
  request: string;
  /** The group's title. */
  name: string;
  timeoutMs: number;
  /** A freeze, or config that no longer allows the drain. */
  halt?: Message;
  /** The request's end. No termination leaves after it. */
  notAfter?: number;
};

export type NodePods = {
  /** The pods on the current node. */
  pods: Pod[];
  budgets: DisruptionBudget[];
  /** By workload id: the workloads of those pods, and those that are being awaited. */
  workloads: Map<string, WorkloadRead>;
  survey?: Survey;
  isNodeOnItsWay?: boolean;
};

/** Only what the drain's state needs is there. */
export type DrainObservation = {
  /** The version of the drain for which this was read. */
  version: number;
  /** Just before the group and the nodes were read. */
  at: number;
  group?: Reading;
  nodes?: Read<Node[]>;
  /** Without this, `nodes` has only the current node. */
  isAllNodes?: boolean;
  nodePods?: Read<NodePods>;
  shortage?: Shortage;
};

type Sent = { attempt: number; instance: string; deadline: number };
export type Termination = Sent & { kind: 'terminate'; keepsDesired?: true };
export type DrainEffect =
  | Termination
  | (Sent & { kind: 'cordon'; node: Node })
  | (Sent & { kind: 'exclude'; node: Node })
  | (Sent & { kind: 'evict'; pod: Pod })
  // An uncordon is conditional and only gives back, so it is never too late for one.
  | { kind: 'uncordon'; attempt: number; instance: string; node: Node; isLabelOnly?: boolean };

/** `deferred`: it is certain that nothing happened, and worth asking again. */
export type Terminated =
  | { kind: 'accepted'; awsRequestId?: string }
  | { kind: 'deferred' | 'refused' | 'unanswered'; problem: string; awsRequestId?: string };

export type AnswerTo<Kind extends DrainEffect['kind']> = {
  effect: Extract<DrainEffect, { kind: Kind }>;
  answer: { cordon: Patched; exclude: Patched; uncordon: Patched; evict: Evicted; terminate: Terminated }[Kind];
};
export type DrainAnswer =
  AnswerTo<'cordon'> | AnswerTo<'exclude'> | AnswerTo<'uncordon'> | AnswerTo<'evict'> | AnswerTo<'terminate'>;

export type DrainTransition = Transition<Drain, DrainEffect>;

export const withEventsFirst = (events: AuditDraft[], step: DrainTransition): DrainTransition => ({
  ...step,
  events: [...events, ...(step.events ?? [])],
});
