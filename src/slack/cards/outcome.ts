// Where a change stands. Accepted, applied, in service and unknown are four different things, and so four wordings.
import { type Phrase, say } from '../../core/phrase.ts';
import { type Change, isApplied, type Run } from '../../core/request/request.ts';
import type { Sizes } from '../../core/sizes.ts';

function capacity({ run: { progress, write }, group: { unit }, restore }: Change): string {
  if (!progress) return '';
  const { inService, desired } = progress;
  const units = unit === 'nodes' ? '' : ' units';
  const isDraining = inService > desired && (write?.plan.removed ?? 0) > 0;
  const then = restore?.closed.length ? ' at the time' : '';
  return isDraining
    ? ` ${inService}${units} still in service${then}, for a desired of ${desired}.`
    : ` ${inService} of ${desired}${units} in service${then}.`;
}

/** The state alone, and apart from it the reason, which can be long. */
export function outcomeOf(change: Change): { state: string; note: Phrase } {
  const { run } = change;
  const { write, result } = run;
  const isReached = run.state === 'settled' && run.progress && run.progress.inService >= run.progress.desired;
  const note = isReached && run.note?.code === 'launch-failed' ? undefined : run.note;
  const applied = `Applied.${capacity(change)}${result ? '' : ' I could not read the sizes back.'}`;
  const states: Record<Run['state'], string> = {
    ready: note ? '⏳ Approved, and waiting to try again.' : '⏳ Approved. Sending it to AWS.',
    sending: note
      ? '❔ Sent without an answer, so the outcome is unknown for now. Reading the group back.'
      : '⏳ Approved. Sending it to AWS.',
    accepted: '⏳ AWS accepted it. Waiting for it to take effect.',
    applied: `${note ? '⚠️' : '⏳'} ${applied}`,
    settled: write ? `${note ? '⚠️' : '✅'} ${applied}` : '✅ Applied. Only the timer changed.',
    failed: '❌ Failed.',
    unknown: '❓ Unknown outcome.',
    skipped: '➖ Not sent.',
  };
  return { state: states[run.state], note: say`${note?.text ?? ''}` };
}

/** The two columns of sizes to show. `isReal` when the second was read from AWS after the write. */
export function columnsOf({ run, preview }: Change): { before: Sizes; after: Sizes; isReal: boolean } {
  const { before, after } = run.write?.plan ?? preview;
  const real = isApplied(run) ? run.result : undefined;
  return { before, after: real ?? after, isReal: real !== undefined };
}
