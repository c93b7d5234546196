// A request is what one card asks for: a change for each resource, with its approvals and its messages in Slack.

import { z } from 'zod';
import type { CommandOptions } from '../command/command.ts';
import { formatMoment } from '../command/moment.ts';
import { cardRefSchema, messageSchema } from '../phrase.ts';
import { preflightSchema } from '../preflight/facts.ts';
import { type FieldValues, fieldValuesSchema, type Notation } from '../sizes.ts';
import type { RequestLink } from '../timeline/timeline.ts';
import type { Transition } from '../transition.ts';
import { changeSchema, isRemoval, isUnsettled, pendingRestoresOf, wasSent } from './change.ts';
import { durationOf, endTimeOf, startTimeOf, timingSchema } from './timing.ts';

export const noticeSchema = messageSchema.extend({
  number: z.number(),
  mention: z.array(z.string()),
  /** The notice is shown to this person alone, and not in the thread. */
  only: z.string().optional(),
});
export type Notice = z.infer<typeof noticeSchema>;

/** One person's approval for one cluster. `via` is the entry of the policy's list that the person matched. */
const approvalSchema = z.object({
  user: z.string(),
  at: z.number(),
  clusterId: z.string(),
  via: z.string().optional(),
});

/** What allows the request's writes. */
const authoritySchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('approvals'), approvals: z.array(approvalSchema) }),
  /** The last approval is a responder's, and is enough by itself. The approvers are told with the first write. */
  z.object({ kind: z.literal('emergency'), approvals: z.array(approvalSchema), isAnnounced: z.boolean() }),
]);
export type Authority = z.infer<typeof authoritySchema>;

/** One cluster's policy as the card states it. Decisions use the live config. */
const approvalRulesSchema = z.object({
  cluster: z.string(),
  clusterId: z.string(),
  needs: z.number(),
  approvers: z.array(z.string()),
  responders: z.array(z.string()),

  /** The entry of `requesters` that the requester matched. */
  requesterVia: z.string().optional(),
});
export type ApprovalRules = z.infer<typeof approvalRulesSchema>;

export const cardSchema = cardRefSchema.extend({
  /** A digest of what Slack shows. */
  shown: z.string().optional(),
  /** The card has been compared with the request since the request last changed. */
  isCurrent: z.boolean().optional(),
  redrawAt: z.number().optional(),
  retryAt: z.number().optional(),
  failingSince: z.number().optional(),
  /** Slack turned the first post away with a 429, so the card is certainly not there and may be posted again. */
  isQueued: z.boolean().optional(),
  /** The state that other cards for the same resources last heard of. */
  advertised: z.enum(['pending', 'scheduled', 'closed']).optional(),
});

const factsSchema = z.object({
  id: z.string(),
  revision: z.number(),
  verb: z.enum(['scale', 'undo', 'extend', 'replace']),
  requester: z.string(),
  reason: z.string().optional(),
  timing: timingSchema,
  /** The command said drain=no. */
  isUndrained: z.boolean().optional(),
  /**
   * Set if a Raise button made the request, which then lowers no size. `key` is the button's. The card follows the
   * Pending pods of `workloads`.
   */
  raise: z.object({ key: z.string(), workloads: z.array(z.string()).optional() }).optional(),
  /** Two requests have the same fingerprint when one is the other, typed again. */
  fingerprint: z.string(),
  createdAt: z.number(),
  expiresAt: z.number(),
  changes: z.array(changeSchema),
  /** The matching resources that have the asked values already. */
  unchanged: z.array(
    z.object({ label: z.string(), sizes: fieldValuesSchema, cluster: z.string(), memoryUnit: z.string().optional() }),
  ),
  /** The named clusters in which nothing matched. */
  unmatched: z.array(z.string()).optional(),
  approvalRules: z.array(approvalRulesSchema),
  authority: authoritySchema,
  /** Why a responder cannot approve this raise alone, and the largest command that they could. */
  emergencyAdvice: messageSchema.optional(),
  /** Someone called off the changes that were still waiting, after others had been sent. */
  calledOff: messageSchema.optional(),
  /** The thread has heard that the timer is about to end. */
  isEndReminderSent: z.boolean().optional(),
  /** What an open card says of freezes and of other cards. It is kept up to date with them. */
  liveWarnings: z.array(messageSchema).optional(),
  /** What was read for the card's lines on cost, quota and subnets. */
  preflight: preflightSchema.optional(),
  card: cardSchema,
  outbox: z.array(noticeSchema),
  noticeCount: z.number(),
});

export const requestSchema = z.discriminatedUnion('state', [
  /** While it is pending, `remindAt` is when the approvers are reminded. While it is scheduled, it is when the thread hears that the start is near. */
  factsSchema.extend({ state: z.enum(['pending', 'scheduled']), remindAt: z.number().optional() }),
  factsSchema.extend({ state: z.literal('applying') }),
  /** `ending` is set if the request ended as a whole, without a write. */
  factsSchema.extend({ state: z.literal('done'), ending: messageSchema.optional() }),
  factsSchema.extend({ state: z.enum(['rejected', 'cancelled', 'expired']), ending: messageSchema }),
]);
export type Request = z.infer<typeof requestSchema>;

type PhaseOf<R> = R extends unknown ? Omit<R, keyof z.infer<typeof factsSchema>> : never;

/** Carries nothing of the last phase into the next. */
export function enterPhase(request: Request, phase: PhaseOf<Request>): Request {
  const cleared = { ...request, remindAt: undefined, ending: undefined };
  return { ...cleared, ...phase };
}

export const endingOf = (request: Request) => ('ending' in request ? request.ending : undefined);
export const isOpen = ({ state }: Request) => state === 'pending' || state === 'scheduled';
export const isStarted = ({ state }: Request) => state === 'applying' || state === 'done';
export const isEmergency = ({ authority }: Request) => authority.kind === 'emergency';
export const offersEmergency = ({ state, approvalRules }: Request) =>
  state === 'pending' && approvalRules.some(({ responders }) => responders.length);
export const approvedAt = ({ authority, createdAt }: Request) => authority.approvals.at(-1)?.at ?? createdAt;
export const approversOf = ({ authority }: Request) => [...new Set(authority.approvals.map(({ user }) => user))];
export const peopleConcerned = (request: Request) => [request.requester, ...approversOf(request)];
export const removesCapacity = ({ changes }: Request) => changes.some(isRemoval);
export const anySent = ({ changes }: Request) => changes.some(wasSent);
export const cardOf = ({ card }: Request) => ({ card: { channel: card.channel, ts: card.ts } });
export const linkTo = (request: Request): RequestLink => ({
  id: request.id,
  requester: request.requester,
  ...cardOf(request),
});

/** When the request's writes may begin: at its approval, or at its start time if that is later. */
export const beginsAt = (request: Request) => Math.max(approvedAt(request), startTimeOf(request) ?? 0);

export const changeTo = ({ changes }: Request, resourceId: string) =>
  changes.find(({ resource }) => resource.id === resourceId);

export const changesIn = ({ changes }: Pick<Request, 'changes'>, clusterId: string) =>
  changes.filter((change) => change.clusterId === clusterId);

export const firstRestoreAt = ({ changes }: Request) =>
  Math.min(...changes.flatMap(pendingRestoresOf).map(({ at }) => at));

/** Marks a request as done once none of its changes is under way or being counted. */
export const finishIfSettled = (request: Request): Transition<Request> | false =>
  request.state === 'applying' &&
  !request.changes.some(isUnsettled) && { state: enterPhase(request, { state: 'done' }) };

/** What a command must say besides its sizes in order to mean, at `now`, the same as this request. */
export function extrasOf(request: Request, now: number): CommandOptions {
  const ahead = (time?: number) => (time !== undefined && time > now ? formatMoment(time) : undefined);
  const until = ahead(endTimeOf(request));
  return {
    at: ahead(startTimeOf(request)),
    until,
    forMs: until ? undefined : durationOf(request),
    reason: request.reason,
    drain: request.isUndrained ? false : undefined,
  };
}

export const unchangedEntry = (
  { label, cluster, memoryUnit }: Notation & { cluster: string },
  sizes: FieldValues,
): Request['unchanged'][number] => ({ label, cluster, sizes, memoryUnit });
