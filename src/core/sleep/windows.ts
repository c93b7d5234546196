// Reads the config's `awake` windows, such as `mon-fri 07:00-20:00`.
import type { AwakeWindow } from '../cluster/cluster.ts';

const DAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];
export const MINUTES_A_DAY = 24 * 60;
const WINDOW = /^(\D+) (\d\d?):(\d\d)-(\d\d?):(\d\d)$/;

/** Monday is 1. A word that is no day gives 0. */
const dayNumberOf = (word: string) => DAYS.findIndex((name) => word.length >= 3 && name.startsWith(word)) + 1;

/** A range may run over the weekend, as `fri-mon` does. */
function daysIn(term: string): number[] | undefined {
  if (term === 'daily') return DAYS.map((_, index) => index + 1);
  const [first = 0, last = first, ...more] = term.split('-').map(dayNumberOf);
  if (!first || !last || more.length) return undefined;
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, index) => ((first - 1 + index) % 7) + 1);
}

const minuteOf = (hours = '', minutes = '') => (Number(minutes) < 60 ? Number(hours) * 60 + Number(minutes) : Infinity);

/** `problem` completes a sentence that begins with the key's name. */
export function parseWindow(typed: string): AwakeWindow | { problem: string } {
  const text = typed
    .trim()
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/[–—]/g, '-')
    .replace(/ ?([,-]) ?/g, '$1');
  const [, dayList, ...clock] = WINDOW.exec(text) ?? [];
  if (!dayList)
    return { problem: 'must be days and hours, such as mon-fri 07:00-20:00. Inside [ ], put "mon,wed …" in quotes' };
  const terms = dayList.split(',');
  const unknown = terms.find((term) => !daysIn(term));
  if (unknown !== undefined)
    return { problem: `has "${unknown.slice(0, 30)}" for its days: write daily, mon, mon-fri or mon,wed` };
  const [start, end] = [minuteOf(clock[0], clock[1]), minuteOf(clock[2], clock[3])];
  if (start >= MINUTES_A_DAY || end > MINUTES_A_DAY)
    return { problem: 'has a time that does not exist: a window begins by 23:59, and ends by 24:00' };
  if (start === end) return { problem: 'begins and ends at the same time: for a whole day, write 00:00-24:00' };
  return { days: [...new Set(terms.flatMap((term) => daysIn(term) ?? []))].sort(), start, end };
}
