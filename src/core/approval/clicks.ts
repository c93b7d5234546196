// Whether a click on a card counts, and what it does.
import { readyAt } from '../attempt/attempt.ts';
import type { Cluster, Config } from '../cluster/cluster.ts';
import { approvalsNeeded, askApprovers } from '../cluster/policy.ts';
import { type Freeze, freezeRefusal } from '../freeze/freeze.ts';
import { mentionPeople, type Refusal, type Refused, refuse, say } from '../phrase.ts';
import { freezesAt } from '../request/asides.ts';
import { type Approval, approversOf, enter, type Request, removes } from '../request/request.ts';
import { schedule } from '../start/timers.ts';
import { sequence, type Transition } from '../transition.ts';
import { chargeOf, type EmergencyUse, emergencyRefusal } from './emergency.ts';
import { type Actor, actedBy, isRevocable } from './endings.ts';
import { approvalsIn, changesIn, isMet, withApprovalRules } from './terms.ts';

export const DECISIONS = ['approve', 'approve_removal', 'emergency', 'reject', 'cancel'] as const;
type Decision = (typeof DECISIONS)[number];
export type Click = Actor & { action: Decision; revision: number; reason?: string };

/** `via` is the entry of the list that let the person in. */
export type Admitted = { kind: 'admitted'; via?: string };
export type Admission = Admitted | Refused;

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
  // The card that was clicked has been replaced, whatever has become of its successor.
  if (revision !== request.revision || (action === 'approve' && removes(request)))
    return {
      code: 'old-revision',
      text: say`The numbers have changed since you saw this card. Read it again${state === 'pending' ? ', then decide' : ''}.`,
    };
  if (state === 'pending' || ((action === 'reject' || action === 'cancel') && isRevocable(request))) return undefined;
  return {
    code: 'closed',
    text: say`${mentionPeople(approversOf(request))} already approved this request, so your click changed nothing.`,
  };
}

/** Which role the person must have for their click to count in this cluster. */
export function roleFor(
  request: Request,
  cluster: Cluster,
  place: string,
  { action, user }: Click,
): 'responder' | 'member' | 'approver' | Refused {
  if (action === 'emergency') return 'responder';
  const isOwn = user === request.requester;
  if (approvalsNeeded(cluster.policy, changesIn(request, place)) === 0)
    return isOwn ? 'member' : refuse('not-own', say`Only ${{ person: request.requester }} can confirm this card.`);
  return isOwn
    ? refuse('own-request', say`You cannot approve your own request. ${askApprovers(cluster.policy, user)}`)
    : 'approver';
}

/** What Slack says, for one cluster, of everyone whom the approval rests on. */
export type ClusterAdmissions = {
  cluster: Cluster;
  place: string;
  clicker: Admission;
  requester: Admission;
  earlier: Map<string, Admission>;
};
export type ClickInput = {
  config: Config;
  admissions: ClusterAdmissions[];
  freezes: Freeze[];
  spent: Map<string, EmergencyUse>;
  now: number;
};

function obstacle(
  request: Request,
  click: Click,
  { admissions: standings, freezes, spent }: ClickInput,
): Refusal | undefined {
  const isEmergency = click.action === 'emergency';
  const refusals = (pick: (one: ClusterAdmissions) => Admission[]) =>
    standings.flatMap(pick).flatMap((one) => (one.kind === 'refused' ? one.refusal : []));
  const ownRefusals = refusals(({ clicker }) => [clicker]);
  const [unfit] = isEmergency
    ? standings.flatMap(({ cluster }) => emergencyRefusal(cluster, request, spent) ?? [])
    : [];
  if (unfit) return unfit;
  if (ownRefusals.length === standings.length)
    return ownRefusals.find(({ code }) => code !== 'not-own') ?? ownRefusals[0];

  const [barred] = refusals(({ requester }) => [requester]);
  if (barred)
    return { code: barred.code, text: say`${{ person: request.requester }}'s request cannot go ahead. ${barred.text}` };
  const [frozen] = standings.flatMap(({ cluster, place }) =>
    changesIn(request, place).flatMap(
      ({ group }) => freezeRefusal(freezesAt(freezes, request.startsAt), cluster, group.name) ?? [],
    ),
  );
  const unchecked = isEmergency ? [] : [...ownRefusals, ...refusals(({ earlier }) => [...earlier.values()])];
  const needsReason = isEmergency && !request.reason && !click.reason;
  return (
    frozen ??
    unchecked.find(({ code }) => code === 'lookup-failed') ??
    (needsReason
      ? {
          code: 'needs-reason',
          text: say`The emergency path needs a reason. Type the command again with reason= and why at its end.`,
        }
      : undefined)
  );
}

function proceed(request: Request, now: number): Transition<Request> {
  if (request.startsAt !== undefined) return schedule(request, request.startsAt, now);
  const changes = request.changes.map((change) => ({
    ...change,
    attempt: readyAt(now),
    charged: request.emergency ? chargeOf(change, request) : undefined,
  }));
  return { state: enter({ ...request, changes }, { state: 'applying' }) };
}

/** A click counts for every cluster where that person may approve. Nothing goes ahead until each cluster is met. */
export function approve(request: Request, click: Click, circumstances: ClickInput): Transition<Request> | Refused {
  const refusal = obstacle(request, click, circumstances);
  if (refusal) return { kind: 'refused', refusal };
  const { config, admissions: standings, spent, now } = circumstances;
  const { user } = click;
  const emergency = click.action === 'emergency';
  const standingsIn = (place: string) => standings.find((one) => one.place === place);

  const stands = ({ user, place }: Approval) => standingsIn(place)?.earlier.get(user)?.kind !== 'refused';
  const granted = standings.flatMap(({ clicker, place }) =>
    clicker.kind === 'admitted' ? [{ user, at: now, place, via: clicker.via }] : [],
  );
  const kept = { ...request, approvals: request.approvals.filter(stands) };
  const terms = request.terms.map((old) => {
    const requester = standingsIn(old.place)?.requester;
    return requester?.kind === 'admitted' ? { ...old, requesterVia: requester.via } : old;
  });
  const approvals = [...kept.approvals.filter((approval) => approval.user !== user), ...granted];
  const approved = withApprovalRules(
    { ...request, terms, approvals, emergency, reason: request.reason ?? click.reason },
    config,
    spent,
  );

  const isComplete = emergency || approved.terms.every((one) => isMet(approved, one));
  if (!isComplete && granted.every(({ place }) => approvalsIn(kept, place).some((approval) => approval.user === user)))
    return refuse('already-approved', say`You have already approved. It needs another person.`);
  return sequence(
    approved,
    (state) => ({ state, events: [{ event: emergency ? 'emergency' : 'approved', ...actedBy(click) }] }),
    (state) => isComplete && proceed(state, now),
  );
}
