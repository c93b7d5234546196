// From a write that was sent to knowing what came of it.
import { MINUTE, SECOND } from '../duration.ts';
import { type Group, isUpdating, sameGroup } from '../group.ts';
import { type Message, say } from '../phrase.ts';
import { changedBounds, type Plan } from '../plan.ts';
import { formatSizes, type Sizes, sameBounds } from '../sizes.ts';
import { type Job, recordRun } from './draft.ts';
import type { Write } from './request.ts';
import { end, enter, wait } from './run.ts';
import { watch } from './settle.ts';
import type { Sight } from './sight.ts';

const READ_LAG = 5 * SECOND;
/** How long after its deadline a write might still land. */
const IN_TRANSIT = 2 * MINUTE;
const LONGEST_UNREADABLE = 15 * MINUTE;
const LONGEST_UPDATE = 60 * MINUTE;

/** Desired moves by itself, so it is evidence only where no bound changed. */
function shows(plan: Plan, sizes: Sizes): boolean {
  const bounds = changedBounds(plan);
  return (bounds.length ? bounds : (['desired'] as const)).every((field) => sizes[field] === plan.after[field]);
}

function applied(job: Job, sight: Sight, group?: Group) {
  enter(job, 'applied');
  job.run.result = group?.sizes;
  recordRun(job, 'applied');
  watch(job, sight);
}

function unknown(job: Job, why: Message, group?: Group) {
  job.run.result = group?.sizes;
  end(job, 'unknown', why);
}

export function follow(job: Job, write: Write, sight: Sight) {
  const { run } = job;
  const { update } = sight;
  if (update?.kind === 'failed') {
    return end(job, 'failed', {
      code: 'update-failed',
      text: say`EKS accepted it, but its update did not succeed. ${update.problem}`,
    });
  }
  if (update?.kind === 'successful') write.confirmedAt ??= sight.at;

  const found = sameGroup(job.change.group, sight.reading);
  const group = 'group' in found ? found.group : undefined;
  if (group || update?.kind === 'running') run.readAt = sight.at;

  if (write.confirmedAt !== undefined) {
    if ((group && shows(write.plan, group.sizes)) || sight.at >= write.confirmedAt + READ_LAG)
      return applied(job, sight, group);
    wait(job);
    run.dueAt = Math.min(run.dueAt, write.confirmedAt + READ_LAG);
    return;
  }
  const waitForEks = () =>
    sight.at - write.sentAt < LONGEST_UPDATE
      ? wait(job)
      : unknown(job, { code: 'update-overdue', text: say`EKS has not finished after 60 minutes.` }, group);
  if (update?.kind === 'running') return waitForEks();
  if ('why' in found) {
    const isHopeless = found.why.code !== 'unreadable' || sight.at - (run.readAt ?? write.sentAt) >= LONGEST_UNREADABLE;
    return isHopeless ? unknown(job, found.why) : wait(job, found.why);
  }

  if (isUpdating(found.group)) return waitForEks();
  if (shows(write.plan, found.group.sizes)) return applied(job, sight, found.group);
  return run.state === 'accepted' ? waitForEks() : readBack(job, write, sight, found.group);
}

/** AWS never answered, and the group does not show the write. */
function readBack(job: Job, { plan, deadline }: Write, sight: Sight, group: Group) {
  const movesBounds = changedBounds(plan).length > 0;
  const isAsBefore = movesBounds ? sameBounds(group.sizes, plan.before) : group.sizes.desired === plan.before.desired;
  const patience = deadline + (isAsBefore ? IN_TRANSIT : 0);
  if (sight.at < patience) {
    wait(job, job.run.note ?? { code: 'unanswered', text: say`No answer from AWS is on record.` });
    job.run.dueAt = Math.min(job.run.dueAt, patience);
    return;
  }
  if (isAsBefore && movesBounds) {
    job.run.unanswered = true;
    enter(job, 'ready');
    return;
  }
  const text = say`AWS gave no answer, and the group is now at ${formatSizes(group.sizes)}. I cannot tell whether the write landed, and will not repeat it.`;
  unknown(job, { code: 'unanswered', text }, group);
}
