// A value that does not fit is waited for during 24 hours. Time under a freeze does not count.

import { DAY } from '../duration.ts';
import type { Freeze } from '../freeze/freeze.ts';
import type { Restore } from './restore.ts';

/** How long the bot waits for a value to fit. */
export const TIME_TO_FIT = DAY;

/**
 * Puts each expiry off by the time that has passed under a freeze and is not yet counted. `holding` are the freezes
 * that hold the restore now. A freeze that held it at its last try is taken to have lasted until now.
 */
export function withFrozenTime(restore: Restore, holding: Freeze[], now: number): Restore {
  const { frozenAt = 0, note } = restore;
  const wasHeld = note?.code === 'frozen';
  if (!wasHeld && !holding.length) return restore;
  const from = wasHeld ? frozenAt : Math.max(frozenAt, Math.min(...holding.map(({ since }) => since)));
  const pending = restore.pending.map((one) => {
    if (one.expiresAt === undefined) return one;
    // The 24 hours may have begun after the freeze did, or may have yet to begin.
    const frozenMs = now - Math.max(from, one.expiresAt - TIME_TO_FIT);
    return { ...one, expiresAt: one.expiresAt + Math.max(frozenMs, 0) };
  });
  return { ...restore, pending, frozenAt: now, note: wasHeld ? undefined : note };
}
