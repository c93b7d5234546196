// A request as the program holds it. codec.ts alone knows how it is stored.
import { z } from 'zod';
import { type Attempt, isApplied, mayHaveLanded, resultOf, writeOf } from '../attempt/attempt.ts';
import type { Extras } from '../command/command.ts';
import { formatMoment } from '../command/moment.ts';
import { groupRefSchema } from '../node-group/group.ts';
import { previewContextSchema } from '../node-group/warnings.ts';
import { cardRefSchema, type Message, messageSchema } from '../phrase.ts';
import { type Plan, planSchema } from '../plan.ts';
import { achievedBy, removalSchema } from '../removal/removal.ts';
import type { Restore } from '../restore/ledger.ts';
import { owedSchema } from '../restore/plan.ts';
import { BOUNDS, FIELDS, sizesSchema } from '../sizes.ts';

export const changeFactsSchema = z.object({
  group: groupRefSchema,
  asked: sizesSchema.partial(),
  /** What the card shows, and so what an approval covers. */
  preview: planSchema,
  notStarted: z.number(),
  surroundings: previewContextSchema,
  warnings: z.array(messageSchema),
  /** Other requests' restores that it would take over or cancel; once it is applied, those that it did. */
  touches: z.array(owedSchema),
  /** The restores that an undo brings back, until it is applied and owes them itself. */
  revives: z.array(owedSchema).optional(),
  /** With a start time: which way each asked size goes. */
  directions: z.partialRecord(z.enum(FIELDS), z.enum(['raise', 'lower'])).optional(),
  /** With a start time: the asked sizes that still had to be written by then. */
  askedAtStart: sizesSchema.partial().optional(),
  /** Set if it drains. */
  removal: removalSchema.optional(),
  /** What it takes from the group's emergency budget. */
  charged: sizesSchema.partial().optional(),
  /** It only raises desired, which an undo leaves to the autoscaler. */
  isIrreversible: z.boolean().optional(),
  /** Policy would refuse the way back. */
  isUndoBarred: z.boolean().optional(),
  /** Desired is above `maxGroupSize`, so no timer could bring it back. */
  isOverCeiling: z.boolean().optional(),
  /** What to commit at the group's owner, so that the change lasts. */
  keepsake: messageSchema.optional(),
  /** The end of a timer that has nothing to restore, only a raised desired to speak of. */
  timeUpAt: z.number().optional(),
  /** When to see whether the autoscaler has noticed the new bounds. */
  autoscalerCheckAt: z.number().optional(),
  /** The bounds that it set and someone else has changed, the sizes then found, and the end that those bounds had. */
  changedSince: z
    .object({ at: z.number(), sizes: sizesSchema, bounds: z.array(z.enum(BOUNDS)), endsAt: z.number().optional() })
    .optional(),
  /** Keys of the notices that are posted only once. */
  told: z.array(z.string()),
});

export type Change = z.infer<typeof changeFactsSchema> & {
  /** Where its cluster is. The cluster's name is in `group`. */
  place: string;
  attempt: Attempt;
  restore?: Restore;
};

const noticeSchema = messageSchema.extend({
  number: z.number(),
  mention: z.array(z.string()),
  /** For this person's eyes alone, not for the thread. */
  only: z.string().optional(),
});
export type Notice = z.infer<typeof noticeSchema>;

/** One person's approval for one cluster. `via` is the entry of the policy's list that they matched. */
export type Approval = { user: string; at: number; place: string; via?: string };

/** One cluster's policy as the card states it. Decisions use the live config. */
export const termsSchema = z.object({
  cluster: z.string(),
  place: z.string(),
  needs: z.number(),
  approvers: z.array(z.string()),
  responders: z.array(z.string()),
  maxIncrease: z.number().optional(),
  requesterVia: z.string().optional(),
});
export type Terms = z.infer<typeof termsSchema>;

export const requestFactsSchema = z.object({
  id: z.string(),
  revision: z.number(),
  verb: z.enum(['scale', 'undo', 'extend']),
  requester: z.string(),
  reason: z.string().optional(),
  forMs: z.number().optional(),
  startsAt: z.number().optional(),
  /** It wins over `forMs`, which beside it says only how long an extension adds. */
  endsAt: z.number().optional(),
  /** The time zone that the typed times were read in. */
  zone: z.string().optional(),
  /** Typed as drain=no. */
  isUndrained: z.boolean().optional(),
  /** Equal for two requests when one is the other, retyped. */
  fingerprint: z.string(),
  createdAt: z.number(),
  expiresAt: z.number(),
  unchanged: z.array(z.object({ label: z.string(), sizes: sizesSchema, cluster: z.string().optional() })),
  /** Clusters that were named, in which no group matched. */
  unmatched: z.array(z.string()).optional(),
  /** Too little of an emergency budget is left. */
  emergencySpent: z.boolean(),
  /** The last approval came by the emergency path. */
  emergency: z.boolean(),
  isEmergencyAnnounced: z.boolean().optional(),
  /** The thread has heard that the timer is about to end. */
  reminded: z.boolean().optional(),
  /** What an open card says of freezes and of other cards. It is kept up to date with them. */
  asides: z.array(messageSchema).optional(),
  card: cardRefSchema.extend({
    /** A digest of what Slack shows, while that is known to be up to date. */
    drawn: z.string().optional(),
    /** The same, once the request has moved on. */
    shown: z.string().optional(),
    redrawAt: z.number().optional(),
    retryAt: z.number().optional(),
    failingSince: z.number().optional(),
    /** Slack turned the post away with a 429, so it is sure not to be there and may be posted again. */
    isQueued: z.boolean().optional(),
    /** The state in which other cards for its groups last heard of it. */
    advertised: z.string().optional(),
  }),
  outbox: z.array(noticeSchema),
  noticeCount: z.number(),
  /** `slack`, and `work`; with several clusters, one more for each. */
  leases: z.record(z.string(), z.object({ token: z.string(), until: z.number() }).optional()),
});

export type Phase =
  /** `remindAt` is when the approvers are reminded. */
  | { state: 'pending'; remindAt?: number }
  /** Approved for a start time. `remindAt` is when the thread hears that it is near. */
  | { state: 'scheduled'; remindAt?: number }
  | { state: 'applying' }
  /** `ending` is set if it ended as a whole, without a write. */
  | { state: 'done'; ending?: Message }
  | { state: 'rejected' | 'cancelled' | 'expired'; ending: Message };

export type Request = z.infer<typeof requestFactsSchema> & {
  changes: Change[];
  terms: Terms[];
  approvals: Approval[];
} & Phase;

/** Nothing of the last phase is carried into the next. */
export function enter(request: Request, phase: Phase): Request {
  const cleared = { ...request, remindAt: undefined, ending: undefined };
  return { ...cleared, ...phase };
}

export const endingOf = (request: Request) => ('ending' in request ? request.ending : undefined);
export const isOpen = ({ state }: Request) => state === 'pending' || state === 'scheduled';
export const isStarted = ({ state }: Request) => state === 'applying' || state === 'done';
export const isTimed = ({ forMs, endsAt }: Pick<Request, 'forMs' | 'endsAt'>) =>
  forMs !== undefined || endsAt !== undefined;
export const approvedAt = (request: Request) => request.approvals.at(-1)?.at ?? request.createdAt;
export const approversOf = ({ approvals }: Request) => [...new Set(approvals.map(({ user }) => user))];
export const concerned = (request: Request) => [request.requester, ...approversOf(request)];
export const removes = (request: Request) => request.changes.some((change) => change.preview.removed > 0);
export const cardOf = ({ card }: Request) => ({ card: { channel: card.channel, ts: card.ts } });

/** When a change that is through at `now` ends, if it is timed. */
export const endOf = ({ forMs, endsAt }: Pick<Request, 'forMs' | 'endsAt'>, now: number) =>
  endsAt ?? (forMs && now + forMs);

/** How long its timer runs. */
export const lengthOf = ({ forMs, endsAt, startsAt, createdAt }: Request) =>
  forMs ?? (endsAt && Math.max(endsAt - (startsAt ?? createdAt), 0));

export const homeOf = ({ place, group }: Change) => ({ place, cluster: group.cluster });
export const changeTo = ({ changes }: Request, arn: string) => changes.find(({ group }) => group.arn === arn);

export const withChange = (request: Request, change: Change): Request => ({
  ...request,
  changes: request.changes.map((one) => (one.group.arn === change.group.arn ? change : one)),
});

const wasSent = ({ attempt, removal }: Change) =>
  (writeOf(attempt) ?? achievedBy(removal)) !== undefined || isApplied(attempt);
export const anySent = (request: Request) => request.changes.some(wasSent);

/** What the change did, or else what it would do. */
export function planOf({ attempt, preview, removal }: Change): Plan {
  const result = resultOf(attempt);
  return (
    achievedBy(removal) ??
    writeOf(attempt)?.plan ??
    (result ? { before: result, after: result, write: {}, removed: 0 } : preview)
  );
}

/** A change that only moved or cancelled a timer can be undone too. */
export const isUndoable = ({ attempt, touches, removal }: Change) =>
  mayHaveLanded(attempt) && ((writeOf(attempt) ?? achievedBy(removal)) !== undefined || touches.length > 0);

export const owedOn = (requests: Request[], arn: string) =>
  requests.flatMap((request) => changeTo(request, arn)?.restore?.owed ?? []);

/** What a command must say besides its sizes to mean the same as this request, at `now`. */
export function extrasOf({ forMs, startsAt = 0, endsAt, reason, isUndrained }: Request, now: number): Extras {
  const until = endsAt !== undefined && endsAt > now ? formatMoment(endsAt) : undefined;
  const at = startsAt > now ? formatMoment(startsAt) : undefined;
  return { at, until, forMs: until ? undefined : forMs, reason, drain: isUndrained ? false : undefined };
}
