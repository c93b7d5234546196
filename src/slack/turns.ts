// Slack gives every rate-limited post the same wait. Unless they are spaced out, all retry together and are refused
// again.

import { LRUCache } from 'lru-cache';
import type { Delivery } from '../core/card/first-post.ts';

/** Slack takes about one post a second in a channel. */
const TURN_MS = 1100;

/** Gives each rate-limited post the channel's next free turn, as far as this replica knows. */
export function channelTurns() {
  const lastTurns = new LRUCache<string, number>({ max: 1000 });
  return (channel: string, delivery: Delivery, now: number): Delivery => {
    if (delivery.kind !== 'limited') return delivery;
    const turnAt = Math.max(now + (delivery.retryAfterMs ?? 0), (lastTurns.get(channel) ?? 0) + TURN_MS);
    lastTurns.set(channel, turnAt);
    return { ...delivery, turnAt };
  };
}
