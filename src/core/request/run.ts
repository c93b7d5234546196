// The moves of a run, and what each leaves in the audit and the thread.
import { backOff, SECOND } from '../duration.ts';
import { title } from '../group.ts';
import { type Message, say } from '../phrase.ts';
import type { Plan } from '../plan.ts';
import { sameSizes } from '../sizes.ts';
import { explained, isRestore, type Job, notifyOnce, recordRun } from './draft.ts';
import type { Run } from './request.ts';

const DEADLINE = 10 * SECOND;
/** A write with less time than this would most likely be cut off, and end up unanswered. */
const LEAST_TIME_TO_SEND = SECOND;

/** What came of sending. Only `refused` and `deferred` (throttled, or never sent) prove that nothing was written. */
export type Answer =
  | { kind: 'accepted'; updateId?: string; awsRequestId?: string }
  | { kind: 'refused' | 'deferred' | 'unanswered'; problem: string; awsRequestId?: string };

export function enter({ draft, run }: Job, state: Run['state'], note?: Message) {
  Object.assign(run, { state, since: draft.now, dueAt: draft.now, note: note && { code: note.code, text: note.text } });
}

export function wait({ draft, run }: Job, note?: Message) {
  run.dueAt = backOff(run.since, draft.now);
  if (note) run.note = { code: note.code, text: note.text };
}

export function tellOnce(job: Job, message: Message): boolean {
  return notifyOnce(job.draft, job.change, `${isRestore(job) ? 'restore-' : ''}${message.code}`, message);
}

export function end(job: Job, wanted: 'failed' | 'unknown' | 'skipped', why: Message) {
  const state = job.run.unanswered ? 'unknown' : wanted;
  enter(job, state, why);
  recordRun(job, state, explained(why));

  const name = title(job.change.group);
  const what = `The ${isRestore(job) ? 'restore of' : 'change to'} ${name}`;
  const again = isRestore(job) ? ' I will keep trying.' : '';
  const text = {
    failed: say`${what} failed. ${why.text}${again}`,
    skipped: say`${what} was not sent. ${why.text}`,
    unknown: say`${what} has an unknown outcome. ${why.text} Look before you try again: ${{ command: `status ${name}` }}`,
  }[state];
  tellOnce(job, { code: state, text });
}

/** `readAt` is when the read behind `plan` began. Returns false when that is too long ago to send on. */
export function beginSending(job: Job, plan: Plan, readAt: number, newToken: string): boolean {
  const { draft, run } = job;
  const deadline = readAt + DEADLINE;
  if (deadline - draft.now < LEAST_TIME_TO_SEND) {
    wait(job, { code: 'slow', text: say`AWS took too long to answer, so I am reading the group again.` });
    return false;
  }
  const token = run.write && sameSizes(run.write.plan.write, plan.write) ? run.write.token : newToken;
  // `since` stays, so that the pauses between throttled tries grow.
  Object.assign(run, { state: 'sending', dueAt: deadline, readAt, note: undefined });
  run.write = { plan, token, sentAt: draft.now, deadline };
  recordRun(job, 'write_intended');
  return true;
}

export function takeAnswer(job: Job, answer: Answer) {
  const { draft, run } = job;
  if (!run.write) return;
  run.write.awsRequestId = answer.awsRequestId;
  if (answer.kind === 'accepted') {
    run.write.updateId = answer.updateId;
    enter(job, 'accepted');
    if (job.change.group.kind === 'managed') wait(job);
    else run.write.confirmedAt = draft.now;
    recordRun(job, 'write_accepted');
    return;
  }

  const why = { code: answer.kind, text: say`${answer.problem}` };
  if (answer.kind === 'refused') {
    end(job, 'failed', why);
  } else if (answer.kind === 'deferred') {
    run.state = 'ready';
    wait(job, why);
    recordRun(job, 'write_deferred', explained(why));
  } else {
    enter(job, 'sending', why);
    wait(job);
    recordRun(job, 'write_unanswered', explained(why));
  }
}
