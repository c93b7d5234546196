import { createHash } from 'node:crypto';
import type { WebClient } from '@slack/web-api';
import type { Delivery } from '../core/card/first-post.ts';
import type { Request } from '../core/request/request.ts';
import type { Messenger } from '../workflow/ports.ts';
import { renderAlert } from './alerts/alert.ts';
import { renderCard } from './cards/card.ts';
import { renderNotices } from './cards/notices.ts';
import { failureOf, reportFailure, type SlackOptions } from './client.ts';
import { message, type Style } from './text.ts';
import { channelTurns } from './turns.ts';
import { renderSleepPost } from './views/sleep.ts';

export const NO_PREVIEWS = { unfurl_links: false, unfurl_media: false };

const cardDigest = (request: Request, style: Style, now: number) =>
  createHash('sha256')
    .update(JSON.stringify(renderCard(request, style, now)))
    .digest('base64url')
    .slice(0, 22);

/** Makes one call. Links need the workspace's address, so nothing is sent until Slack has given it. */
const deliverer =
  (style: Style, options: SlackOptions) =>
  async (doing: string, call: () => Promise<{ ok: boolean; ts?: string }>): Promise<Delivery> =>
    style.workspaceUrl
      ? call().then(
          ({ ts }) => ({ kind: 'sent', ts }),
          (error) => reportFailure(options, doing, error),
        )
      : { kind: 'passing', error: 'not_connected' };

export function slackMessenger({ chat }: WebClient, style: Style, options: SlackOptions): Messenger {
  const deliver = deliverer(style, options);
  const withTurn = channelTurns();
  const isDeleted: Messenger['isDeleted'] = ({ channel, ts = '' }) =>
    chat.getPermalink({ channel, message_ts: ts }).then(
      () => false,
      (error) => failureOf(error).kind === 'gone',
    );
  return {
    digest: (request, now) => cardDigest(request, style, now),

    async postCard(request, now) {
      const { channel } = request.card;
      const post = () => chat.postMessage({ channel, ...renderCard(request, style, now), ...NO_PREVIEWS });
      return withTurn(channel, await deliver('posting a card', post), now);
    },

    updateCard: (request, now) =>
      deliver('editing a card', () =>
        chat.update({ channel: request.card.channel, ts: request.card.ts ?? '', ...renderCard(request, style, now) }),
      ),

    async postNotices(request, notices) {
      const { channel, ts } = request.card;
      const content = { channel, ...renderNotices(request, notices, style) };
      const user = notices[0]?.only;
      if (user) return deliver('posting a notice', () => chat.postEphemeral({ ...content, user }));
      const post = (thread_ts?: string) =>
        deliver('posting a notice', () => chat.postMessage({ ...content, thread_ts, ...NO_PREVIEWS }));
      const delivery = await post(ts);
      // If the card was deleted there is no thread, so post the notices in the channel.
      return delivery.kind === 'gone' ? post() : delivery;
    },

    async showAlert(alert) {
      const { channel, ts, threadTs } = alert;
      const content = { channel, ...renderAlert(alert, style) };
      if (ts) return deliver(`editing an alert in ${channel}`, () => chat.update({ ...content, ts }));
      const post = (thread_ts?: string) =>
        deliver(`posting an alert in ${channel}`, () => chat.postMessage({ ...content, thread_ts, ...NO_PREVIEWS }));
      // Slack may take a reply to a deleted message, and nobody would see it there.
      if (threadTs && (await isDeleted({ channel, ts: threadTs }))) return post();
      const delivery = await post(threadTs);
      return delivery.kind === 'gone' && threadTs ? post() : delivery;
    },

    showSleep(post) {
      const { channel, ts, threadTs: thread_ts } = post;
      const content = { channel, ...renderSleepPost(post, style) };
      return deliver(`writing about sleep in ${channel}`, () =>
        ts ? chat.update({ ...content, ts }) : chat.postMessage({ ...content, thread_ts, ...NO_PREVIEWS }),
      );
    },

    announce: (channel, text) =>
      deliver('announcing', () => chat.postMessage({ channel, ...message(text, style), ...NO_PREVIEWS })),

    isDeleted,
  };
}
