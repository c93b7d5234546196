import { createHash } from 'node:crypto';
import type { WebClient } from '@slack/web-api';
import type { Request } from '../core/request/request.ts';
import type { Delivery, Messenger } from '../workflow/ports.ts';
import { renderCard } from './cards/card.ts';
import { renderNotices } from './cards/notices.ts';
import { reportFailure, type SlackOptions } from './client.ts';
import { message, type Style } from './text.ts';

const NO_PREVIEWS = { unfurl_links: false, unfurl_media: false };

export const cardDigest = (request: Request, style: Style) =>
  createHash('sha256')
    .update(JSON.stringify(renderCard(request, style)))
    .digest('base64url')
    .slice(0, 22);

export function slackMessenger({ chat }: WebClient, style: Style, options: SlackOptions): Messenger {
  const deliver = (doing: string, call: Promise<{ ok: boolean; ts?: string }>): Promise<Delivery> =>
    call.then(
      ({ ts }) => ({ kind: 'sent', ts }),
      (error) => reportFailure(options, doing, error),
    );

  return {
    digest: (request) => cardDigest(request, style),

    postCard: (request) =>
      deliver(
        'posting a card',
        chat.postMessage({ channel: request.card.channel, ...renderCard(request, style), ...NO_PREVIEWS }),
      ),

    updateCard: (request) =>
      deliver(
        'editing a card',
        chat.update({ channel: request.card.channel, ts: request.card.ts ?? '', ...renderCard(request, style) }),
      ),

    postNotices(request, notices) {
      const { channel, ts } = request.card;
      const content = { channel, ...renderNotices(request, notices, style) };
      const user = notices[0]?.only;
      return deliver(
        'posting a notice',
        user
          ? chat.postEphemeral({ ...content, user })
          : chat.postMessage({ ...content, thread_ts: ts, ...NO_PREVIEWS }),
      );
    },

    announce: (channel, text) =>
      deliver('announcing', chat.postMessage({ channel, ...message(text, style), ...NO_PREVIEWS })),
  };
}
