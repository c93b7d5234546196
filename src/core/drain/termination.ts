// A termination has no token, and a repeat may lower desired twice. So it is committed first, and sent once.
import { backOff, NEVER, SECOND } from '../duration.ts';
import type { Group } from '../node-group/group.ts';
import { type Message, say } from '../phrase.ts';
import type { AuditDraft } from '../transition.ts';
import { haltOrTimeout } from './check.ts';
import { type ActiveDrain, activeFieldsOf, type DrainIn } from './drain.ts';
import {
  type DrainInput,
  type DrainObservation,
  type DrainTransition,
  MAY_LAND_FOR,
  SEND_WITHIN,
  type Terminated,
  withEventsFirst,
} from './input.ts';
import { auditDetailsOf, instanceOf, type NamedInstance, shortName } from './instance.ts';
import { retryLater } from './pace.ts';
import { beginNextTurn } from './recover.ts';
import { finishDrain, stopOnceSettled, stopWithReason } from './stop.ts';
import { planUncordons } from './uncordon.ts';

/** With less time than this it would likely be cut off on the wire, and could then never be sent again. */
const LEAST_TIME_TO_SEND = 2 * SECOND;

type Terminating = DrainIn<'terminating'>;

export function intendTermination(
  drain: DrainIn<'evicting'>,
  target: NamedInstance,
  at: number,
  input: DrainInput,
): DrainTransition {
  const { now, notAfter = NEVER } = input;
  if (notAfter - now < LEAST_TIME_TO_SEND) return { state: { ...drain, dueAt: notAfter } };
  const [attempt, deadline] = [drain.attempt + 1, Math.min(at + SEND_WITHIN, notAfter)];
  if (deadline - now < LEAST_TIME_TO_SEND) {
    const text = say`AWS or Kubernetes answers so slowly that my last check of the node is too old to terminate it safely.`;
    return { state: retryLater({ ...drain, attempt }, { code: 'slow', text }, input) };
  }
  const termination = { target, attempt, deadline };
  const keepsDesired = drain.purpose === 'replace' || undefined;
  return {
    state: {
      ...activeFieldsOf(drain),
      state: 'terminating',
      attempt,
      termination,
      waiting: undefined,
      dueAt: now + SECOND,
    },
    events: [{ event: 'termination_intended', ...auditDetailsOf(target) }],
    effects: [{ kind: 'terminate', attempt, deadline, instance: target.id, keepsDesired }],
  };
}

export function takeTermination(drain: Terminating, answer: Terminated, input: DrainInput): DrainTransition {
  const { now } = input;
  const { target, answer: earlier } = drain.termination;
  const { awsRequestId } = answer;
  const problem = answer.kind === 'accepted' ? undefined : answer.problem;
  const details = { ...auditDetailsOf(target), awsRequestId, detail: problem };
  if (answer.kind !== 'deferred') {
    const termination = { ...drain.termination, answer: answer.kind, problem, awsRequestId };
    const isNewSilence = answer.kind === 'unanswered' && !earlier;
    const events: AuditDraft[] = isNewSilence ? [{ event: 'termination_unanswered', ...details }] : [];
    return { state: { ...drain, termination, dueAt: now }, events };
  }
  const events: AuditDraft[] = [{ event: 'termination_deferred', ...details }];
  if (drain.why) return withEventsFirst(events, finishDrain(drain, now, { why: drain.why }));
  const waiting: Message = { code: 'deferred', text: say`The termination has to wait. ${answer.problem}` };
  return { state: retryLater({ ...activeFieldsOf(drain), state: 'evicting', asked: [] }, waiting, input), events };
}

/** Ends the drain. A stop that was waiting for this has been audited, and keeps its reason. */
function end(
  drain: Terminating,
  active: ActiveDrain,
  why: Message,
  now: number,
  unsure?: NamedInstance,
): DrainTransition {
  const step = drain.why ? finishDrain(active, now, { why: drain.why }) : stopWithReason(active, why, now);
  return unsure && 'isReached' in step.state ? { ...step, state: { ...step.state, unsure } } : step;
}

function withoutTarget(drain: Terminating, now: number): { active: ActiveDrain; events: AuditDraft[] } {
  const { target, deadline, awsRequestId } = drain.termination;
  const active = {
    ...activeFieldsOf(drain),
    removed: [...drain.removed, target],
    left: drain.left.filter(({ id }) => id !== target.id),
    cordons: drain.cordons.filter(({ id }) => id !== target.id),
    seen: drain.seen - 1,
    // The next node's time runs even while no replica does.
    since: Math.min(now, deadline),
    progressAt: now,
    failingSince: undefined,
  };
  return { active, events: [{ event: 'terminated', ...auditDetailsOf(target), awsRequestId }] };
}

function moveOn({ why }: Terminating, active: ActiveDrain, group: Group, input: DrainInput): DrainTransition {
  const { now } = input;
  if (why) return finishDrain({ ...active, seen: group.sizes.desired, lastRead: group.sizes }, now, { why });
  if (!active.baselines.length) return beginNextTurn(active, group, input);
  return { state: { ...active, state: 'recovering', lastRead: group.sizes, dueAt: now } };
}

/** Keeps the lock and this node's cordon. After a stop, the other nodes need not wait with it. */
function wait(before: Terminating, { nodes, at }: DrainObservation, input: DrainInput): DrainTransition {
  const { now, request } = input;
  const { target, deadline, answer } = before.termination;
  const why = before.why ? undefined : haltOrTimeout({ ...before, since: deadline }, input);
  if (why) return stopOnceSettled(before, why, now);

  const isNewSilence = !answer && now > deadline;
  const events: AuditDraft[] = isNewSilence ? [{ event: 'termination_unanswered', ...auditDetailsOf(target) }] : [];
  const drain: Terminating = {
    ...before,
    termination: { ...before.termination, answer: isNewSilence ? 'unanswered' : answer },
    dueAt: Math.min(backOff(deadline - SEND_WITHIN, now), now + 5 * SECOND),
  };
  if (!drain.why || nodes?.kind !== 'read') return { state: drain, events };
  const attempt = drain.attempt + 1;
  const kept = drain.cordons.filter(({ id }) => id === target.id);
  const others = drain.cordons.filter(({ id }) => id !== target.id);
  const lifted = planUncordons(others, nodes.value, { attempt, at, request });
  return withEventsFirst(events, { ...lifted, state: { ...drain, attempt, cordons: [...kept, ...lifted.cordons] } });
}

/** Even an accepted termination waits for a read that shows it: the next must not be decided on an older desired. */
export function settleTermination(
  drain: Terminating,
  observation: DrainObservation,
  input: DrainInput,
): DrainTransition {
  const { now, name } = input;
  const { target, deadline, answer, problem = '' } = drain.termination;
  const group = observation.group?.kind === 'found' ? observation.group.group : undefined;
  const hasLeft = group && !instanceOf(group, target);
  const node = shortName(target);

  if (answer === 'refused') {
    // AWS also refuses an instance that someone else has just removed.
    if (hasLeft) return moveOn(drain, { ...activeFieldsOf(drain), baselines: [] }, group, input);
    return end(drain, drain, { code: 'termination-refused', text: say`${node} was not terminated. ${problem}` }, now);
  }
  const { active, events } = withoutTarget(drain, now);
  if (hasLeft) return withEventsFirst(events, moveOn(drain, active, group, input));
  if (observation.at < deadline + MAY_LAND_FOR) return wait(drain, observation, input);

  if (answer === 'accepted' && !group) {
    const text = say`AWS accepted the termination of ${node}, but I could not read ${name} afterwards.`;
    return withEventsFirst(events, end(drain, active, { code: 'unreadable', text }, now));
  }
  const heard = answer === 'accepted' ? 'was accepted' : 'got no answer';
  const seen = group ? 'it is still in the group' : `I could not read ${name} afterwards`;
  const text = say`The termination of ${node} ${heard}, and ${seen}. I never send one twice.`;
  return end(drain, drain, { code: 'termination-unsettled', text }, now, target);
}
