// Runs a change's steps in order, and ends the change after the last one, or after the first that does not finish.

import { withEmergencyCharge } from '../approval/emergency.ts';
import { driverOf } from '../drivers/drivers.ts';
import { type Message, say } from '../phrase.ts';
import { changedFields } from '../plan.ts';
import { asMessage } from '../reasons.ts';
import {
  type Change,
  clusterOf,
  endChange,
  endQueued,
  planOf,
  type Queued,
  type Running,
  withProgress,
} from '../request/change.ts';
import type { Request } from '../request/request.ts';
import { endTimeOf, hasStartTime } from '../request/timing.ts';
import type { StepEnd, StepInput, StepTransition } from '../steps/step.ts';
import { kindOf, type Step, type StepAnswer, type StepObservation } from '../steps/steps.ts';
import { type AuditDraft, sequence, type Transition } from '../transition.ts';
import type { ReadyAttempt } from '../write/attempt.ts';
import type { Effect, ExecutionInput } from './input.ts';
import { tracksOf } from './input.ts';
import { checkWritable, tooLate } from './second-plan.ts';

type Next = Transition<Change, Effect>;

function stepInputOf(request: Request, change: Change, input: ExecutionInput): StepInput {
  const { resource, clusterId, progress } = change;
  const { config, freezes, newToken, now } = input;
  const earlierSteps = progress.state === 'running' ? change.steps.slice(0, progress.step) : [];
  return {
    ...{ resource, clusterId, freezes, newToken, now },
    requestId: request.id,
    cluster: clusterOf(config, change),
    tracks: tracksOf(input, change),
    aim: planOf(change),
    achieved: progress.state === 'running' ? progress.achieved : undefined,
    endsAt: endTimeOf(request),
    // Once a drain has begun in time, its own timeout limits the steps that follow it.
    tooLate: earlierSteps.some((step) => kindOf(step).isExclusive) ? undefined : tooLate(request, change, now),
    checkWritable: () => checkWritable(request, change, input),
  };
}

/** A change with a start time frees its lock while it waits, unless a write of its own may still land. */
export function requeue(
  request: Request,
  change: Change,
  { since, dueAt, note, unanswered }: Omit<ReadyAttempt, 'state'>,
): Change {
  const releasedAt = 'releasedAt' in change.progress ? change.progress.releasedAt : undefined;
  const waitsFor = hasStartTime(request) && !unanswered ? 'lock' : 'check';
  return withProgress(change, { state: 'queued', waitsFor, since, dueAt, note, unanswered, releasedAt });
}

function afterStep(request: Request, change: Change, progress: Running, end: StepEnd, input: ExecutionInput): Next {
  const { now } = input;
  const { stopped, achieved: earlier } = progress;
  if (end.kind === 'retry') {
    const queued = requeue(request, change, end.attempt);
    return stopped ? endQueued(queued, 'skipped', stopped, now) : { state: queued };
  }
  const { write = progress.write, result } = end;
  const plan =
    earlier && end.plan
      ? (driverOf(change.resource).project(earlier.before, end.plan.after) ?? { ...end.plan, before: earlier.before })
      : (end.plan ?? earlier);
  const hasChanged = plan !== undefined && changedFields(plan).length > 0;
  const note = stopped ?? end.note;
  const step = progress.step + 1;

  if (end.kind === 'done' && step === change.steps.length)
    return endChange(change, {
      kind: 'applied',
      at: now,
      plan,
      write,
      result,
      countAt: hasChanged ? now : undefined,
    });
  if (end.kind === 'done' && !note)
    return beginStep(
      request,
      withProgress(change, { ...progress, step, achieved: plan, write }),
      { lastRead: result },
      input,
    );
  const kind =
    end.kind === 'unknown'
      ? 'unknown'
      : hasChanged || change.steps.some((one) => kindOf(one).hasActed?.(one))
        ? 'partial'
        : 'failed';
  const why = end.kind === 'done' ? note : end.note;
  return endChange(change, { kind, at: now, plan, write, result, note: why && asMessage(why) });
}

/** Stores what a step has decided. If the running step has ended, goes on to what follows it. */
function withStep(
  request: Request,
  change: Change,
  index: number,
  { end, ...next }: StepTransition<Step, Effect>,
  input: ExecutionInput,
): Next {
  const { progress, steps } = change;
  return sequence<Change, Effect>(
    change,
    () => ({ ...next, state: { ...change, steps: steps.with(index, next.state) } }),
    (state) =>
      end && progress.state === 'running' && progress.step === index && afterStep(request, state, progress, end, input),
  );
}

function beginStep(
  request: Request,
  change: Change,
  given: Pick<StepInput, 'lastRead' | 'earlierTry'>,
  input: ExecutionInput,
): Next {
  const index = change.progress.state === 'running' ? change.progress.step : 0;
  const step = change.steps[index];
  if (!step) return { state: change };
  return withStep(
    request,
    change,
    index,
    kindOf(step).begin(step, { ...stepInputOf(request, change, input), ...given }),
    input,
  );
}

/** Begins the first step of a queued change. `fresh` is its second plan. */
export function beginChange(
  request: Request,
  change: Change,
  queued: Queued,
  fresh: Change,
  input: ExecutionInput,
): Next {
  const { since, dueAt, note, unanswered, releasedAt } = queued;
  const running = withProgress(
    { ...withEmergencyCharge(change, request, fresh), steps: fresh.steps },
    { state: 'running', step: 0, aim: fresh.preview, releasedAt },
  );
  return beginStep(request, running, { earlierTry: { state: 'ready', since, dueAt, note, unanswered } }, input);
}

/** Applies `decide` to the first step that it has something to say about. */
function withFirstStep(
  request: Request,
  change: Change,
  input: ExecutionInput,
  decide: (step: Step, stepInput: StepInput) => StepTransition<Step, Effect> | undefined,
): Next | undefined {
  for (const [index, step] of change.steps.entries()) {
    const next = decide(step, stepInputOf(request, change, input));
    if (next) return withStep(request, change, index, next, input);
  }
  return undefined;
}

export const decideDueStep = (request: Request, change: Change, seen: StepObservation, input: ExecutionInput) =>
  withFirstStep(request, change, input, (step, stepInput) =>
    kindOf(step).dueAt(step) <= seen.at ? kindOf(step).decide(step, seen, stepInput) : undefined,
  );

export const takeStepAnswer = (request: Request, change: Change, answer: StepAnswer, input: ExecutionInput) =>
  withFirstStep(request, change, input, (step, stepInput) => kindOf(step).takeAnswer(step, answer, stepInput));

/** The Stop button. A write that is on its way cannot be called back, so then no further step begins after it. */
export function stopChange(request: Request, change: Change, user: string, input: ExecutionInput): Next {
  const { progress, steps } = change;
  const why: Message = { code: 'stopped', text: say`${{ person: user }} stopped it.` };
  const events: AuditDraft[] = [{ event: 'drain_stopped', user, code: why.code }];
  if (progress.state !== 'running')
    return sequence(
      change,
      (state) => ({ state, events }),
      (state) => endQueued(state, 'skipped', why, input.now),
    );
  const step = steps[progress.step];
  const stopped = step && kindOf(step).stop?.(step, why, user, stepInputOf(request, change, input));
  return stopped
    ? withStep(request, change, progress.step, stopped, input)
    : { state: withProgress(change, { ...progress, stopped: why }), events };
}
