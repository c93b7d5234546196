// What becomes of a request that is not carried out: it ends, or goes back to its card.
import type { Attempt } from '../attempt/attempt.ts';
import { type Config, findCluster } from '../cluster/cluster.ts';
import { type Message, say } from '../phrase.ts';
import { asMessage, auditReason } from '../reasons.ts';
import { finish } from '../request/finish.ts';
import { anySent, type Change, concerned, enter, type Request } from '../request/request.ts';
import { type AuditDraft, sequence, type Transition } from '../transition.ts';
import type { EmergencyUse } from './emergency.ts';
import { approvalsIn, deadlinesOf, isMet, withApprovalRules } from './terms.ts';

export type Actor = { user: string; name?: string };

export const actedBy = ({ user, name }: Actor): Partial<AuditDraft> => ({
  user,
  names: name ? { [user]: name } : undefined,
});

function close(
  request: Request,
  state: 'rejected' | 'cancelled' | 'expired',
  ending: Message,
  actor?: Actor,
): Transition<Request> {
  return {
    state: enter(request, { state, ending }),
    events: [{ event: state, ...(actor && actedBy(actor)), ...auditReason(ending) }],
  };
}

/** With a start time it can be called off for as long as a group has yet to be sent. */
export const isRevocable = ({ state, startsAt, changes }: Request) =>
  state === 'pending' ||
  state === 'scheduled' ||
  (state === 'applying' && startsAt !== undefined && changes.some(({ attempt }) => isUnsent(attempt)));

const isUnsent = (attempt: Attempt) => attempt.state === 'waiting' || (attempt.state === 'ready' && !attempt.write);

/** Set once someone has called off the groups that were waiting. It also holds for one whose write has to be tried again. */
export const revocationOf = ({ changes }: Request): Message | undefined =>
  changes.map(({ attempt }) => attempt.note).find((note) => note?.code === 'cancelled' || note?.code === 'rejected');

/** Groups that have been sent already stay as they are. */
export function revoke(
  request: Request,
  state: 'rejected' | 'cancelled',
  actor: Actor,
  now: number,
): Transition<Request> {
  const did = say`${{ person: actor.user }} ${state} this request.`;
  if (!anySent(request)) {
    const ending = { code: state, text: say`${did} Nothing was changed.` };
    const mention = request.state === 'pending' ? [request.requester] : concerned(request);
    const isNews = state === 'rejected' || request.state !== 'pending';
    return { ...close(request, state, ending, actor), notices: isNews ? [{ ...ending, mention }] : [] };
  }
  const note = { code: state, text: did };
  const unsent = request.changes.filter(({ attempt }) => isUnsent(attempt));
  const skip = (change: Change): Change => ({ ...change, attempt: { state: 'skipped', since: now, note } });
  const skipped: Transition<Request> = {
    state: { ...request, changes: request.changes.map((change) => (unsent.includes(change) ? skip(change) : change)) },
    events: unsent.map(({ group }) => ({
      event: 'skipped',
      groupArn: group.arn,
      ...actedBy(actor),
      ...auditReason(note),
    })),
    notices: [
      { code: state, text: say`${did} The groups that were still waiting are left alone; the others had gone.` },
    ],
  };
  return sequence(request, () => skipped, finish);
}

/** For a card that was never posted, or was deleted. */
export const cancelUnseen = (request: Request, ending: Message) => close(request, 'cancelled', ending);

export function expire(request: Request): Transition<Request> {
  const ending = { code: 'expired', text: say`This request expired before it was approved. Nothing was changed.` };
  return { ...close(request, 'expired', ending), notices: [{ ...ending, mention: [request.requester] }] };
}

export function remindApprovers(request: Request): Transition<Request> {
  const { requester } = request;
  const mention = request.terms
    .filter((terms) => !isMet(request, terms))
    .flatMap(({ needs, approvers, place }) =>
      needs
        ? approvers.filter((id) => id !== requester && !approvalsIn(request, place).some(({ user }) => user === id))
        : [requester],
    );
  const due = request.startsAt
    ? say`is to start ${{ time: request.startsAt }}`
    : say`expires ${{ time: request.expiresAt }}`;
  const text = say`This is still waiting for you, and ${due}.`;
  return { state: enter(request, { state: 'pending' }), notices: [{ code: 'still-pending', text, mention }] };
}

/** Something that will pass is in the way: the last click is not counted, and the card stays as it was. */
export function returnApproval(request: Request, why: Message): Transition<Request> {
  const user = request.approvals.at(-1)?.user ?? request.requester;
  const approvals = request.approvals.filter((approval) => approval.user !== user);
  return {
    state: enter({ ...request, approvals, emergency: false, isEmergencyAnnounced: undefined }, { state: 'pending' }),
    events: [{ event: 'approval_returned', user, ...auditReason(why) }],
    notices: [
      { code: why.code, text: say`Your click was not counted, and the card stays open. ${why.text}`, only: user },
    ],
  };
}

/** `request` has the new changes already. */
export function revise(
  request: Request,
  why: Message,
  { config, spent, now }: { config: Config; spent: Map<string, EmergencyUse>; now: number },
): Transition<Request> {
  const reset = { approvals: [], emergency: false, isEmergencyAnnounced: undefined, revision: request.revision + 1 };
  const revised = withApprovalRules({ ...request, ...reset }, config, spent);
  const { expiresAt, remindAt } = deadlinesOf(
    request,
    revised.terms.flatMap((terms) => findCluster(config, terms) ?? []),
    now,
  );
  const text = say`${why.text}\nNothing was written. The card has the new numbers, and approvals start over.`;
  return {
    state: enter({ ...revised, expiresAt }, { state: 'pending', remindAt }),
    events: [{ event: 'revised', ...auditReason(why) }],
    notices: [{ code: 'revised', text, mention: concerned(request) }],
  };
}

export function endUnsent(request: Request, why: Message, now: number): Transition<Request> {
  const state = why.code === 'too-late' || why.code === 'unreadable' ? 'failed' : 'skipped';
  const ending = { code: why.code, text: say`${state === 'failed' ? 'Failed' : 'Ended'} without a write. ${why.text}` };
  const changes = request.changes.map(
    (change): Change => ({ ...change, attempt: { state, since: now, note: asMessage(why) } }),
  );
  return {
    state: enter({ ...request, changes }, { state: 'done', ending }),
    events: [{ event: state, ...auditReason(why) }],
    notices: [ending],
  };
}
