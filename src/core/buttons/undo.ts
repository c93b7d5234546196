// What an undo asks for: each size as it was before a change, with the restore and the end that it then had.
import type { Settings } from '../attempt/observation.ts';
import { formatCommand } from '../command/command.ts';
import { type Group, targetOf, title } from '../node-group/group.ts';
import { type Message, type Phrase, say } from '../phrase.ts';
import { changedBounds } from '../plan.ts';
import { type Change, planOf } from '../request/request.ts';
import { lastOwed, type Owed } from '../restore/plan.ts';
import { BOUNDS, formatSizes, type Sizes } from '../sizes.ts';

export type Asked = { kind: 'asked'; asked: Partial<Sizes>; remarks?: Message[]; revives?: Owed[] };
export type Nothing = { kind: 'nothing'; why: Phrase; instead?: Partial<Sizes> };

/** Who has set a bound that the undo would overwrite, if not the change or its own timer. */
function overwritten(
  id: string,
  change: Change,
  { ref, sizes: live }: Group,
  asked: Partial<Sizes>,
  settings: Settings,
): Message[] {
  const { after } = planOf(change);
  const [edited] = BOUNDS.flatMap((bound) => {
    const setting = settings[bound]?.value === live[bound] ? settings[bound] : undefined;
    const isOverwritten = (asked[bound] ?? live[bound]) !== live[bound] && live[bound] !== after[bound];
    return isOverwritten && setting?.request !== id ? [{ setting }] : [];
  });
  if (!edited) return [];
  const state = `${title(ref)} since: it was left at ${formatSizes(after)} and is now ${formatSizes(live)}. Undoing overwrites that`;
  const text = edited.setting
    ? say`A later request has changed ${state}. It was ${edited.setting.by}`
    : say`Someone else has changed ${state}, so look first: ${{ command: formatCommand('status', targetOf(ref)) }}`;
  return [{ code: 'changed-since', text }];
}

/** `id` is that of the change's request. */
export function undoing(id: string, change: Change, group: Group, settings: Settings, now: number): Asked | Nothing {
  const plan = planOf(change);
  const { before } = plan;
  const live = group.sizes;
  const asked: Partial<Sizes> = {};
  const revives: Owed[] = [];
  const revive = ({ field, original, at }: Owed, held: number) =>
    revives.push({ field, original, held: [held], at: Math.max(at, now) });

  for (const bound of BOUNDS) {
    const owed = lastOwed(change.touches, bound, before);
    if (!owed && !changedBounds(plan).includes(bound)) continue;
    // Past its end the timer would have brought the bound back, as far as that removes no node.
    const floor = bound === 'max' ? Math.max(live.desired, asked.min ?? live.min) : 0;
    const size = !owed || owed.at > now ? before[bound] : Math.max(owed.original, floor);
    asked[bound] = size;
    if (owed && owed.original !== size) revive(owed, size);
  }
  const owedDesired = lastOwed(change.touches, 'desired', before);
  const isAwake = owedDesired !== undefined && owedDesired.at <= now;
  const desired = Math.min(isAwake ? owedDesired.original : before.desired, asked.max ?? live.max);
  if ((plan.removed || isAwake) && desired > live.desired) asked.desired = desired;
  if (owedDesired && !isAwake && owedDesired.original > (asked.desired ?? live.desired))
    revive(owedDesired, asked.desired ?? live.desired);

  if (plan.removed || Object.keys(asked).length || revives.length)
    return { kind: 'asked', asked, revives, remarks: overwritten(id, change, group, asked, settings) };
  const lowest = Math.max(before.desired, live.min);
  const instead = live.desired > lowest ? { desired: lowest } : undefined;
  return {
    kind: 'nothing',
    why: say`that change only raised desired, and undo leaves that to the autoscaler.`,
    instead,
  };
}
