// What the Reapply button asks for.
import type { Settings } from '../attempt/observation.ts';
import { type Group, title } from '../node-group/group.ts';
import { say } from '../phrase.ts';
import type { Change } from '../request/request.ts';
import { leftAt } from '../watch/changed-since.ts';
import type { Asked, Nothing } from './undo.ts';

/** The bounds that were lost, less those that a later request has set: an old button must not undo that. */
export function reapplying(change: Change, { ref, sizes }: Group, settings: Settings): Asked | Nothing {
  const { at = 0, bounds = [] } = change.changedSince ?? {};
  const later = bounds.flatMap((bound) => {
    const setting = settings[bound];
    return setting && setting.at > at && !setting.isRestore && setting.value === sizes[bound]
      ? [{ ...setting, bound }]
      : [];
  });
  const lost = bounds.filter((bound) => !later.some((one) => one.bound === bound));
  const [first] = later;
  if (lost.length || !first) return { kind: 'asked', asked: leftAt(change, lost) };
  const why = say`There is nothing to reapply: ${title(ref)}'s ${first.bound} has since been set to ${first.value}, by ${first.by}`;
  return { kind: 'nothing', why };
}
