// What the demo's stories use to act in Slack, wait for the bot, and print what it said.
import { setTimeout as sleep } from 'node:timers/promises';
import { styleText } from 'node:util';
import { SECOND } from '../../core/duration.ts';
import type { Posted } from '../page/protocol.ts';
import { buttonsIn } from '../slack/hands.ts';
import { transcribe } from '../slack/transcript.ts';
import type { Workspace } from '../slack/workspace.ts';

const PATIENCE = 25 * SECOND;

/** The bot did not do what the story says. */
export class WentWrong extends Error {}

export async function until<T>(what: string, look: () => T | undefined | false): Promise<T> {
  for (const end = Date.now() + PATIENCE; Date.now() < end; await sleep(25)) {
    const found = look();
    if (found) return found;
  }
  throw new WentWrong(`it waited in vain for ${what}`);
}

export const narrate = (line: string) => console.log(`\n${process.stdout.isTTY ? styleText('bold', line) : line}`);

export function reader(workspace: Workspace) {
  const textOf = (message: Posted) => transcribe(message, workspace.names);
  const show = (message: Posted) => console.log(textOf(message).replace(/^/gm, '  │ '));
  return {
    show,
    /** Does `deed`, and returns the next message that has this button, or else any next one. */
    async after(deed: () => unknown, button?: string) {
      const from = workspace.messages.length;
      await deed();
      const isWanted = (message: Posted) => !button || buttonsIn(message).some(({ action_id }) => action_id === button);
      return until(`a message${button ? ` with ${button}` : ''}`, () => workspace.messages.slice(from).find(isWanted));
    },
    async showOnce(message: Posted, words: RegExp) {
      await until(`${words} in a message`, () => words.test(textOf(message))).finally(() => show(message));
    },
  };
}
