export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const NEVER = Number.POSITIVE_INFINITY;
export const LONGEST_TIMER = 14 * DAY;

const UNITS: Record<string, number> = { d: DAY, h: HOUR, m: MINUTE, s: SECOND };

/** A pattern for one number and its unit, such as `30m` or `2 hours`. */
export const DURATION_TERM = String.raw`(\d+(?:\.\d+)?) ?(days?|d|hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s)`;

type Parsed = { ms: number } | { problem: string };

export function parseDuration(text: string, longest = LONGEST_TIMER): Parsed {
  if (!new RegExp(`^(${DURATION_TERM} ?)+$`, 'i').test(text)) {
    return { problem: 'must be a number with a unit, such as 90s, 30m, 1h30m or 2d' };
  }
  let ms = 0;
  for (const [, count, unit = ''] of text.toLowerCase().matchAll(new RegExp(DURATION_TERM, 'g'))) {
    ms += Number(count) * (UNITS[unit.charAt(0)] ?? 0);
  }
  if (ms < SECOND) return { problem: 'must be longer than zero: 1s at least' };
  if (ms > longest) return { problem: `must be ${longest / DAY} days at most` };
  return { ms: Math.round(ms / SECOND) * SECOND };
}

export function formatDuration(ms: number): string {
  let left = ms;
  let text = '';
  for (const [unit, size] of Object.entries(UNITS)) {
    if (left >= size) text += `${Math.floor(left / size)}${unit}`;
    left %= size;
  }
  return text || '0s';
}

/** Like `backOff`, but no later than the deadline `limit`. */
export const retryTime = (since: number, now: number, limit = NEVER) =>
  Math.min(backOff(since, now), Math.max(limit, now + SECOND));

/** When to try again. Waiting as long as has passed so far gives 1 s, 2 s, 4 s and so on, with no counter to store. */
export function backOff(since: number, now: number, longest = 2 * MINUTE): number {
  const passed = Math.max(now - since, 0);
  const most =
    passed < MINUTE ? 10 * SECOND : passed < 15 * MINUTE ? 30 * SECOND : passed < HOUR ? 2 * MINUTE : longest;
  return now + Math.min(passed + SECOND, most, longest);
}
