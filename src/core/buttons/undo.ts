// What an undo asks for: each field as it was before a change, with the timers that it then had.

import { formatCommand } from '../command/command.ts';
import { driverOf } from '../drivers/drivers.ts';
import { targetOf, title } from '../names.ts';
import { type Message, type Phrase, say } from '../phrase.ts';
import { changedFields } from '../plan.ts';
import { type Change, outcomeOf, planOf } from '../request/change.ts';
import { mayHaveLanded } from '../resource/outcome.ts';
import type { Resource } from '../resource/resource.ts';
import { type FieldValues, fieldsOf, formatSizes, isBound, sizeOf } from '../sizes.ts';
import { describeWriter, type Tracks, writeBehind } from '../timeline/timeline.ts';

export type Asked = { kind: 'asked'; asked: FieldValues; remarks?: Message[]; putsBack?: Tracks };
/** `instead` has the values for a scale command that would do what the person may have meant. */
export type NothingToAsk = { kind: 'nothing'; why: Phrase; instead?: FieldValues };

/** A change that only moved or cancelled a timer can be undone too. */
export const isUndoable = (change: Change) =>
  mayHaveLanded(outcomeOf(change)) &&
  (changedFields(planOf(change)).length > 0 || fieldsOf(change.replaced ?? {}).length > 0);

/** Says who has set a bound that the undo would overwrite, unless that was the change itself or its timer. */
function overwriteRemarks(
  requestId: string,
  change: Change,
  { ref, sizes }: Resource,
  asked: FieldValues,
  tracks: Tracks,
): Message[] {
  const { after } = planOf(change);
  const edited = changedFields({ before: sizes, after: asked })
    .filter((field) => isBound(field) && sizeOf(sizes, field) !== after[field])
    .map((field) => writeBehind(tracks, field, sizes))
    .filter((write) => write?.by.id !== requestId);
  if (!edited.length) return [];
  const [write] = edited;
  const state = `${title(ref)} since: it was left at ${formatSizes(after, ref)} and is now ${formatSizes(sizes, ref)}. Undoing overwrites that`;
  const text = write
    ? say`A later request has changed ${state}. It was ${describeWriter(write)}`
    : say`Someone else has changed ${state}, so look first: ${{ command: formatCommand('status', targetOf(ref)) }}`;
  return [{ code: 'changed-since', text }];
}

export function askedByUndo(
  requestId: string,
  change: Change,
  live: Resource,
  tracks: Tracks,
  now: number,
): Asked | NothingToAsk {
  const undo = driverOf(live.ref).planUndo(planOf(change), change.replaced ?? {}, live.sizes, now);
  if ('why' in undo) return { kind: 'nothing', ...undo };
  return { kind: 'asked', ...undo, remarks: overwriteRemarks(requestId, change, live, undo.asked, tracks) };
}
