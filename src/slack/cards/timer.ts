// What a card says about `for=`.
import { DURATION_TERM, formatDuration } from '../../core/duration.ts';
import { join, type Phrase, say } from '../../core/phrase.ts';
import type { Change, Request } from '../../core/request/request.ts';
import { describeClosed, describeOwed } from '../../core/request/restore-ledger.ts';
import { type Owed, owedAfter } from '../../core/restore-plan.ts';
import { machinesOf } from './totals.ts';

const SPOKEN_DURATION = new RegExp(`\\bfor (${DURATION_TERM})+\\b`, 'i');

const earliestEnd = ({ changes, forMs = 0 }: Request) => (changes[0]?.run.since ?? 0) + forMs;
const willOwe = (change: Change, request: Request) => owedAfter(change.preview, change.touches, earliestEnd(request));

/** The values, grouped by when they are due. An end of `unspoken` is left out. */
function schedule(owed: Owed[], unspoken?: number): Phrase {
  const ends = [...new Set(owed.map(({ at }) => at))].sort((a, b) => a - b);
  const part = (end: number) =>
    say`${describeOwed(owed.filter(({ at }) => at === end))}${end === unspoken ? '' : say` ${{ time: end }}`}`;
  return join(ends.map(part), ', then ');
}

/** What approving this change would do about restores. */
export function promisedRestore(change: Change, request: Request): Phrase {
  const { touches } = change;
  if (!request.forMs)
    return touches.length ? say`Cancels the waiting restore to ${describeOwed(touches)}: this is for good.` : [];
  const owed = willOwe(change, request);
  const { before, after } = change.preview;
  const reminder = after.desired > before.desired ? ' The thread then gets the command that lowers desired again.' : '';
  if (!owed.length) return say`Nothing will be restored.${reminder}`;
  const oldEnd = { time: Math.max(...touches.map(({ at }) => at)) };
  const takeover = touches.length ? say`, taking over the timer that ends ${oldEnd}` : '';
  return say`Then back to ${schedule(owed, earliestEnd(request))}${takeover}.`;
}

/** "Pending for 10m" is a fair reason, so this is a note and not a refusal. */
function untimed({ reason = '', verb }: Request): Phrase[] {
  const [words] = SPOKEN_DURATION.exec(reason) ?? [];
  return words && verb === 'scale'
    ? [say`⏱ No timer is set: “${words}” is only part of the reason. For one, put for= before reason=.`]
    : [];
}

export function timerTerms(request: Request): Phrase[] {
  if (!request.forMs) return untimed(request);
  const grows = request.changes.some(
    ({ preview: { before, after } }) => after.desired > before.desired || after.max > before.max,
  );
  const end = earliestEnd(request);
  const latest = Math.max(...request.changes.flatMap((change) => willOwe(change, request).map(({ at }) => at)));
  return [
    latest > end
      ? say`⏱ Lasts until ${{ time: latest }}, not just ${formatDuration(request.forMs)}: an earlier timer ends then, and the later end wins.`
      : say`⏱ Lasts ${formatDuration(request.forMs)} from the write: until ${{ time: end }} or a little later.`,
    grows
      ? say`A timer never removes ${machinesOf(request)}: desired stays up, and max comes down only once desired fits.`
      : [],
  ];
}

export function restoreState({ restore }: Change): Phrase {
  if (!restore) return [];
  const closed = restore.closed.length ? [say`${restore.closed.map(describeClosed).join('; ')}.`] : [];
  const ahead = closed.length
    ? say`Still owed: ${describeOwed(restore.owed)}.`
    : say`Goes back to ${schedule(restore.owed)}.`;
  const owed = restore.owed.length ? [ahead] : [];
  return say`⏱ ${join([...closed, ...owed], ' ')}`;
}

/** A waiting restore, for `status`. */
export function awaitedRestore(change: Change): Phrase {
  const owed = change.restore?.owed ?? [];
  const timed = owed.filter(({ lapsesAt }) => !lapsesAt);
  const unfitting = owed.flatMap((one) =>
    one.lapsesAt ? [say`${describeOwed([one])} once it fits (that lapses ${{ time: one.lapsesAt }})`] : [],
  );
  return join([...unfitting, ...(timed.length ? [schedule(timed)] : [])], ', and ');
}

export const restoreObstacle = ({ restore }: Change): Phrase =>
  restore?.owed.length && restore.note ? say`Waiting: ${restore.note.text}` : [];
