// Who may do what. The workflow asks Slack who belongs to which list, and these rules decide from the answers.

import type { Cluster } from '../cluster/cluster.ts';
import { channelRefusal } from '../cluster/policy.ts';
import { type Message, type Refusal, type Refused, refuse, say } from '../phrase.ts';
import { approvalsNeeded, canStop } from '../request/change.ts';
import { changesIn, type Request } from '../request/request.ts';
import { approvalsIn } from './rules.ts';

/** `via` is the entry of the list that let the person in. */
export type Admitted = { kind: 'admitted'; via?: string };
export type Admission = Admitted | Refused;

export const refusalsAmong = (admissions: Admission[]) =>
  admissions.flatMap((one) => (one.kind === 'refused' ? one.refusal : []));

/** Slack could not say, which is neither a yes nor a no. */
export const isUnchecked = ({ code }: Message) => code === 'lookup-failed';

/** The requester may stop a drain, and so may an approver or a responder of any of its clusters. One admission is enough. */
export const rolesThatMayStop = ({ requester }: Request, user: string): Role[] =>
  user === requester ? ['member'] : ['approver', 'responder'];

export type Role = 'member' | 'approver' | 'responder';

export function stopRefusal(request: Request, admissions: Admission[]): Refusal | undefined {
  if (!admissions.some(({ kind }) => kind === 'admitted')) {
    const text = say`Only ${{ person: request.requester }}, an approver or an emergency responder can stop this.`;
    return refusalsAmong(admissions).find(isUnchecked) ?? { code: 'not-approver', text };
  }
  return request.changes.some(canStop)
    ? undefined
    : { code: 'closed', text: say`This drain has already stopped or finished.` };
}

/** An approver may set or lift a freeze. A responder may only lift one, and must give a reason. */
export function freezeRole(
  cluster: Cluster,
  { verb, channel, reason }: { verb: 'freeze' | 'unfreeze'; channel: string; reason?: string },
  { approver, responder }: Record<'approver' | 'responder', Admission>,
): { kind: 'approver' | 'responder' } | Refused {
  if (approver.kind === 'refused' && (verb === 'freeze' || responder.kind === 'refused')) return approver;
  const refusal = channelRefusal(cluster, channel);
  if (refusal) return { kind: 'refused', refusal };
  if (approver.kind === 'admitted') return { kind: 'approver' };
  if (reason) return { kind: 'responder' };
  return refuse(
    'needs-reason',
    say`As an emergency responder you can lift a freeze, with a reason. Send it again with reason= and why at its end.`,
  );
}

/** At a start time, days may have passed since the approval. These are the people whom Slack is asked about again. */
export function approversToRecheck(request: Request, cluster: Cluster, clusterId: string): string[] {
  if (!approvalsNeeded(cluster.policy, changesIn(request, clusterId))) return [];
  return approvalsIn(request, clusterId).flatMap(({ user }) => (user === request.requester ? [] : user));
}

/** Why the approvals no longer stand at the start, or cannot be checked. */
export function approvalDoubt(
  request: Request,
  cluster: Cluster,
  clusterId: string,
  requester: Admission,
  approvers: Admission[],
): Message | undefined {
  const needs = approvalsNeeded(cluster.policy, changesIn(request, clusterId));
  const unchecked = refusalsAmong(approvers).filter(isUnchecked);
  const confirmed = approvers.filter(({ kind }) => kind === 'admitted').length;
  if (confirmed + unchecked.length < needs)
    return {
      code: 'policy-changed',
      text: say`Too few of those who approved are still approvers of ${cluster.alias}.`,
    };
  if (requester.kind === 'refused') return requester.refusal;
  return confirmed < needs ? unchecked[0] : undefined;
}
