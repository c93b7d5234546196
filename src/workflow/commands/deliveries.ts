// Slack, or a proxy in front of the bot, can deliver one command twice. Both deliveries have the same trigger_id.
import { createHash } from 'node:crypto';
import { DAY } from '../../core/duration.ts';
import type { Context } from '../ports.ts';
import { parseTyped } from './bare-group.ts';

const REMEMBERED_FOR = DAY;

/** These change nothing, so they answer every time, and also while the store is away. */
const READ_ONLY_VERBS = ['help', 'form', 'status', 'history', 'handover'];

export function changesSomething(context: Context, text: string): boolean {
  const parsed = parseTyped(context, text);
  return parsed.kind !== 'refused' && !READ_ONLY_VERBS.includes(parsed.command.verb);
}

/**
 * True for one delivery of a command, across all replicas. This commit comes before any of the command's own, so a
 * failover that keeps one of those keeps this one too.
 */
export async function isFirstDelivery({ store }: Context, triggerId: string): Promise<boolean> {
  const key = `delivery:${createHash('sha256').update(triggerId).digest('base64url')}`;
  const { kind } = await store.commit({ saves: [{ key, version: 0, body: '', ttlMs: REMEMBERED_FOR }] });
  return kind === 'saved';
}
