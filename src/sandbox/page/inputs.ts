// Reads an input of a modal. It touches no DOM, so the simulated Slack uses it too.
import type { InputBlock } from '@slack/types';

/** What an input holds until someone changes it. A date and time is given in seconds since the epoch. */
export function initialValuesOf(element: InputBlock['element']): string[] {
  if ('initial_options' in element) return element.initial_options?.flatMap(({ value }) => value ?? []) ?? [];
  const initial =
    ('initial_value' in element && element.initial_value) ||
    ('initial_date_time' in element && element.initial_date_time) ||
    ('initial_option' in element && element.initial_option?.value);
  return initial ? [String(initial)] : [];
}
