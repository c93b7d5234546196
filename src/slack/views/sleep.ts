// A sleep's message, and the lines about sleep in other lists.
import type { SleepPost } from '../../core/card/sleep-delivery.ts';
import { formatDuration } from '../../core/duration.ts';
import { DEFAULT_WAKE } from '../../core/sleep/keep-awake.ts';
import type { SleepButton } from '../../core/sleep/message.ts';
import type { Sleep } from '../../core/sleep/sleep.ts';
import { describeSleeps } from '../../core/sleep/summary.ts';
import { button, type Content, markup, message, type Style } from '../text.ts';
import type { List } from './lists.ts';
import type { View } from './pending.ts';

export const SLEEP_BUTTONS: Record<SleepButton, string> = {
  keep_awake: `Keep awake for ${formatDuration(DEFAULT_WAKE)}`,
  wake: `Wake for ${formatDuration(DEFAULT_WAKE)}`,
};

export function renderSleepPost({ id, text, buttons }: SleepPost, style: Style): Content {
  const content = message(text, style);
  const elements = buttons.map((action) => button(action, SLEEP_BUTTONS[action], id));
  return elements.length ? { ...content, blocks: [...content.blocks, { type: 'actions', elements }] } : content;
}

export const sleepList = ({ sleeps }: { sleeps: Sleep[] }, { style, now }: View): List => ({
  heading: 'Sleep',
  lines: describeSleeps(sleeps, now).map((line) => markup(line, style).trim()),
});
