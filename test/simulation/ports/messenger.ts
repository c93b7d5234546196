// The messenger port: real cards, recorded in the history as people would see them.

import { hash } from 'node:crypto';
import { SECOND } from '../../../src/core/duration.ts';
import { plainText } from '../../../src/core/phrase.ts';
import { renderCard } from '../../../src/slack/cards/card.ts';

export const STYLE = { command: '/nodegroup', workspaceUrl: 'https://sandbox.invalid/' };

export function simulatedMessenger(world, replica) {
  const { time, history, faultOccurs } = world;
  const limited = (seconds) => ({ kind: 'limited', error: 'ratelimited', retryAfterMs: seconds * SECOND });

  /** Slack takes one post a second in a channel. Edits are not posts. */
  function isTooSoon(channel) {
    if (!world.postedAt || !channel) return false;
    if (time.now < (world.postedAt[channel] ?? 0) + SECOND) return true;
    world.postedAt[channel] = time.now;
    return false;
  }

  async function deliver(channel, land = () => {}) {
    history.slackCalls++;
    await replica.wait(time.between(20, 200));
    if (faultOccurs('slackLimits')) return limited(time.between(1, 20));
    if (isTooSoon(channel)) return limited(1);
    if (faultOccurs('slackSilent')) {
      if (time.chance(0.5)) time.after(time.between(1, 12) * SECOND, land);
      await replica.wait(5 * SECOND);
      return { kind: 'unanswered', error: 'no_answer' };
    }
    const ts = land();
    await replica.wait(time.between(20, 200));
    return { kind: 'sent', ts };
  }

  /**
   * Posts or edits a notice or an alert, and records the call. `keys` name what must be posted only once.
   * `edit` is the edit of a card that was sent together with this call.
   */
  async function deliverAndRecord(channel, keys, land, edit) {
    const call = { by: replica, from: time.now, hasJustWoken: replica.pausedUntil > time.now - SECOND, edit };
    const posts = keys.map((key) => Object.assign(Object.create(call), { key }));
    const delivery = await deliver(channel, () => {
      history.posts.push(...posts);
      land?.(call);
      return `${time.now}.${history.posts.length}`;
    });
    Object.assign(call, { to: time.now, isUnconfirmed: delivery.kind !== 'sent' });
    return delivery;
  }

  /** The latest edit of each request's card. Its `to` is Infinity until the call has returned. */
  const edits = new Map();

  function updateCard(request, now) {
    const edit = { from: time.now, to: Infinity };
    edits.set(request.id, edit);
    const drawing = draw(request, now);
    drawing.then(() => Object.assign(edit, { to: time.now }));
    return drawing;
  }

  function postNotices({ id, card }, notices) {
    const keys = notices
      .filter(({ code }) => code === 'changed-since')
      .map(({ number }) => `notice ${number} of ${id}`);
    const edit = edits.get(id)?.from === time.now ? edits.get(id) : undefined;
    return deliverAndRecord(notices[0].only ? undefined : card.channel, keys, undefined, edit);
  }

  function showAlert(alert) {
    const land = (call) => history.alerts.push(Object.assign(call, { at: time.now, alert }));
    return alert.ts
      ? deliverAndRecord(undefined, [], land)
      : deliverAndRecord(alert.channel, [`alert ${alert.number}`], land);
  }

  function showSleep(post) {
    if (world.without === 'notice' && faultOccurs('slackLimits')) return { kind: 'sent', ts: `${time.now}.0` };
    return deliverAndRecord(post.ts ? undefined : post.channel, [], () => {
      history.sleepPosts.push({ ...post, text: plainText(post.text), at: time.now });
      world.onSleepPost(post);
    });
  }

  let last = {};
  function render(request, now) {
    if (last.request !== request || last.now !== now) last = { request, now, content: renderCard(request, STYLE, now) };
    return last.content;
  }

  function draw(request, now, channel) {
    const content = render(request, now);
    return deliver(channel, () => {
      const card = history.cards.get(request.id) ?? {
        id: request.id,
        ts: `${time.now}.${history.cards.size}`,
        versions: [],
      };
      card.versions.push({ at: time.now, now, content, by: replica });
      history.cards.set(request.id, card);
      world.onCard(card);
      return card.ts;
    });
  }

  return {
    digest: (request, now) => hash('md5', JSON.stringify(render(request, now))),
    postCard: (request, now) => draw(request, now, request.card.channel),
    updateCard,
    postNotices,
    showAlert,
    showSleep,
    isDeleted: async () => false,
    announce: (channel) => deliver(channel),
  };
}
