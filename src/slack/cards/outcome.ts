// Where a change stands. Accepted, applied, in service and unknown are four different things, and so have four wordings.

import { driverOf } from '../../core/drivers/drivers.ts';
import type { Message, Phrase } from '../../core/phrase.ts';
import { changedFields } from '../../core/plan.ts';
import { type Change, outcomeOf, planOf, wasStopped } from '../../core/request/change.ts';
import { isApplied, type Outcome } from '../../core/resource/outcome.ts';
import { assignments, type FieldValues, formatSizes } from '../../core/sizes.ts';
import type { Step } from '../../core/steps/steps.ts';
import type { Style } from '../text.ts';
import { drainLines, drainVerdict } from './drain-progress.ts';
import { wordingOf } from './wording.ts';

function applied(change: Change, outcome: Outcome): string {
  const verdict = drainVerdict(change);
  if (verdict) return verdict;
  if (changedFields(planOf(change)).length) return wordingOf(change.resource).applied(change, outcome);
  return `☑️ Applied. ${change.start ? 'It was met already, so no size changed.' : 'Only the timer changed.'}`;
}

const sending = ({ resource }: Change) => `⏳ Approved. Sending it to ${driverOf(resource).words.service}.`;
const RETRYING = '⏳ Approved, and waiting to try again.';
const ENDED = {
  partial: '⚠️ Partly done.',
  failed: '❌ Failed.',
  unknown: '❓ Unknown outcome.',
  skipped: '➖ Not sent.',
};

type Stated = { state: string; note?: Message };

function stateOfStep(change: Change, step?: Step): Stated {
  if (step?.kind === 'drain') return { state: '⏳ Draining.' };
  if (step?.kind === 'wait-for-node') return { state: '⏳ Waiting for the new node.', note: step.wait?.note };
  const { state, note } = step?.attempt ?? {};
  const { service, noun } = driverOf(change.resource).words;
  if (state === 'accepted') return { state: `⏳ ${service} accepted it. Waiting for it to take effect.`, note };
  if (!note) return { state: sending(change) };
  return {
    state:
      state === 'ready'
        ? RETRYING
        : `❔ ${service} did not answer, so the outcome is unknown for now. I am checking the ${noun}.`,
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
      return { state: progress.note ? RETRYING : sending(change), note: progress.note };
    case 'running':
      return stateOfStep(change, steps[progress.step]);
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
  const { resource } = change;
  const { lost, found } = change.changedSince;
  const wasApplied = isApplied(outcomeOf(change));
  return {
    state: `↩️ ${wasApplied ? 'Applied' : 'Partly done'}, but ${assignments(lost, resource)} no longer holds: I later found the ${driverOf(resource).words.noun} at ${formatSizes(found, resource)}.`,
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
