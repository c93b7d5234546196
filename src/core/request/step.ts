// One step of an approved request: each run that was looked at moves as far as its sight allows.

import type { GroupRef } from '../group.ts';
import { applyAlone, applyTogether } from './apply.ts';
import { type Draft, isRestore, type Job } from './draft.ts';
import { follow } from './follow.ts';
import { anySent, holdsLock, isLive, mayHaveLanded, type Write } from './request.ts';
import { finishRestore, tryRestore } from './restore.ts';
import { handOver } from './restore-ledger.ts';
import { type Answer, takeAnswer } from './run.ts';
import { liveRuns } from './schedule.ts';
import { watch } from './settle.ts';
import type { World } from './sight.ts';

/** A write that may go out once the draft is committed. */
export type Order = { group: GroupRef; write: Write };

const jobsOf = (draft: Draft): Job[] => liveRuns(draft.request).map((live) => ({ draft, ...live }));

/** Runs `move`, then does the bookkeeping for every run that it made let go of its lock. */
function moving(draft: Draft, earlier: Draft[], move: (jobs: Job[]) => void) {
  const jobs = jobsOf(draft);
  const holders = jobs.filter(({ run }) => holdsLock(run));
  move(jobs);

  for (const job of holders.filter(({ run }) => !holdsLock(run))) {
    const { restore } = job.change;
    if (restore && isRestore(job)) finishRestore(job, restore);
    else if (mayHaveLanded(job.run)) handOver(draft, job.change, earlier);
  }
  const { request } = draft;
  if (request.state === 'applying' && !request.changes.some(({ run }) => isLive(run))) request.state = 'done';
}

function moveAlone(job: Job, world: World) {
  const { change, run } = job;
  const sight = world.sights.get(change.group.arn);
  if (!sight) return;
  if (run.state === 'applied') watch(job, sight);
  else if (run.state !== 'ready' && run.write) follow(job, run.write, sight);
  else if (change.restore && isRestore(job)) tryRestore(job, change.restore, sight, world);
  else applyAlone(job, world);
}

export function step(draft: Draft, world: World): Order[] {
  const { request } = draft;
  const ready = jobsOf(draft).filter(({ run }) => run.state === 'ready');
  const isUntouched = !anySent(request) && request.changes.every(({ run }) => run.state === 'ready');

  moving(draft, world.earlier, (jobs) => {
    if (request.state === 'applying' && isUntouched) applyTogether(draft, world);
    else for (const job of jobs) moveAlone(job, world);
  });
  return ready.flatMap(({ change, run }) =>
    run.state === 'sending' && run.write ? [{ group: change.group, write: run.write }] : [],
  );
}

/** An answer counts only for the very attempt that it answers. */
export function recordAnswer(draft: Draft, { group, write }: Order, answer: Answer, earlier: Draft[]) {
  const isAttempt = ({ change, run }: Job) =>
    change.group.arn === group.arn && run.state === 'sending' && run.write?.deadline === write.deadline;
  moving(draft, earlier, (jobs) => {
    for (const job of jobs.filter(isAttempt)) takeAnswer(job, answer);
  });
}
