// What one request's events add up to.
import type { AuditEvent } from '../../core/audit.ts';
import { formatSizes } from '../../core/sizes.ts';

const GROUP_OUTCOMES = ['applied', 'partial', 'failed', 'unknown', 'skipped'];
const ENDINGS = ['rejected', 'cancelled', 'expired'];
const STAGES: Partial<Record<AuditEvent['event'], string>> = {
  revised: 'pending',
  approval_returned: 'pending',
  scheduled: 'scheduled',
  write_intended: 'applying',
  cordoned: 'applying',
};

type Part = {
  cluster: string;
  group: string;
  before: string;
  after: string;
  policy?: string;
  outcome?: string;
  isDrain?: boolean;
};

export type Story = Pick<AuditEvent, 'time' | 'revision' | 'reason' | 'startsAt' | 'until'> & {
  request: string;
  requester: string;
  approvers: string[];
  names: Record<string, string>;
  emergency: boolean;
  stage: string;
  rejecter?: string;
  parts: Part[];
};

export const isOutcome = ({ event }: AuditEvent) => GROUP_OUTCOMES.includes(event) || ENDINGS.includes(event);

export function begin({ time, request = '', requester = '', revision }: AuditEvent): Story {
  return {
    time,
    request,
    requester,
    revision,
    approvers: [],
    names: {},
    emergency: false,
    stage: 'pending',
    parts: [],
  };
}

/** The sizes are the card's until a write is planned from a later read. A drain's writes are only steps on its way. */
function addSizes(part: Part, { event, previewed, atApply, result }: AuditEvent) {
  part.isDrain ||= event === 'cordoned' || event === 'partial';
  const move = part.isDrain ? previewed : (atApply ?? (part.before && event !== 'revised' ? undefined : previewed));
  if (move) Object.assign(part, { before: formatSizes(move.before), after: formatSizes(move.after) });
  if (part.isDrain && result) part.after = formatSizes(result);
}

export function add(story: Story, line: AuditEvent) {
  const { event, cluster, group = '' } = line;
  if (event === 'requested' || event === 'restore_scheduled') story.until = line.until ?? story.until;
  if (line.restore) return;
  // A revision lists its groups anew, and may have dropped some.
  if (event === 'revised' && line.revision !== story.revision) story.parts = [];
  if (event === 'revised') story.revision = line.revision;
  if (event === 'rejected') story.rejecter = line.user;
  story.reason ??= line.reason;
  story.startsAt ??= line.startsAt;
  story.approvers = line.approvers ?? story.approvers;
  story.emergency = line.emergency ?? false;
  story.names = { ...line.names, ...story.names };
  story.stage = STAGES[event] ?? story.stage;

  const known = story.parts.find((part) => part.cluster === cluster && part.group === group);
  const part: Part = known ?? { cluster, group, before: '', after: '' };
  if (!known) story.parts.push(part);
  if (!part.outcome || isOutcome(line)) addSizes(part, line);
  part.policy = line.policy ?? part.policy;
  if (GROUP_OUTCOMES.includes(event)) part.outcome = event;
  else if (ENDINGS.includes(event)) part.outcome ??= event;
}

export const isOver = ({ parts }: Story) => parts.every(({ outcome }) => outcome);

function outcomeOf(story: Story): string {
  const outcomes = story.parts.map(({ outcome }) => outcome);
  if (!isOver(story)) return story.stage;
  if (new Set(outcomes).size === 1) return outcomes[0] ?? '';
  if (outcomes.includes('unknown')) return 'unknown';
  if (outcomes.includes('applied') || outcomes.includes('partial')) return 'partial';
  return outcomes.includes('failed') ? 'failed' : 'skipped';
}

/** Lists are in step: the nth cluster, group, size and outcome belong together, as do the nth approver and name. */
export function summaryOf(story: Story) {
  const { parts, names, approvers, rejecter = '' } = story;
  return {
    time: story.time,
    request: story.request,
    requester: story.requester,
    requesterName: names[story.requester] ?? '',
    approvers,
    approverNames: approvers.map((id) => names[id] ?? ''),
    rejecter,
    rejecterName: names[rejecter] ?? '',
    clusters: parts.map(({ cluster }) => cluster),
    groups: parts.map(({ group }) => group),
    before: parts.map(({ before }) => before),
    after: parts.map(({ after }) => after),
    reason: story.reason ?? '',
    outcome: outcomeOf(story),
    groupOutcomes: parts.map(({ outcome = '' }) => outcome),
    emergency: story.emergency,
    startsAt: story.startsAt ?? '',
    until: story.until ?? '',
    policies: parts.map(({ policy = '' }) => policy),
  };
}

export type Summary = ReturnType<typeof summaryOf>;
