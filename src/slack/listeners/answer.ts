// Sends private answers, and turns every failure into an answer too.

import type { BlockAction } from '@slack/bolt';
import type { WebClient } from '@slack/web-api';
import pRetry from 'p-retry';
import { type Refused, refusalText, refuse, say } from '../../core/phrase.ts';
import type { Opened } from '../../workflow/card/open.ts';
import { UnreadableRecord } from '../../workflow/engine/kind.ts';
import { type Context, StoreUnavailable } from '../../workflow/ports.ts';
import type { Caller } from '../../workflow/roles.ts';
import { reportFailure, type SlackOptions, TIMEOUT_MS } from '../client.ts';
import { type Content, message, type Style } from '../text.ts';
import { formButton } from '../views/form.ts';

/** What every listener is given. */
export type Services = {
  context: Context;
  client: WebClient;
  style: Style;
  options: SlackOptions;
  cardPosted(ms: number): void;
};
export type Asker = Caller & { responseUrl?: string };

export const askerOf = ({ user, channel, container, response_url }: BlockAction): Asker => ({
  user: user.id,
  channel: channel?.id ?? container.channel_id,
  responseUrl: response_url,
});

/** A response URL also works where the bot is no member. */
async function respond(url: string, body: object) {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(url, {
    method: 'POST',
    headers,
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  await response.text();
  if (!response.ok) throw new Error(`The response URL answered ${response.status}`);
}

export async function answer(
  { client, options }: Services,
  { user, channel, responseUrl }: Asker,
  content: Content,
  type = 'ephemeral',
) {
  const viaApi = () => client.chat.postEphemeral({ channel, user, ...content });
  // Without replace_original: false, the answer to a click would overwrite the card.
  const attempt = () =>
    responseUrl
      ? respond(responseUrl, { ...content, response_type: type, replace_original: false }).catch(viaApi)
      : viaApi();
  await pRetry(attempt, { retries: 2 }).catch((error) => reportFailure(options, 'answering', error));
}

export function decline(services: Services, asker: Asker, { refusal }: Pick<Refused, 'refusal'>) {
  const { text, blocks } = message(refusalText(refusal), services.style);
  return answer(services, asker, { text, blocks: refusal.form ? [...blocks, formButton(refusal.form)] : blocks });
}

/** Tells the asker about a new card only if it is delayed or in another channel. */
export async function reportOpened(services: Services, asker: Asker, result: Opened | Refused) {
  if (result.kind === 'refused') return decline(services, asker, result);
  const where = { channel: result.channel };
  if (result.isQueued)
    await answer(
      services,
      asker,
      message(
        say`Slack is limiting posts in ${where}. Your card follows within 2 minutes, so do not send it again.`,
        services.style,
      ),
    );
  else if (result.channel !== asker.channel)
    await answer(
      services,
      asker,
      message(say`The card is in ${where}, where changes are asked for (channels).`, services.style),
    );
}

/** Turns a fault into something to tell the person. */
export const faultRefusal =
  ({ context }: Services, doing: string) =>
  (error: unknown): Refused => {
    context.observer.fault(error, doing);
    if (error instanceof StoreUnavailable) {
      const text = say`Redis is not answering or not taking writes. Without it I write nothing to AWS, and cannot confirm that a request or a click was recorded. Try again shortly; if there is a card, look at it first.`;
      return refuse('store-unavailable', text);
    }
    if (error instanceof UnreadableRecord) {
      return refuse(
        'unreadable-record',
        say`${error.message}, so I leave it alone. If the bot is being upgraded, try again in a minute.`,
      );
    }
    return refuse(
      'fault',
      say`Something went wrong on my side, and it is in my log. See how things stand before you try again: ${{ command: 'status' }}`,
    );
  };
