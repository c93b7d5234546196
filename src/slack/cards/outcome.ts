// Where a change stands. Accepted, applied, in service and unknown are four different things, and so have four wordings.

import { hasCapacity, hasNodes } from '../../core/drivers/node-group/capacity.ts';
import type { Message, Phrase } from '../../core/phrase.ts';
import { changedFields } from '../../core/plan.ts';
import { type Change, outcomeOf, planOf, wasStopped } from '../../core/request/change.ts';
import { isApplied, type Outcome } from '../../core/resource/outcome.ts';
import { assignments, type FieldValues, formatSizes } from '../../core/sizes.ts';
import type { Step } from '../../core/steps/steps.ts';
import { describePods } from '../../core/workloads/demand.ts';
import type { Style } from '../text.ts';
import { drainLines, drainVerdict } from './drain-progress.ts';

function capacity(change: Change, { count }: Outcome): string {
  if (!count) return '';
  const { inService, ready, desired, isKubernetesUnread } = count;
  const units = change.resource.unit === 'nodes' ? '' : ' units';
  const then = change.restore?.closed.length ? ' at the time' : '';
  if (inService > desired && planOf(change).removed)
    return ` ${inService}${units} still in service${then}, for a desired of ${desired}.`;
  const notReady = count.notReady ? ` Not Ready: ${count.notReady}.` : '';
  if (ready !== undefined) return ` ${ready} of ${desired} Ready${then}.${notReady}`;
  return ` ${inService} of ${desired}${units} in service${then}${isKubernetesUnread ? ", by AWS's count: I could not read Kubernetes" : ''}.`;
}

/** A higher max only allows nodes, so the card says what became of the pods, or that it started no node. */
function effectOnPods(change: Change, { count, countAt }: Outcome): string {
  const { before, after } = planOf(change);
  const isOnlyMax = changedFields({ before, after }).join() === 'max' && (after.max ?? 0) > (before.max ?? 0);
  if (!count?.pods) return isOnlyMax ? ' A higher max starts no node by itself.' : '';
  const { waiting } = count.pods;
  if (waiting === undefined) return ' I cannot tell from Kubernetes whether the Pending pods have nodes.';
  if (!waiting) return ' The pods that it was for are no longer Pending.';
  if (countAt === undefined) return ` ${describePods(waiting)} still Pending at the last count.`;
  const awaitsAutoscaler = isOnlyMax && count.desired <= (after.desired ?? 0);
  return ` ${describePods(waiting)} still Pending${awaitsAutoscaler ? ', waiting for the autoscaler to add nodes' : ''}.`;
}

/** A tick says that the capacity is there, so it takes a count that shows that. */
function applied(change: Change, outcome: Outcome): string {
  const { note, count, countAt, result } = outcome;
  const plan = planOf(change);
  const verdict = drainVerdict(change);
  if (verdict) return verdict;
  if (!changedFields(plan).length)
    return `☑️ Applied. ${change.start ? 'No size had to change.' : 'Only the timer changed.'}`;
  const lacksNodes = count ? !hasNodes(count) : (plan.after.desired ?? 0) > (plan.before.desired ?? 0);
  if (note?.code === 'later-request') return lacksNodes ? '⚠️ Applied, but I never saw all of its nodes.' : '☑️ Applied.';
  const counted = count && hasCapacity(count, plan) ? '✅' : count || lacksNodes ? '⚠️' : '☑️';
  const mark = note && note.code !== 'overtaken' ? '⚠️' : countAt === undefined ? counted : '⏳';
  return `${mark} Applied.${capacity(change, outcome)}${effectOnPods(change, outcome)}${result ? '' : ' I could not read the sizes back.'}`;
}

const SENDING = '⏳ Approved. Sending it to AWS.';
const RETRYING = '⏳ Approved, and waiting to try again.';
const ENDED = {
  partial: '⚠️ Partly done.',
  failed: '❌ Failed.',
  unknown: '❓ Unknown outcome.',
  skipped: '➖ Not sent.',
};

type Stated = { state: string; note?: Message };

function stateOfStep(step?: Step): Stated {
  if (step?.kind === 'drain') return { state: '⏳ Draining.' };
  if (step?.kind === 'wait-for-node') return { state: '⏳ Waiting for the new node.', note: step.wait?.note };
  const { state, note } = step?.attempt ?? {};
  if (state === 'accepted') return { state: '⏳ AWS accepted it. Waiting for it to take effect.', note };
  if (!note) return { state: SENDING };
  return {
    state:
      state === 'ready'
        ? RETRYING
        : '❔ AWS did not answer, so the outcome is unknown for now. I am checking the group.',
    note,
  };
}

function stateOf(change: Change): Stated {
  const { progress, steps } = change;
  switch (progress.state) {
    case 'proposed':
      return { state: '' };
    case 'queued':
      if (progress.waitsFor === 'earlier-change')
        return { state: '⏳ Approved. It drains after the groups before it.' };
      return { state: progress.note ? RETRYING : SENDING, note: progress.note };
    case 'running':
      return stateOfStep(steps[progress.step]);
    case 'ended': {
      const { outcome } = progress;
      if (wasStopped(outcome)) return { state: '⏹ Stopped.', note: outcome.note };
      return { state: outcome.kind === 'applied' ? applied(change, outcome) : ENDED[outcome.kind], note: outcome.note };
    }
  }
}

/** The state, and apart from it the reason, which can be long. */
export function describeProgress(change: Change): { state: string; note: Phrase } {
  const { state, note } = stateOf(change);
  if (!change.changedSince) return { state, note: note?.text ?? [] };
  const { lost, found } = change.changedSince;
  const wasApplied = isApplied(outcomeOf(change));
  return {
    state: `↩️ ${wasApplied ? 'Applied' : 'Partly done'}, but ${assignments(lost)} no longer holds: I later found the group at ${formatSizes(found)}.`,
    note: wasApplied ? [] : (note?.text ?? []),
  };
}

export const isDraining = ({ progress, steps }: Change) =>
  progress.state === 'running' && steps[progress.step]?.kind === 'drain';

export const drainProgress = (change: Change, style: Style) => drainLines(change, style, outcomeOf(change)?.note);

/** The two columns of values to show. `isReal`: the second column is what happened, and not only what was asked. */
export function columnsOf(change: Change): { before: FieldValues; after: FieldValues; isReal: boolean } {
  const { before, after } = planOf(change);
  const outcome = outcomeOf(change);
  if (isApplied(outcome)) return { before, after: outcome?.result ?? after, isReal: outcome?.result !== undefined };
  return { before, after, isReal: outcome?.plan !== undefined && outcome.kind !== 'unknown' };
}
