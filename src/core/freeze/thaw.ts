import { type Change, isOpen, type Request } from '../request/request.ts';
import type { Transition } from '../transition.ts';

/**
 * The freezes have changed. An open card is drawn again, and whatever a freeze was holding is tried at once, which
 * finds out whether one still does. Undefined for a request that no freeze touches.
 */
export function onFreezeLifted(request: Request, now: number): Transition<Request> | undefined {
  const isHeld = (waiting?: { note?: { code: string } }) => waiting?.note?.code === 'frozen';
  const woken = (change: Change): Change => {
    const { attempt, restore } = change;
    if (attempt.state === 'waiting' && isHeld(attempt))
      return { ...change, attempt: { ...attempt, since: now, dueAt: now, note: undefined } };
    if (!restore?.owed.length || !isHeld(restore)) return change;
    return { ...change, restore: { ...restore, retryAt: now, frozenAt: now, stuck: undefined, note: undefined } };
  };
  const isTouched =
    isOpen(request) || request.changes.some(({ attempt, restore }) => isHeld(attempt) || isHeld(restore));
  return isTouched ? { state: { ...request, changes: request.changes.map(woken) } } : undefined;
}
