// What becomes of a request that is not carried out: it ends, or goes back to its card.
import type { AuditDetails } from '../audit.ts';
import { type Config, findCluster } from '../cluster/cluster.ts';
import { type Message, say } from '../phrase.ts';
import { auditReason } from '../reasons.ts';
import { type Change, endQueued, wasSent, withProgress } from '../request/change.ts';
import { anySent, enterPhase, finishIfSettled, isOpen, peopleConcerned, type Request } from '../request/request.ts';
import { hasStartTime, startTimeOf } from '../request/timing.ts';
import { forEachChange } from '../request/transition.ts';
import { sequence, type Transition } from '../transition.ts';
import type { EmergencyUses } from './emergency.ts';
import { approvalsIn, deadlinesOf, isApprovedIn, withApprovalRules } from './rules.ts';

export type Actor = { user: string; name?: string };

export const actedBy = ({ user, name }: Actor): AuditDetails => ({ user, names: name ? { [user]: name } : undefined });

const asProposed = (request: Request): Request => ({
  ...request,
  changes: request.changes.map((change) => withProgress(change, { state: 'proposed' })),
});

function closeRequest(
  request: Request,
  state: 'rejected' | 'cancelled' | 'expired',
  ending: Message,
  actor?: Actor,
): Transition<Request> {
  return {
    state: enterPhase(asProposed(request), { state, ending }),
    events: [{ event: state, ...(actor && actedBy(actor)), ...auditReason(ending) }],
  };
}

const isUnsent = (change: Change) => change.progress.state === 'queued' && !wasSent(change);

/** A request with a start time can be called off for as long as one of its changes has yet to be sent. */
export const canCallOff = (request: Request) =>
  isOpen(request) || (hasStartTime(request) && request.changes.some(isUnsent));

/** Changes that have been sent already stay as they are. */
export function callOff(
  request: Request,
  state: 'rejected' | 'cancelled',
  actor: Actor,
  now: number,
): Transition<Request> {
  const did = say`${{ person: actor.user }} ${state} this request.`;
  if (!anySent(request)) {
    const ending = { code: state, text: say`${did} Nothing was changed.` };
    const mention = request.state === 'pending' ? [request.requester] : peopleConcerned(request);
    const isNews = state === 'rejected' || request.state !== 'pending';
    return { ...closeRequest(request, state, ending, actor), notices: isNews ? [{ ...ending, mention }] : [] };
  }
  const calledOff = { code: state, text: did };
  const { state: skipped, events = [] } = forEachChange(
    { ...request, calledOff },
    (change) => isUnsent(change) && endQueued(change, 'skipped', calledOff, now),
  );
  const notices = [
    {
      code: state,
      text: say`${did} The groups that were still waiting are left alone. The change had already been sent to the others.`,
    },
  ];
  return sequence(
    skipped,
    (next) => ({ state: next, events: events.map((event) => ({ ...event, ...actedBy(actor) })), notices }),
    finishIfSettled,
  );
}

/** For a card that was never posted, or was deleted. */
export const cancelUnseen = (request: Request, ending: Message) => closeRequest(request, 'cancelled', ending);

export function expire(request: Request): Transition<Request> {
  const ending: Message = {
    code: 'expired',
    text: say`This request expired before it was approved. Nothing was changed.`,
  };
  return { ...closeRequest(request, 'expired', ending), notices: [{ ...ending, mention: [request.requester] }] };
}

export function remindApprovers(request: Request): Transition<Request> {
  const { requester, expiresAt } = request;
  const mention = request.approvalRules
    .filter((rules) => !isApprovedIn(request, rules))
    .flatMap(({ needs, approvers, clusterId }) =>
      needs
        ? approvers.filter((id) => id !== requester && !approvalsIn(request, clusterId).some(({ user }) => user === id))
        : [requester],
    );
  const startsAt = startTimeOf(request);
  const deadline = startsAt ? say`is to start ${{ time: startsAt }}` : say`expires ${{ time: expiresAt }}`;
  const text = say`This is still waiting for your approval, and ${deadline}.`;
  return { state: enterPhase(request, { state: 'pending' }), notices: [{ code: 'still-pending', text, mention }] };
}

/** Something that will pass is in the way. The last click is not counted, and the card stays as it was. */
export function returnApproval(request: Request, why: Message): Transition<Request> {
  const user = request.authority.approvals.at(-1)?.user ?? request.requester;
  const approvals = request.authority.approvals.filter((approval) => approval.user !== user);
  return {
    state: enterPhase({ ...asProposed(request), authority: { kind: 'approvals', approvals } }, { state: 'pending' }),
    events: [{ event: 'approval_returned', user, ...auditReason(why) }],
    notices: [
      { code: why.code, text: say`Your click was not counted, and the card stays open. ${why.text}`, only: user },
    ],
  };
}

/** Makes a new revision of the card, with no approvals. `request` has the new changes already. */
export function revise(
  request: Request,
  why: Message,
  { config, emergencyUse, now }: { config: Config; emergencyUse: EmergencyUses; now: number },
): Transition<Request> {
  const reset: Request = {
    ...asProposed(request),
    authority: { kind: 'approvals', approvals: [] },
    revision: request.revision + 1,
  };
  const revised = withApprovalRules(reset, config, emergencyUse);
  const { expiresAt, remindAt } = deadlinesOf(
    request,
    revised.approvalRules.flatMap((rules) => findCluster(config, rules) ?? []),
    now,
  );
  const text = say`${why.text}\nNothing was written. The card has the new numbers, and needs to be approved again.`;
  return {
    state: enterPhase({ ...revised, expiresAt }, { state: 'pending', remindAt }),
    events: [{ event: 'revised', ...auditReason(why) }],
    notices: [{ code: 'revised', text, mention: peopleConcerned(request) }],
  };
}

/** Ends all the changes of a request for one reason, with one notice. */
export function endWithoutWrite(request: Request, why: Message, now: number): Transition<Request> {
  const kind = why.code === 'too-late' || why.code === 'unreadable' ? 'failed' : 'skipped';
  const ending = { code: why.code, text: say`${kind === 'failed' ? 'Failed' : 'Ended'} without a write. ${why.text}` };
  const { state, events } = forEachChange(request, (change) => endQueued(change, kind, why, now));
  return { state: enterPhase(state, { state: 'done', ending }), events, notices: [ending] };
}
