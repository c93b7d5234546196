// Slack, or a proxy in front of the bot, can deliver one command twice. Both deliveries have the same trigger_id.
import { createHash } from 'node:crypto';
import type { Command } from '../../core/command/command.ts';
import { DAY } from '../../core/duration.ts';
import type { Context } from '../ports.ts';

const REMEMBERED_FOR = DAY;

/** These change nothing, so they answer every time, and also while the store is away. */
const READ_ONLY_VERBS: Command['verb'][] = ['help', 'form', 'status', 'history', 'handover', 'drain'];

/**
 * True for every delivery of a command but the first, across all replicas. This commit comes before any of the
 * command's own, so a failover that keeps one of those keeps this one too.
 */
export async function isReplay({ store }: Context, { verb }: Command, triggerId?: string): Promise<boolean> {
  if (!triggerId || READ_ONLY_VERBS.includes(verb)) return false;
  const key = `delivery:${createHash('sha256').update(triggerId).digest('base64url')}`;
  const { kind } = await store.commit({ saves: [{ key, version: 0, body: '', ttlMs: REMEMBERED_FOR }] });
  return kind !== 'saved';
}
