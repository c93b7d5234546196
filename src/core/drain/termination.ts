// A termination has no token, and a repeat may lower desired twice. So it is committed first, and sent once.
import { backOff, NEVER, SECOND } from '../duration.ts';
import type { Group } from '../group.ts';
import { type Message, say } from '../phrase.ts';
import type { Occurrence } from '../transition.ts';
import { type Course, courseOf, type In } from './drain.ts';
import { retrying } from './pace.ts';
import { interruption, steer } from './steer.ts';
import {
  after,
  type Circumstances,
  type DrainObservation,
  MAY_LAND_FOR,
  SEND_WITHIN,
  type Step,
  type Terminated,
} from './step.ts';
import { finish, stop, stopOnceSettled } from './stop.ts';
import { audited, instanceOf, shortName, type Target } from './target.ts';
import { lift } from './uncordon.ts';

/** With less time than this it would likely be cut off on the wire, and could then never be sent again. */
const LEAST_TIME_TO_SEND = 2 * SECOND;

type Terminating = In<'terminating'>;

export function intendTermination(
  drain: In<'evicting'>,
  target: Target,
  at: number,
  circumstances: Circumstances,
): Step {
  const { now, notAfter = NEVER } = circumstances;
  if (notAfter - now < LEAST_TIME_TO_SEND) return { state: { ...drain, dueAt: notAfter } };
  const [attempt, deadline] = [drain.attempt + 1, Math.min(at + SEND_WITHIN, notAfter)];
  if (deadline - now < LEAST_TIME_TO_SEND) {
    const text = say`AWS or Kubernetes answers too slowly for a termination to rest on a fresh read.`;
    return { state: retrying({ ...drain, attempt }, { code: 'slow', text }, circumstances) };
  }
  const termination = { target, attempt, deadline };
  return {
    state: { ...courseOf(drain), state: 'terminating', attempt, termination, waiting: undefined, dueAt: now + SECOND },
    events: [{ event: 'termination_intended', ...audited(target) }],
    effects: [{ kind: 'terminate', attempt, deadline, instance: target.id }],
  };
}

export function takeTermination(drain: Terminating, answer: Terminated, circumstances: Circumstances): Step {
  const { now } = circumstances;
  const { target, answer: earlier } = drain.termination;
  const { awsRequestId } = answer;
  const problem = answer.kind === 'accepted' ? undefined : answer.problem;
  const details = { ...audited(target), awsRequestId, detail: problem };
  if (answer.kind !== 'deferred') {
    const termination = { ...drain.termination, answer: answer.kind, problem, awsRequestId };
    const isNewSilence = answer.kind === 'unanswered' && !earlier;
    const events: Occurrence[] = isNewSilence ? [{ event: 'termination_unanswered', ...details }] : [];
    return { state: { ...drain, termination, dueAt: now }, events };
  }
  const events: Occurrence[] = [{ event: 'termination_deferred', ...details }];
  if (drain.why) return after(events, finish(drain, now, { why: drain.why }));
  const waiting = { code: 'deferred', text: say`The termination has to wait. ${answer.problem}` };
  return { state: retrying({ ...courseOf(drain), state: 'evicting', asked: [] }, waiting, circumstances), events };
}

/** Ends the drain. A stop that was waiting for this has been audited, and keeps its reason. */
function end(drain: Terminating, course: Course, why: Message, now: number, unsure?: Target): Step {
  const step = drain.why ? finish(course, now, { why: drain.why }) : stop(course, why, now);
  return unsure && 'isReached' in step.state ? { ...step, state: { ...step.state, unsure } } : step;
}

function withoutTarget(drain: Terminating, now: number): { course: Course; events: Occurrence[] } {
  const { target, deadline, awsRequestId } = drain.termination;
  const course = {
    ...courseOf(drain),
    removed: [...drain.removed, target],
    left: drain.left.filter(({ id }) => id !== target.id),
    cordons: drain.cordons.filter(({ id }) => id !== target.id),
    seen: drain.seen - 1,
    baselines: [],
    // The next node's time runs even while no replica does.
    since: Math.min(now, deadline),
    progressAt: now,
    failingSince: undefined,
  };
  return { course, events: [{ event: 'terminated', ...audited(target), awsRequestId }] };
}

function moveOn({ why }: Terminating, course: Course, group: Group, circumstances: Circumstances): Step {
  const { now } = circumstances;
  if (why) return finish({ ...course, seen: group.sizes.desired, lastRead: group.sizes }, now, { why });
  const steered = steer(course, group, circumstances);
  return 'end' in steered ? steered.end : { state: { ...steered.drain, state: 'evicting', asked: [], dueAt: now } };
}

/** Keeps the lock and this node's cordon. After a stop, the other nodes need not wait with it. */
function wait(before: Terminating, { nodes, at }: DrainObservation, circumstances: Circumstances): Step {
  const { now, request } = circumstances;
  const { target, deadline, answer } = before.termination;
  const why = before.why ? undefined : interruption({ ...before, since: deadline }, circumstances);
  if (why) return stopOnceSettled(before, why, now);

  const isNewSilence = !answer && now > deadline;
  const events: Occurrence[] = isNewSilence ? [{ event: 'termination_unanswered', ...audited(target) }] : [];
  const drain: Terminating = {
    ...before,
    termination: { ...before.termination, answer: isNewSilence ? 'unanswered' : answer },
    dueAt: Math.min(backOff(deadline - SEND_WITHIN, now), now + 5 * SECOND),
  };
  if (!drain.why || nodes?.kind !== 'read') return { state: drain, events };
  const attempt = drain.attempt + 1;
  const kept = drain.cordons.filter(({ id }) => id === target.id);
  const others = drain.cordons.filter(({ id }) => id !== target.id);
  const lifted = lift(others, nodes.value, { attempt, at, request });
  return after(events, { ...lifted, state: { ...drain, attempt, cordons: [...kept, ...lifted.cordons] } });
}

/** Even an accepted termination waits for a read that shows it: the next must not be decided on an older desired. */
export function settleTermination(
  drain: Terminating,
  observation: DrainObservation,
  circumstances: Circumstances,
): Step {
  const { now, name } = circumstances;
  const { target, deadline, answer, problem = '' } = drain.termination;
  const group = observation.group?.kind === 'found' ? observation.group.group : undefined;
  const hasLeft = group && !instanceOf(group, target);
  const node = shortName(target);

  if (answer === 'refused') {
    // AWS also refuses an instance that someone else has just removed.
    if (hasLeft) return moveOn(drain, courseOf(drain), group, circumstances);
    return end(drain, drain, { code: 'termination-refused', text: say`${node} was not terminated. ${problem}` }, now);
  }
  const { course, events } = withoutTarget(drain, now);
  if (hasLeft) return after(events, moveOn(drain, course, group, circumstances));
  if (observation.at < deadline + MAY_LAND_FOR) return wait(drain, observation, circumstances);

  if (answer === 'accepted' && !group) {
    const text = say`AWS accepted the termination of ${node}, but I could not read ${name} afterwards.`;
    return after(events, end(drain, course, { code: 'unreadable', text }, now));
  }
  const heard = answer === 'accepted' ? 'was accepted' : 'got no answer';
  const seen = group ? 'it is still in the group' : `I could not read ${name} afterwards`;
  const text = say`The termination of ${node} ${heard}, and ${seen}. I never send one twice.`;
  return end(drain, drain, { code: 'termination-unsettled', text }, now, target);
}
