// A change is a list of steps, which run one after another. Each kind of step says what it needs read, decides
// without I/O, and takes the answers to its own effects.

import type { Cluster } from '../cluster/cluster.ts';
import type { Freeze } from '../freeze/freeze.ts';
import type { Message, Phrase } from '../phrase.ts';
import type { Plan } from '../plan.ts';
import type { Outcome, Write, WriteInput } from '../resource/outcome.ts';
import type { Resource, ResourceRef } from '../resource/resource.ts';
import type { FieldValues } from '../sizes.ts';
import type { Tracks } from '../timeline/timeline.ts';
import type { Transition } from '../transition.ts';
import type { ReadyAttempt } from '../write/attempt.ts';

/** `blocked` passes with time or an unfreeze, `unread` when AWS answers again, and `over` never. */
export type Obstacle = { kind: 'blocked' | 'unread' | 'over'; why: Message };

/** The live resource, when nothing stands between it and a write. */
export type Writable = { kind: 'writable'; cluster: Cluster; resource: Resource; readAt: number };

export type StepInput = WriteInput & {
  requestId: string;
  clusterId: string;
  /** Missing if the cluster has left the config. */
  cluster?: Cluster;
  freezes: Freeze[];
  /** The resource's timeline. */
  tracks: Tracks;
  /** The whole change, as it was planned when its first step began. */
  aim: Plan;
  /** What the earlier steps have changed. Missing for the first step. */
  achieved?: Plan;
  /** The values that the step before this one last read. It is given only to `begin`. */
  lastRead?: FieldValues;
  /** For the first step: the state of the tries so far, with any write that got no answer. It is given only to `begin`. */
  earlierTry?: ReadyAttempt;
  /** The request's fixed end. Nothing is sent after it. */
  endsAt?: number;
  /** Set once the approval is too old for anything new to begin. */
  tooLate?: Message;
  /** Checks policy, freezes and the last read. */
  checkWritable(): Writable | Obstacle;
  newToken(): string;
};

export type StepEnd =
  /** The first step sent nothing that counts, so the whole change is planned again. */
  | { kind: 'retry'; attempt: ReadyAttempt }
  | {
      kind: 'done' | 'failed' | 'skipped' | 'unknown';
      /** What this step changed or, if that is unknown, may have changed. */
      plan?: Plan;
      write?: Write;
      result?: FieldValues;
      /** Why the step did not finish. With `done`, why the later steps must not run. */
      note?: Message;
    };

export type StepTransition<S, Effect> = Transition<S, Effect> & { end?: StepEnd };

export type StepKind<S, Reads, Seen, Effect, Answer> = {
  /** When the step next needs a read. A step may still have cleaning up to do after it has ended. */
  dueAt(step: S): number;
  reads(step: S): Reads;
  begin(step: S, input: StepInput): StepTransition<S, Effect>;
  decide(step: S, seen: Seen, input: StepInput): StepTransition<S, Effect>;
  /** Returns undefined for an answer that this step is not waiting for. */
  takeAnswer(step: S, answer: Answer, input: StepInput): StepTransition<S, Effect> | undefined;

  /** Only one change in a cluster may run a step of this kind at a time. */
  isExclusive?: true;
  /** Whether the Stop button still works, for a step that is running or yet to run. */
  canStop?(step: S): boolean;
  stop?(step: S, why: Message, user: string, input: StepInput): StepTransition<S, Effect>;
  /** The notice for a change that ended early, if this step can say it better than the usual one. */
  explainEarlyEnd?(step: S, outcome: Outcome, resource: ResourceRef): Phrase | undefined;
  /** Whether the step has done something that no field shows, such as replacing a node. */
  hasActed?(step: S): boolean;
  /** Values that the step may have set although no read confirmed them. A timer must restore from these. */
  unconfirmed?(step: S, after: FieldValues): FieldValues | undefined;
};
