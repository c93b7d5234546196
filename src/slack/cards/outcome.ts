// Where a change stands. Accepted, applied, in service and unknown are four different things, and so four wordings.
import { type AttemptIn, isApplied, resultOf, writeOf } from '../../core/attempt/attempt.ts';
import { hasCapacity } from '../../core/attempt/capacity.ts';
import { type Phrase, say } from '../../core/phrase.ts';
import { changedFields } from '../../core/plan.ts';
import { drainOf } from '../../core/removal/removal.ts';
import { type Change, planOf } from '../../core/request/request.ts';
import { assignments, formatSizes, type Sizes } from '../../core/sizes.ts';
import { leftAt } from '../../core/watch/changed-since.ts';
import type { Style } from '../text.ts';
import { drainLines } from './drain.ts';

type Followed = AttemptIn<'applied' | 'settled'>;

function capacity(change: Change, { progress }: Followed): string {
  if (!progress) return '';
  const { inService, ready, desired, isKubernetesUnread } = progress;
  const units = change.group.unit === 'nodes' ? '' : ' units';
  const then = change.restore?.closed.length ? ' at the time' : '';
  if (inService > desired && planOf(change).removed)
    return ` ${inService}${units} still in service${then}, for a desired of ${desired}.`;
  if (ready !== undefined) return ` ${ready} of ${desired} Ready${then}.`;
  return ` ${inService} of ${desired}${units} in service${then}${isKubernetesUnread ? ", by AWS's count: I could not read Kubernetes" : ''}.`;
}

/** A tick says that the capacity is there, so it takes a count that shows it. */
function applied(change: Change, attempt: Followed): string {
  const { state, note, progress, result } = attempt;
  const plan = planOf(change);
  if (!changedFields(plan).length)
    return `☑️ Applied. ${change.directions ? 'It was met already, so no size changed.' : 'Only the timer changed.'}`;
  if (note?.code === 'later-request') return '☑️ Applied.';
  const isThere = progress && hasCapacity(progress, plan);
  const mark =
    note && note.code !== 'overtaken' ? '⚠️' : state === 'applied' ? '⏳' : isThere ? '✅' : progress ? '⚠️' : '☑️';
  return `${mark} Applied.${capacity(change, attempt)}${result ? '' : ' I could not read the sizes back.'}`;
}

function stateOf(change: Change): string {
  const { attempt } = change;
  switch (attempt.state) {
    case 'waiting':
    case 'ready':
      return attempt.note ? '⏳ Approved, and waiting to try again.' : '⏳ Approved. Sending it to AWS.';
    case 'sending':
      return attempt.note
        ? '❔ Sent without an answer, so the outcome is unknown for now. Reading the group back.'
        : '⏳ Approved. Sending it to AWS.';
    case 'accepted':
      return '⏳ AWS accepted it. Waiting for it to take effect.';
    case 'draining':
      return change.removal?.stage === 'queued' ? '⏳ Approved. It drains after the groups before it.' : '⏳ Draining.';
    case 'applied':
    case 'settled':
      return applied(change, attempt);
    default:
      return {
        partial: '⚠️ Partly done.',
        failed: '❌ Failed.',
        unknown: '❓ Unknown outcome.',
        skipped: '➖ Not sent.',
      }[attempt.state];
  }
}

function stateSince(change: Change): string {
  const { changedSince, attempt } = change;
  if (!changedSince) return stateOf(change);
  const lost = assignments(leftAt(change, changedSince.bounds));
  return `↩️ ${isApplied(attempt) ? 'Applied' : 'Partly done'}, but ${lost} no longer holds: I later found the group at ${formatSizes(changedSince.sizes)}.`;
}

/** The state alone, and apart from it the reason, which can be long. */
export const outcomeOf = (change: Change): { state: string; note: Phrase } => ({
  state: stateSince(change),
  note: change.changedSince && isApplied(change.attempt) ? [] : say`${change.attempt.note?.text ?? ''}`,
});

/** How the drain is going or went, less its reason for stopping where the outcome gives that. */
export function drainProgress({ removal, attempt }: Change, style: Style): string[] {
  const drain = drainOf(removal);
  return drain ? drainLines('isReached' in drain && attempt.note ? { ...drain, why: undefined } : drain, style) : [];
}

/** The two columns of sizes to show. `isReal` when the second was read from AWS after the write. */
export function columnsOf(change: Change): { before: Sizes; after: Sizes; isReal: boolean } {
  const { attempt, preview, removal } = change;
  if (removal?.stage === 'over') return { ...removal.outcome, isReal: attempt.state !== 'unknown' };
  if (removal) return { ...('aim' in removal ? removal.aim : preview), isReal: false };
  const { before, after } = isApplied(attempt) ? planOf(change) : (writeOf(attempt)?.plan ?? preview);
  const real = isApplied(attempt) ? resultOf(attempt) : undefined;
  return { before, after: real ?? after, isReal: real !== undefined };
}
