// Helpers with which the demo's scenarios act in Slack, wait for the bot, and print its messages.
import { setTimeout as sleep } from 'node:timers/promises';
import { styleText } from 'node:util';
import { SECOND } from '../../core/duration.ts';
import type { Posted } from '../page/protocol.ts';
import { transcribe } from '../slack/transcript.ts';
import { buttonsIn } from '../slack/user-actions.ts';
import type { Workspace } from '../slack/workspace.ts';

const WAIT_TIMEOUT = 25 * SECOND;

/** The bot did not do what the scenario expects. */
export class ScenarioFailure extends Error {}

export function expectThat(holds: boolean | undefined, otherwise: string) {
  if (!holds) throw new ScenarioFailure(otherwise);
}

export async function until<T>(what: string, check: () => T | undefined | false): Promise<T> {
  for (const end = Date.now() + WAIT_TIMEOUT; Date.now() < end; await sleep(25)) {
    const found = check();
    if (found) return found;
  }
  throw new ScenarioFailure(`it waited in vain for ${what}`);
}

export const printStep = (line: string) => console.log(`\n${process.stdout.isTTY ? styleText('bold', line) : line}`);

export function messagePrinter(workspace: Workspace) {
  const textOf = (message: Posted) => transcribe(message, workspace.names);
  const show = (message: Posted) => console.log(textOf(message).replace(/^/gm, '  │ '));
  return {
    show,
    /** Runs `act`, then returns the first new message that has `button`, or the first new message if none is given. */
    async messageAfter(act: () => unknown, button?: string) {
      const from = workspace.messages.length;
      await act();
      const isWanted = (message: Posted) => !button || buttonsIn(message).some(({ action_id }) => action_id === button);
      return until(`a message${button ? ` with ${button}` : ''}`, () => workspace.messages.slice(from).find(isWanted));
    },
    async showWhenMatches(message: Posted, words: RegExp) {
      await until(`${words} in a message`, () => words.test(textOf(message))).finally(() => show(message));
    },
  };
}
