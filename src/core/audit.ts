import type { CardRef } from './phrase.ts';
import type { Field } from './sizes.ts';
import { entriesOf, UNLIMITED } from './sizes.ts';

export const AUDIT_EVENTS = [
  'requested',
  'refused',
  'card_posted',
  'approved',
  'emergency',
  'denied',
  'approval_returned',
  'revised',
  'rejected',
  'cancelled',
  'expired',
  'write_intended',
  'write_accepted',
  'write_deferred',
  'write_unanswered',
  'applied',
  'settled',
  'failed',
  'unknown',
  'skipped',
  'sizes_differ',
  'launch_failed',
  'restore_scheduled',
  'restore_closed',
  'frozen',
  'unfrozen',
  'scheduled',
  'changed_since',
  'cordoned',
  'evicted',
  'termination_intended',
  'termination_deferred',
  'termination_unanswered',
  'terminated',
  'uncordoned',
  'drain_stopped',
  'partial',
  'policy_loaded',
  'sleep_announced',
  'wake_requested',
  'wake_ended',
] as const;

/** A limit that is not set is `null`. */
export type AuditValues = Partial<Record<Field, number | null>>;
type Move = { before: AuditValues; after: AuditValues };

/** One line of the export. An event of a request with several groups is one line a group. */
export type AuditEvent = {
  format: 1;
  time: string;
  event: (typeof AUDIT_EVENTS)[number];
  cluster: string;
  /** Who acted; missing when the bot did. */
  user?: string;
  request?: string;
  revision?: number;
  requester?: string;
  approvers?: string[];
  emergency?: true;
  reason?: string;
  forSeconds?: number;
  until?: string;
  group?: string;
  groupShortNames?: string[];
  groupArn?: string;
  previewed?: Move;
  atApply?: Move;
  sent?: AuditValues;
  result?: AuditValues;
  inService?: number;
  updateId?: string;
  awsRequestId?: string;
  restore?: true;
  card?: CardRef;
  code?: string;
  detail?: string;
  /** The names that Slack gave at the time, by user id. */
  names?: Record<string, string>;
  /** A hash of the cluster's policy at the time. */
  policy?: string;
  /** The policy that has this hash. */
  rules?: object;
  startsAt?: string;
  /** Missing for a plain change of sizes. */
  verb?: 'undo' | 'extend' | 'replace' | 'sleep' | 'wake';
  /** Set where a write rests on the config's sleep schedule, and not on an approval. */
  authority?: 'schedule';
  instance?: string;
  node?: string;
  pods?: number;
  /** Evictions that had no answer yet when a drain stopped. */
  unanswered?: number;
};

export type AuditDetails = Partial<Omit<AuditEvent, 'format' | 'time' | 'event'>>;

/** Returns undefined for a damaged entry of the stream. */
export function parseAuditLine(line: string): AuditEvent | undefined {
  try {
    const event = JSON.parse(line);
    return typeof event.time === 'string' && typeof event.cluster === 'string' ? event : undefined;
  } catch {
    return undefined;
  }
}

const audited = (values: AuditValues): AuditValues =>
  Object.fromEntries(entriesOf(values).map(([field, value]) => [field, value === UNLIMITED ? null : value]));
const auditedMove = ({ before, after }: Move): Move => ({ before: audited(before), after: audited(after) });

export const auditEvent = (
  event: AuditEvent['event'],
  now: number,
  details: AuditDetails & { cluster: string },
): AuditEvent => ({
  format: 1,
  time: new Date(now).toISOString(),
  event,
  ...details,
  ...(details.previewed && { previewed: auditedMove(details.previewed) }),
  ...(details.atApply && { atApply: auditedMove(details.atApply) }),
  ...(details.sent && { sent: audited(details.sent) }),
  ...(details.result && { result: audited(details.result) }),
});
