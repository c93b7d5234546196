// Which workspace the token belongs to. Timers must not wait for Slack, so the bot starts without knowing.

import { setTimeout as sleep } from 'node:timers/promises';
import type { WebClient } from '@slack/web-api';
import type { Undelivered } from '../core/card/first-post.ts';
import { backOff, SECOND } from '../core/duration.ts';
import { identify, rejectsToken, reportFailure, type SlackOptions, type Workspace } from './client.ts';

export function slackIdentity(client: WebClient, options: SlackOptions) {
  let workspace: Workspace | undefined;
  const since = Date.now();

  async function ask(): Promise<Undelivered | undefined> {
    try {
      workspace = await identify(client);
      return undefined;
    } catch (error) {
      return reportFailure(options, 'confirming SLACK_BOT_TOKEN', error);
    }
  }

  async function retryUntilAnswered(first: Promise<Undelivered | undefined>) {
    let failure = await first;
    while (failure && !rejectsToken(failure)) {
      await sleep(backOff(since, Date.now(), 10 * SECOND) - Date.now(), undefined, { ref: false });
      failure = await ask();
    }
    return failure;
  }

  const firstTry = ask();
  return {
    workspace: () => workspace,
    firstTry,
    /** Resolves once Slack has answered: to nothing, or to its rejection of the token. */
    answered: retryUntilAnswered(firstTry),
  };
}
