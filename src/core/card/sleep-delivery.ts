// What a sleep's message sends to Slack next, and what follows from Slack's answer.
import { DAY, MINUTE, SECOND } from '../duration.ts';
import { join, mentionPeople, plainText, say } from '../phrase.ts';
import { awaitsNotice, contentOf, type SleepContent, type SleepMessage } from '../sleep/message.ts';
import type { SleepNotice } from '../sleep/sleep.ts';
import type { Delivery } from './first-post.ts';

const RETRY_AFTER = MINUTE;
/** A notice of a sleep is tried for as long as its night lasts, and everything else for this long. */
const GIVE_UP_AFTER = DAY;
/** Markup makes a text longer, and a message must stay under 9,000 characters. */
const MOST_CHARACTERS = 4000;

/** One call to Slack. With `ts` it is an edit. The buttons carry `id`. */
export type SleepPost = SleepContent & { id: string; channel: string; ts?: string; threadTs?: string };

/** A post with `notices` sends those, and one without sends the message itself. */
export type PlannedPost = { post: SleepPost; notices?: SleepNotice[] };

function noticesPost({ id, channel, ts, outbox }: SleepMessage, place: SleepNotice['place']): PlannedPost | undefined {
  let length = 0;
  const notices = outbox
    .filter((notice) => notice.place === place)
    .filter(({ text }, index) => {
      length += plainText(text).length + 1;
      return !index || length <= MOST_CHARACTERS;
    });
  const people = [...new Set(notices.flatMap(({ mention = [] }) => mention))];
  const lines = [...(people.length ? [say`${mentionPeople(people)}`] : []), ...notices.map(({ text }) => text)];
  const post = { id, channel, threadTs: place === 'thread' ? ts : undefined, text: join(lines, '\n'), buttons: [] };
  return notices.length ? { post, notices } : undefined;
}

/** A failed wake goes first. Returns the message as it is to be saved, and the post if one is needed. */
export function nextPost(stored: SleepMessage, now: number): { message: SleepMessage; planned?: PlannedPost } {
  const urgent = noticesPost(stored, 'channel');
  if (urgent) return { message: stored, planned: urgent };
  const { id, channel, ts, clusters, shown } = stored;
  const content = contentOf(stored, now);
  // A night that ended before Slack took its message needs none.
  const isWanted = ts || content.buttons.length || clusters.some(({ remarks }) => remarks.length);
  if (!isWanted) return { message: { ...stored, changed: undefined, outbox: [], failing: undefined } };
  if (!ts || clusters.some(awaitsNotice) || (stored.changed && JSON.stringify(content) !== shown))
    return { message: stored, planned: { post: { ...content, id, channel, ts } } };
  const planned = noticesPost(stored, 'thread');
  return { message: { ...stored, changed: undefined, failing: planned && stored.failing }, planned };
}

/** `sentFrom` is the message as it was when the post was planned. */
function afterSent(
  message: SleepMessage,
  sentFrom: SleepMessage,
  planned: PlannedPost,
  ts: string | undefined,
  now: number,
) {
  const { post, notices } = planned;
  if (notices) {
    const sent = new Set(notices.map((notice) => JSON.stringify(notice)));
    const outbox = message.outbox.filter((notice) => !sent.has(JSON.stringify(notice)));
    return { ...message, outbox, failing: undefined };
  }
  const wasAnnounced = ({ clusterId, nightCreatedAt }: SleepMessage['clusters'][number]) =>
    sentFrom.clusters.some((one) => one.clusterId === clusterId && one.nightCreatedAt === nightCreatedAt);
  return {
    ...message,
    ts: post.ts ?? ts,
    postedAt: message.postedAt ?? now,
    shown: JSON.stringify({ text: post.text, buttons: post.buttons }),
    clusters: message.clusters.map((one) =>
      awaitsNotice(one) && wasAnnounced(one) ? { ...one, noticedAt: now } : one,
    ),
    changed: message.changed?.last === sentFrom.changed?.last ? undefined : { first: now, last: now },
    failing: undefined,
  };
}

export function afterSleepPost(
  message: SleepMessage,
  { sentFrom, planned, delivery }: { sentFrom: SleepMessage; planned: PlannedPost; delivery: Delivery },
  now: number,
): SleepMessage {
  if (delivery.kind === 'sent') return afterSent(message, sentFrom, planned, delivery.ts, now);
  const { ts, threadTs } = planned.post;
  // The message was deleted, or can no longer be edited, so it is posted anew.
  if ((ts && delivery.kind === 'lasting') || ((ts || threadTs) && delivery.kind === 'gone'))
    return { ...message, ts: undefined, changed: { first: now, last: now } };
  const since = message.failing?.since ?? now;
  if (now - since > GIVE_UP_AFTER && !message.clusters.some(awaitsNotice))
    return { ...message, outbox: [], changed: undefined, failing: undefined };
  const pause = delivery.kind === 'limited' ? Math.max(delivery.retryAfterMs ?? 0, SECOND) : RETRY_AFTER;
  return { ...message, failing: { since, retryAt: now + pause } };
}
