import type { GroupPlan } from '../../node-group/plan.ts';
import { say } from '../../phrase.ts';
import type { UndoPlan } from '../../resource/driver.ts';
import { entriesOf, type FieldValues, fieldsOf, isBound, type Sizes } from '../../sizes.ts';
import { type Track, type Tracks, wantedAt } from '../../timeline/timeline.ts';

/** Asks for each size as it was before the change, with the timers that it then had. */
export function planGroupUndo(plan: GroupPlan, replaced: Tracks, live: Sizes, now: number): UndoPlan {
  const { before } = plan;
  const [asked, putsBack]: [FieldValues, Tracks] = [{}, {}];
  const runningOn = ({ timed }: Track) => timed.filter(({ until }) => until > now);

  for (const [bound, track] of entriesOf(replaced).filter(([field]) => isBound(field))) {
    const wanted = wantedAt(track, now);
    const ended = track.timed.find(({ until }) => until <= now);
    // A timer that has ended since would have lowered max only as far as that removes no node. The rest stays pending.
    const value = ended && bound === 'max' ? Math.max(wanted, live.desired, asked.min ?? live.min) : wanted;
    const overdue = ended && value !== wanted ? [{ ...ended, how: 'set' as const, value, until: now }] : [];
    const timed = [...runningOn(track), ...overdue];
    asked[bound] = value;
    if (timed.length) putsBack[bound] = { ...track, timed, leftAt: [value] };
  }

  const track = replaced.desired;
  const hasEnded = track?.timed.some(({ until }) => until <= now);
  const desired = Math.min(track && hasEnded ? wantedAt(track, now) : before.desired, asked.max ?? live.max);
  if ((plan.removed || hasEnded) && desired > live.desired) asked.desired = desired;
  if (track && runningOn(track).length && track.lasting.value > (asked.desired ?? live.desired))
    putsBack.desired = { ...track, timed: runningOn(track) };

  if (plan.removed || fieldsOf(asked).length || putsBack.desired) return { asked, putsBack };
  const lowest = Math.max(before.desired, live.min);
  return {
    why: say`that change only raised desired, and undo leaves that to the autoscaler.`,
    instead: live.desired > lowest ? { desired: lowest } : undefined,
  };
}
