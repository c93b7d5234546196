// The changes of a request that have an exclusive step, such as a drain, run one at a time. Whatever stops one stops them all.

import { type Message, say } from '../phrase.ts';
import {
  type Change,
  endQueued,
  hasExclusiveStep,
  isUnderWay,
  outcomeOf,
  queuedAt,
  waitsFor,
  withProgress,
} from '../request/change.ts';
import type { Request } from '../request/request.ts';
import { forEachChange, ofChange } from '../request/transition.ts';
import { isApplied } from '../resource/outcome.ts';
import type { Transition } from '../transition.ts';
import { nextStepAt } from './due.ts';
import { APPROVAL_LIFE } from './second-plan.ts';

export const mustWaitForEarlierChange = ({ changes }: Request, fresh: Change) =>
  hasExclusiveStep(fresh) && changes.some((other) => hasExclusiveStep(other) && other.progress.state === 'running');

const skipWaiting = (request: Request, why: Message, now: number) =>
  forEachChange(request, (change) => waitsFor(change) === 'earlier-change' && endQueued(change, 'skipped', why, now));

/** Once the change before it has ended, lets the next one begin. */
export function releaseNextChange(request: Request, now: number): Transition<Request> | undefined {
  const next = request.changes.find((change) => waitsFor(change) === 'earlier-change');
  const others = request.changes.filter((change) => hasExclusiveStep(change) && waitsFor(change) !== 'earlier-change');
  if (next?.progress.state !== 'queued' || others.some(isUnderWay)) return undefined;
  if (others.map(outcomeOf).every((outcome) => isApplied(outcome) || outcome?.note?.code === 'already-there'))
    return ofChange(request, {
      state: withProgress(next, { ...next.progress, ...queuedAt(now, 'check'), releasedAt: now }),
    });
  return skipWaiting(request, { code: 'drain-stopped', text: say`The drain of an earlier group did not finish.` }, now);
}

/** The approval covers a waiting change only while the changes follow each other closely, and not after the bot was down. */
export function expireWaitingChanges(request: Request, now: number): Transition<Request> | undefined {
  const dueAt = Math.min(...request.changes.filter(isUnderWay).map(nextStepAt));
  const text = say`I was away for more than 10 minutes, so the approval is too old to start this group's drain.`;
  return now < dueAt + APPROVAL_LIFE ? undefined : skipWaiting(request, { code: 'too-late', text }, now);
}
