// What becomes of a pending request.
import type { Cluster } from '../cluster.ts';
import { type Message, people, type Refusal, say } from '../phrase.ts';
import { approvalsNeeded } from '../policy.ts';
import { concerned, type Draft, explained, notify, record, whisper } from './draft.ts';
import { termsOf } from './preview.ts';
import { type Approval, type Change, type Request, removes } from './request.ts';

export const DECISIONS = ['approve', 'approve_removal', 'emergency', 'reject', 'cancel'] as const;
export type Decision = (typeof DECISIONS)[number];

/** Why this click counts for nothing, whoever made it. */
export function staleClick(
  request: Request,
  click: { action: Decision; revision: number },
  now: number,
): Refusal | undefined {
  const { state } = request;
  if (state === 'expired' || (state === 'pending' && now >= request.expiresAt)) {
    return { code: 'expired', text: say`This request has expired. Type the command again for a new card.` };
  }
  if (state === 'rejected' || state === 'cancelled')
    return { code: 'closed', text: say`This request was already ${state}.` };
  if (state !== 'pending') {
    const approvers = people(request.approvals.map(({ user }) => user));
    return { code: 'closed', text: say`${approvers} already approved this request, so your click changed nothing.` };
  }
  if (click.revision !== request.revision || (click.action === 'approve' && removes(request))) {
    return {
      code: 'old-revision',
      text: say`The numbers have changed since you saw this card. Read it again, then decide.`,
    };
  }
  return undefined;
}

export function approve(draft: Draft, cluster: Cluster, approval: Approval, emergency: boolean) {
  const { request, now } = draft;
  request.approvals = [...request.approvals.filter(({ user }) => user !== approval.user), approval];
  request.emergency = emergency;
  request.terms = termsOf(cluster, request);
  record(draft, emergency ? 'emergency' : 'approved', { user: approval.user });
  if (!emergency && request.approvals.length < approvalsNeeded(cluster.policy, request)) return;

  request.state = 'applying';
  for (const change of request.changes) change.run = { state: 'ready', since: now, dueAt: now };
}

function close(draft: Draft, state: 'rejected' | 'cancelled' | 'expired', ending: Message, user?: string) {
  Object.assign(draft.request, { state, ending });
  record(draft, state, { user, ...explained(ending) });
}

export function reject(draft: Draft, user: string) {
  const ending = { code: 'rejected', text: say`${{ person: user }} rejected this request. Nothing was changed.` };
  close(draft, 'rejected', ending, user);
  notify(draft, ending, [draft.request.requester]);
}

export function cancel(draft: Draft, user: string) {
  close(
    draft,
    'cancelled',
    { code: 'cancelled', text: say`${{ person: user }} cancelled this request. Nothing was changed.` },
    user,
  );
}

export function cancelUnposted(draft: Draft, ending: Message) {
  if (draft.request.state === 'pending') close(draft, 'cancelled', ending);
}

export function expire(draft: Draft) {
  const ending = { code: 'expired', text: say`This request expired before it was approved. Nothing was changed.` };
  close(draft, 'expired', ending);
  notify(draft, ending, [draft.request.requester]);
}

/** Something that will pass is in the way: the last click is not counted, and the card stays as it was. */
export function returnApproval(draft: Draft, why: Message) {
  const { request } = draft;
  const user = request.approvals.pop()?.user ?? request.requester;
  Object.assign(request, { state: 'pending', emergency: false });
  record(draft, 'approval_returned', { user, ...explained(why) });
  whisper(draft, { code: why.code, text: say`Your click was not counted, and the card stays open. ${why.text}` }, user);
}

export function revise(draft: Draft, cluster: Cluster, changes: Change[], why: Message) {
  const { request } = draft;
  const mention = concerned(request);
  Object.assign(request, { state: 'pending', changes, approvals: [], emergency: false });
  request.revision += 1;
  request.expiresAt = draft.now + cluster.policy.expiresAfterMs;
  request.terms = termsOf(cluster, request);
  record(draft, 'revised', explained(why));
  const text = say`${why.text}\nNothing was written. The card has the new numbers, and approvals start over.`;
  notify(draft, { code: 'revised', text }, mention);
}
