import { title } from '../names.ts';
import { say } from '../phrase.ts';
import type { Change } from '../request/change.ts';
import type { Resource } from '../resource/resource.ts';
import { fieldsOf, formatValue, pickFields } from '../sizes.ts';
import { describeWriter, type Tracks, writeBehind } from '../timeline/timeline.ts';
import type { Asked, NothingToAsk } from './undo.ts';

/** Reapply asks for the values that were lost, except those that a later request has set. An old button must not undo that. */
export function askedByReapply(
  { changedSince }: Change,
  { ref, sizes }: Resource,
  tracks: Tracks,
): Asked | NothingToAsk {
  const { at = 0, lost = {} } = changedSince ?? {};
  const later = fieldsOf(lost).flatMap((field) => {
    const write = writeBehind(tracks, field, sizes);
    return write && write.at > at && !write.isRestore ? [{ field, write }] : [];
  });
  const stillLost = fieldsOf(lost).filter((field) => !later.some((one) => one.field === field));
  const [first] = later;
  if (stillLost.length || !first) return { kind: 'asked', asked: pickFields(lost, stillLost) };
  const why = say`There is nothing to reapply: ${title(ref)}'s ${first.field} has since been set to ${formatValue(first.field, first.write.value, ref)}, by ${describeWriter(first.write)}`;
  return { kind: 'nothing', why };
}
