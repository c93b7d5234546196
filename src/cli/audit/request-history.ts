// Combines the audit events of one request into a summary.
import type { AuditEvent, AuditValues } from '../../core/audit.ts';
import { entriesOf, formatSizes, UNLIMITED } from '../../core/sizes.ts';

const GROUP_OUTCOMES = ['applied', 'partial', 'failed', 'unknown', 'skipped'];
const REQUEST_OUTCOMES = ['rejected', 'cancelled', 'expired'];
const STAGES: Partial<Record<AuditEvent['event'], string>> = {
  revised: 'pending',
  approval_returned: 'pending',
  scheduled: 'scheduled',
  write_intended: 'applying',
  cordoned: 'applying',
};

/** Each of these shows that the request has all its approvals. */
const AFTER_APPROVAL = ['scheduled', 'write_intended', 'cordoned', ...GROUP_OUTCOMES];

type GroupHistory = {
  cluster: string;
  group: string;
  before: string;
  after: string;
  policy?: string;
  outcome?: string;
  isDrain?: boolean;
};

export type RequestHistory = Pick<AuditEvent, 'time' | 'revision' | 'reason' | 'startsAt' | 'until'> & {
  request: string;
  requester: string;
  approvers: string[];
  names: Record<string, string>;
  emergency: boolean;
  stage: string;
  rejecter?: string;
  /** The time of the latest approval, which may not be the last that the request needs. */
  clickedAt?: string;
  approvedAt?: string;
  appliedAt?: string;
  groups: GroupHistory[];
};

export const isOutcome = ({ event }: AuditEvent) => GROUP_OUTCOMES.includes(event) || REQUEST_OUTCOMES.includes(event);

export function startHistory({ time, request = '', requester = '', revision }: AuditEvent): RequestHistory {
  return {
    time,
    request,
    requester,
    revision,
    approvers: [],
    names: {},
    emergency: false,
    stage: 'pending',
    groups: [],
  };
}

const formatAudited = (values: AuditValues) =>
  formatSizes(Object.fromEntries(entriesOf(values).map(([field, value]) => [field, value ?? UNLIMITED])));

/**
 * Uses the sizes from the preview until a write is planned from a later read. For a drain the sizes of single writes
 * are ignored, because they are only intermediate steps.
 */
function addSizes(groupHistory: GroupHistory, { event, previewed, atApply, result }: AuditEvent) {
  groupHistory.isDrain ||= event === 'cordoned' || event === 'partial';
  const move = groupHistory.isDrain
    ? previewed
    : (atApply ?? (groupHistory.before && event !== 'revised' ? undefined : previewed));
  if (move) Object.assign(groupHistory, { before: formatAudited(move.before), after: formatAudited(move.after) });
  if (groupHistory.isDrain && result) groupHistory.after = formatAudited(result);
}

function addTimes(history: RequestHistory, { event, time }: AuditEvent) {
  if (event === 'approved' || event === 'emergency') history.clickedAt = time;
  if (event === 'revised' || event === 'approval_returned') history.clickedAt = history.approvedAt = undefined;
  if (AFTER_APPROVAL.includes(event)) history.approvedAt = history.clickedAt;
  if (event === 'applied' || event === 'partial') history.appliedAt = time;
}

export function addEvent(history: RequestHistory, line: AuditEvent) {
  const { event, cluster, group = '' } = line;
  if (event === 'requested' || event === 'restore_scheduled') history.until = line.until ?? history.until;
  if (line.restore) return;
  // A revision lists all its groups again, and may have dropped some.
  if (event === 'revised' && line.revision !== history.revision) history.groups = [];
  if (event === 'revised') history.revision = line.revision;
  if (event === 'rejected') history.rejecter = line.user;
  addTimes(history, line);
  history.reason ??= line.reason;
  history.startsAt ??= line.startsAt;
  history.approvers = line.approvers ?? history.approvers;
  history.emergency = line.emergency ?? false;
  history.names = { ...line.names, ...history.names };
  history.stage = STAGES[event] ?? history.stage;

  const known = history.groups.find((groupHistory) => groupHistory.cluster === cluster && groupHistory.group === group);
  const groupHistory: GroupHistory = known ?? { cluster, group, before: '', after: '' };
  if (!known) history.groups.push(groupHistory);
  if (!groupHistory.outcome || isOutcome(line)) addSizes(groupHistory, line);
  groupHistory.policy = line.policy ?? groupHistory.policy;
  if (GROUP_OUTCOMES.includes(event)) groupHistory.outcome = event;
  else if (REQUEST_OUTCOMES.includes(event)) groupHistory.outcome ??= event;
}

export const isFinished = ({ groups }: RequestHistory) => groups.every(({ outcome }) => outcome);

function outcomeOf(history: RequestHistory): string {
  const outcomes = history.groups.map(({ outcome }) => outcome);
  if (!isFinished(history)) return history.stage;
  if (new Set(outcomes).size === 1) return outcomes[0] ?? '';
  if (outcomes.includes('unknown')) return 'unknown';
  if (outcomes.includes('applied') || outcomes.includes('partial')) return 'partial';
  return outcomes.includes('failed') ? 'failed' : 'skipped';
}

/**
 * The lists are parallel: the nth cluster, group, size and outcome belong together, as do the nth approver and approver
 * name.
 */
export function summaryOf(history: RequestHistory) {
  const { groups, names, approvers, rejecter = '' } = history;
  return {
    time: history.time,
    request: history.request,
    requester: history.requester,
    requesterName: names[history.requester] ?? '',
    approvers,
    approverNames: approvers.map((id) => names[id] ?? ''),
    rejecter,
    rejecterName: names[rejecter] ?? '',
    clusters: groups.map(({ cluster }) => cluster),
    groups: groups.map(({ group }) => group),
    before: groups.map(({ before }) => before),
    after: groups.map(({ after }) => after),
    reason: history.reason ?? '',
    outcome: outcomeOf(history),
    groupOutcomes: groups.map(({ outcome = '' }) => outcome),
    emergency: history.emergency,
    startsAt: history.startsAt ?? '',
    until: history.until ?? '',
    policies: groups.map(({ policy = '' }) => policy),
    approvedAt: history.approvedAt ?? '',
    appliedAt: history.appliedAt ?? '',
  };
}

export type Summary = ReturnType<typeof summaryOf>;
