// A write, and how a change or a restore ended.
import { z } from 'zod';
import type { AuditDetails } from '../audit.ts';
import { formatCommand } from '../command/command.ts';
import { targetOf, title } from '../names.ts';
import { type Message, messageSchema, say } from '../phrase.ts';
import { changedFields, planSchema } from '../plan.ts';
import { asMessage, auditReason } from '../reasons.ts';
import { fieldValuesSchema } from '../sizes.ts';
import type { AuditDraft, NoticeDraft, Transition } from '../transition.ts';
import type { ResourceRef } from './resource.ts';

export const writeSchema = z.object({
  plan: planSchema,
  token: z.string(),
  sentAt: z.number(),
  /** The write is never sent after this time. */
  deadline: z.number(),
  updateId: z.string().optional(),
  awsRequestId: z.string().optional(),
  /** When AWS said that the write is done. A read may not show it yet. */
  confirmedAt: z.number().optional(),
});
export type Write = z.infer<typeof writeSchema>;

export const capacityCountSchema = z.object({
  inService: z.number(),
  desired: z.number(),
  /** A weighted group may stay above desired by less than this. */
  largestInstance: z.number().optional(),
  /** After a removal without a drain: how many instances are still terminating, and so may still run pods. */
  terminating: z.number().optional(),
  /** The number of Ready Nodes, where Kubernetes was read. */
  ready: z.number().optional(),
  isKubernetesUnread: z.boolean().optional(),
  /** For each instance that is in service without a Ready Node: when it was first seen so. */
  unjoined: z.record(z.string(), z.number()).optional(),
  /** Those instances, as a list for people. */
  notReady: z.string().optional(),
  /** For a change that was made for Pending pods: how many of them still have no node, if that could be read. */
  pods: z.object({ waiting: z.number().optional() }).optional(),
});
export type CapacityCount = z.infer<typeof capacityCountSchema>;

export const outcomeSchema = z.object({
  kind: z.enum(['applied', 'partial', 'failed', 'unknown', 'skipped']),
  at: z.number(),
  /** What was changed or, if the outcome is unknown, what may have been. */
  plan: planSchema.optional(),
  /** The last write that was sent. */
  write: writeSchema.optional(),
  /** The values that the last read showed. */
  result: fieldValuesSchema.optional(),
  /** Why it was not applied, or what is wrong with the capacity afterwards. */
  note: messageSchema.optional(),
  /** After a write is applied, the bot counts the capacity until it is all there. This is the time of the next count. */
  countAt: z.number().optional(),
  count: capacityCountSchema.optional(),
  /** For a resource that has no desired capacity to count: the Pending pods that the change was made for. */
  pods: capacityCountSchema.shape.pods,
  /** The values that were found and reported during those counts, if they were not the written ones. */
  differed: fieldValuesSchema.optional(),
});
export type Outcome = z.infer<typeof outcomeSchema>;

export const isApplied = (outcome?: Outcome) => outcome?.kind === 'applied';
export const mayHaveLanded = (outcome?: Outcome) =>
  outcome !== undefined && outcome.kind !== 'failed' && outcome.kind !== 'skipped';

/** Whose write it is. A change and its restore are audited and reported apart. */
export type WriteInput = { resource: ResourceRef; isRestore?: true; now: number };

/** The key under which a notice is posted only once. */
export const noticeKey = ({ isRestore }: WriteInput, topic: string) => `${isRestore ? 'restore-' : ''}${topic}`;

export function writeEvent(
  event: AuditDraft['event'],
  { isRestore }: WriteInput,
  { write, plan = write?.plan, result }: Pick<Outcome, 'write' | 'plan' | 'result'>,
  details: AuditDetails = {},
): AuditDraft {
  return {
    event,
    restore: isRestore,
    atApply: plan && { before: plan.before, after: plan.after },
    sent: write?.plan.write ?? (plan && !changedFields(plan).length ? {} : undefined),
    updateId: write?.updateId,
    awsRequestId: write?.awsRequestId,
    result,
    ...details,
  };
}

/** The audit event for an outcome and, unless it is applied, the notice for the thread. */
export function reportOutcome(outcome: Outcome, input: WriteInput): { events: AuditDraft[]; notices: NoticeDraft[] } {
  const { kind, note } = outcome;
  const { resource, isRestore } = input;
  const events = [writeEvent(kind, input, outcome, note && auditReason(note))];
  if (kind === 'applied' || !note) return { events, notices: [] };
  const what = `The ${isRestore ? 'restore of' : 'change to'} ${title(resource)}`;
  const text = {
    partial: say`${what} was only partly made. ${note.text}`,
    failed: say`${what} failed. ${note.text}${isRestore ? ' I will keep trying.' : ''}`,
    skipped: say`${what} was not sent. ${note.text}`,
    unknown: say`${what} has an unknown outcome. ${note.text} Look before you try again: ${{ command: formatCommand('status', targetOf(resource)) }}`,
  }[kind];
  return { events, notices: [{ code: kind, text, once: noticeKey(input, kind) }] };
}

/** Stops counting capacity. */
export function settle(outcome: Outcome, input: WriteInput, note?: Message): Transition<Outcome> {
  const state = { ...outcome, countAt: undefined, note: note && asMessage(note) };
  const details = { inService: outcome.count?.inService, ...(note && auditReason(note)) };
  return { state, events: [writeEvent('settled', input, state, details)] };
}
