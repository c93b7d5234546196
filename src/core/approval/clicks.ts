// Whether a click on a card counts, and what it does.

import type { Cluster, Config } from '../cluster/cluster.ts';
import { askApprovers } from '../cluster/policy.ts';
import { type Freeze, freezeRefusal, freezesAt } from '../freeze/freeze.ts';
import { mentionPeople, type Refusal, type Refused, refuse, say } from '../phrase.ts';
import { auditReason, UNCONFIGURED } from '../reasons.ts';
import { approvalsNeeded, queuedAt, withProgress } from '../request/change.ts';
import {
  type Authority,
  approversOf,
  changesIn,
  enterPhase,
  isEmergency,
  offersEmergency,
  type Request,
  removesCapacity,
} from '../request/request.ts';
import { startTimeOf } from '../request/timing.ts';
import { sleepRefusal } from '../sleep/refusal.ts';
import type { Sleep } from '../sleep/sleep.ts';
import { sequence, type Transition } from '../transition.ts';
import { type EmergencyUses, emergencyRefusal, withEmergencyCharge } from './emergency.ts';
import { type Actor, actedBy, callOff, canCallOff } from './endings.ts';
import { type Admission, isUnchecked, type Role, refusalsAmong } from './permissions.ts';
import { isApprovedIn, withApprovalRules } from './rules.ts';
import { type Schedules, schedule } from './schedule.ts';

export const DECISIONS = ['approve', 'approve_removal', 'emergency', 'reject', 'cancel'] as const;

export type Click = Actor & { action: (typeof DECISIONS)[number]; revision: number; reason?: string };

/** Why this click counts for nothing, whoever made it. */
export function staleClick(
  request: Request,
  { action, revision }: Pick<Click, 'action' | 'revision'>,
  now: number,
): Refusal | undefined {
  const { state } = request;
  if (state === 'expired' || (state === 'pending' && now >= request.expiresAt))
    return { code: 'expired', text: say`This request has expired. Type the command again for a new card.` };
  if (state === 'rejected' || state === 'cancelled')
    return { code: 'closed', text: say`This request was already ${state}.` };
  if (revision !== request.revision || (action === 'approve' && removesCapacity(request)))
    return {
      code: 'old-revision',
      text: say`The numbers have changed since you saw this card. Read it again${state === 'pending' ? ', then decide' : ''}.`,
    };
  if (state === 'pending' || ((action === 'reject' || action === 'cancel') && canCallOff(request))) return undefined;
  return {
    code: 'closed',
    text: say`${mentionPeople(approversOf(request))} already approved this request, so your click changed nothing.`,
  };
}

/** The role that a person must have for their approval to count in this cluster. */
export function roleToApprove(
  request: Request,
  cluster: Cluster,
  clusterId: string,
  { action, user }: Pick<Click, 'action' | 'user'>,
): Role | Refused {
  if (action === 'emergency') return 'responder';
  const isOwn = user === request.requester;
  if (approvalsNeeded(cluster.policy, changesIn(request, clusterId)) === 0)
    return isOwn ? 'member' : refuse('not-own', say`Only ${{ person: request.requester }} can confirm this card.`);
  return isOwn
    ? refuse('own-request', say`You cannot approve your own request. ${askApprovers(cluster.policy, user)}`)
    : 'approver';
}

export const cancel = (request: Request, click: Click, now: number) =>
  click.user === request.requester
    ? callOff(request, 'cancelled', click, now)
    : refuse('not-own', say`Only ${{ person: request.requester }} can cancel this. An approver can reject it.`);

/** An approver of any one of the request's clusters may reject it. */
export function reject(
  request: Request,
  click: Click,
  admissions: Admission[],
  now: number,
): Transition<Request> | Refused {
  if (admissions.some(({ kind }) => kind === 'admitted')) return callOff(request, 'rejected', click, now);
  return { kind: 'refused', refusal: refusalsAmong(admissions)[0] ?? UNCONFIGURED };
}

/** Records a click that did not count. */
export function deny(
  request: Request,
  { user, action }: { user: string; action: string },
  refusal: Refusal,
): Transition<Request> {
  const { code, detail } = auditReason(refusal);
  return { state: request, events: [{ event: 'denied', user, code, detail: `${action}: ${detail}` }] };
}

/** What Slack says, for one cluster, of everyone on whom the approval rests. `earlier` has those who have approved already. */
export type ClusterAdmissions = {
  cluster: Cluster;
  clusterId: string;
  clicker: Admission;
  requester: Admission;
  earlier: Map<string, Admission>;
  /** The clicker may not approve, but is an emergency responder. */
  isResponder?: boolean;
};

export type ClickInput = {
  config: Config;
  admissions: ClusterAdmissions[];
  freezes: Freeze[];
  sleeps: Sleep[];
  emergencyUse: EmergencyUses;
  schedules: Schedules;
  now: number;
};

/** A responder whose Approve does not count is told what they can do alone. */
function withEmergencyHint(refusal: Refusal, request: Request): Refusal {
  const hint = offersEmergency(request)
    ? say`If it cannot wait, use Emergency on the card: as a responder, you can approve it alone.`
    : request.emergencyAdvice && say`This card has no Emergency button. ${request.emergencyAdvice.text}`;
  return hint ? { ...refusal, text: say`${refusal.text}\n${hint}` } : refusal;
}

function approvalRefusal(
  request: Request,
  click: Click,
  { admissions, freezes, sleeps }: ClickInput,
): Refusal | undefined {
  const isEmergencyClick = click.action === 'emergency';
  // The card's numbers may be old, so what is left of the allowance is checked against the second plan, after the click.
  const [unfit] = isEmergencyClick
    ? admissions.flatMap(({ cluster }) => emergencyRefusal(cluster, request, new Map()) ?? [])
    : [];
  if (unfit) return unfit;
  const ownRefusals = refusalsAmong(admissions.map(({ clicker }) => clicker));
  const own = ownRefusals.find(({ code }) => code !== 'not-own') ?? ownRefusals[0];
  if (own && ownRefusals.length === admissions.length)
    return admissions.some(({ isResponder }) => isResponder) ? withEmergencyHint(own, request) : own;
  const [barred] = refusalsAmong(admissions.map(({ requester }) => requester));
  if (barred)
    return { code: barred.code, text: say`${{ person: request.requester }}'s request cannot go ahead. ${barred.text}` };

  const [frozen] = admissions.flatMap(({ cluster, clusterId }) =>
    changesIn(request, clusterId).flatMap(
      ({ resource }) => freezeRefusal(freezesAt(freezes, startTimeOf(request)), cluster, resource.name) ?? [],
    ),
  );
  if (frozen) return frozen;
  const [asleep] = request.changes.flatMap(
    ({ resource }) => sleepRefusal(sleeps, resource, startTimeOf(request)) ?? [],
  );
  if (asleep) return asleep;
  if (!isEmergencyClick)
    return [...ownRefusals, ...refusalsAmong(admissions.flatMap(({ earlier }) => [...earlier.values()]))].find(
      isUnchecked,
    );
  const text = say`The emergency path needs a reason. Type the command again with reason= and why at its end.`;
  return request.reason || click.reason ? undefined : { code: 'needs-reason', text };
}

/** The commit that queues the changes also takes their locks. */
function proceed(request: Request, input: ClickInput): Transition<Request> {
  const startsAt = startTimeOf(request);
  if (startsAt !== undefined) return schedule(request, startsAt, input);
  const changes = request.changes.map((change) =>
    withProgress(withEmergencyCharge(change, request), queuedAt(input.now, 'check')),
  );
  return { state: enterPhase({ ...request, changes }, { state: 'applying' }) };
}

/** A click counts in every cluster where that person may approve. Nothing goes ahead until each cluster has its approvals. */
export function approve(request: Request, click: Click, input: ClickInput): Transition<Request> | Refused {
  const refusal = approvalRefusal(request, click, input);
  if (refusal) return { kind: 'refused', refusal };

  const { config, admissions, emergencyUse, now } = input;
  const { user } = click;
  const admissionsIn = (clusterId: string) => admissions.find((one) => one.clusterId === clusterId);
  const kept = request.authority.approvals.filter(
    (one) => admissionsIn(one.clusterId)?.earlier.get(one.user)?.kind !== 'refused',
  );
  const granted = admissions.flatMap(({ clicker, clusterId }) =>
    clicker.kind === 'admitted' ? [{ user, at: now, clusterId, via: clicker.via }] : [],
  );
  const approvals = [...kept.filter((one) => one.user !== user), ...granted];
  const authority: Authority =
    click.action === 'emergency'
      ? { kind: 'emergency', approvals, isAnnounced: false }
      : { kind: 'approvals', approvals };
  const approvalRules = request.approvalRules.map((old) => {
    const requester = admissionsIn(old.clusterId)?.requester;
    return requester?.kind === 'admitted' ? { ...old, requesterVia: requester.via } : old;
  });
  const approved = withApprovalRules(
    { ...request, approvalRules, authority, reason: request.reason ?? click.reason },
    config,
    emergencyUse,
  );

  const isComplete = isEmergency(approved) || approved.approvalRules.every((rules) => isApprovedIn(approved, rules));
  if (
    !isComplete &&
    granted.every(({ clusterId }) => kept.some((one) => one.user === user && one.clusterId === clusterId))
  )
    return refuse('already-approved', say`You have already approved. It needs another person.`);
  return sequence(
    approved,
    (state) => ({ state, events: [{ event: isEmergency(state) ? 'emergency' : 'approved', ...actedBy(click) }] }),
    (state) => isComplete && proceed(state, input),
  );
}
