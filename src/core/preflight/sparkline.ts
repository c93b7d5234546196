import type { Message } from '../phrase.ts';
import type { DesiredHistory } from './facts.ts';

const BARS = '▁▂▃▄▅▆▇█';
const NO_DATA = '·';

/** One bar an hour, on a scale from zero to the peak. Only zero gets the lowest bar. */
export function sparkline(history: DesiredHistory): Message {
  const peak = Math.max(0, ...history.map((value) => value ?? 0));
  const barOf = (value: number) => BARS[value && Math.max(1, Math.round((value / peak) * (BARS.length - 1)))];
  const bars = history.map((value) => (value === null ? NO_DATA : barOf(value))).join('');
  return { code: 'last-day', text: [`Desired, last 24 h: ${bars} peak ${Math.round(peak)}`] };
}
