// What each cluster's policy asks of a request, and whether the request's approvals meet that.

import { type Cluster, type Config, findCluster } from '../cluster/cluster.ts';
import { channelRefusal, readOnlyRefusal } from '../cluster/policy.ts';
import { HOUR, NEVER } from '../duration.ts';
import { type Message, type Refusal, say } from '../phrase.ts';
import { approvalsNeeded, type Change } from '../request/change.ts';
import { type ApprovalRules, changesIn, type Request } from '../request/request.ts';
import { endTimeOf, startTimeOf } from '../request/timing.ts';
import { pendingRestores } from '../timeline/timeline.ts';
import { type EmergencyUses, emergencyRefusal } from './emergency.ts';
import { emergencyAdvice } from './emergency-advice.ts';

export const approvalsIn = ({ authority }: Request, clusterId: string) =>
  authority.approvals.filter((approval) => approval.clusterId === clusterId);

/** Where no approval is needed, the requester's own confirmation is. */
export const isApprovedIn = (request: Request, { clusterId, needs }: ApprovalRules) =>
  approvalsIn(request, clusterId).length >= Math.max(needs, 1);

/** States the rules anew from the live config. A cluster that has no change left is dropped. */
export function withApprovalRules(request: Request, config: Config, emergencyUse: EmergencyUses): Request {
  let advice: Message | undefined;
  const approvalRules = request.approvalRules.flatMap((old) => {
    const changes = changesIn(request, old.clusterId);
    const cluster = findCluster(config, old);
    if (!changes.length || !cluster) return changes.length ? [old] : [];
    const { approvers, emergency } = cluster.policy;
    const needs = approvalsNeeded(cluster.policy, changes);
    const refusal = emergencyRefusal(cluster, request, emergencyUse);
    if (needs > 0) advice = emergencyAdvice(cluster, request, emergencyUse);
    const responders = (needs > 0 && !refusal && emergency?.responders) || [];
    return [{ ...old, needs, approvers, responders }];
  });
  return { ...request, approvalRules, emergencyAdvice: advice };
}

/** When a card that is shown at `now` expires, and when its approvers are reminded. */
export function deadlinesOf(request: Pick<Request, 'timing' | 'changes'>, clusters: Cluster[], now: number) {
  const startsAt = startTimeOf(request);
  const shortest = (key: 'expiresAfterMs' | 'remindAfterMs') => Math.min(...clusters.map(({ policy }) => policy[key]));
  // After the end of a timer that it brings back, an undo would start nodes for a boost that is over.
  const timerEnds = request.changes.flatMap(({ putsBack = {} }) => pendingRestores(putsBack).map(({ at }) => at));
  const expiresAt = Math.min(
    (startsAt ?? now) + shortest('expiresAfterMs'),
    endTimeOf(request) ?? NEVER,
    ...timerEnds.filter((at) => at > now),
  );
  const remindAt = startsAt !== undefined && startsAt - HOUR > now ? startsAt - HOUR : now + shortest('remindAfterMs');
  return { expiresAt, remindAt: remindAt < expiresAt ? remindAt : undefined };
}

/** Why the request could no longer be made under the live policy. */
export function policyRefusal(request: Request, cluster: Cluster, clusterId: string): Refusal | undefined {
  const { requesters, requireReason } = cluster.policy;
  const via = request.approvalRules.find((rules) => rules.clusterId === clusterId)?.requesterVia;
  if (requesters && !requesters.includes(via ?? request.requester))
    return {
      code: 'not-requester',
      text: say`${{ person: request.requester }} may no longer request changes here (requesters).`,
    };
  if (requireReason && !request.reason)
    return { code: 'needs-reason', text: say`${cluster.alias} now needs a reason for every change (requireReason).` };
  return readOnlyRefusal(cluster) ?? channelRefusal(cluster, request.card.channel);
}

const POLICY_CHANGED: Message = {
  code: 'policy-changed',
  text: say`The rules for approval have changed, and the approvals so far are no longer enough.`,
};

/** Why the request's authority is not enough in one cluster, for `changes` as they are planned now. */
export function authorityGap(
  request: Request,
  cluster: Cluster,
  clusterId: string,
  changes: Change[],
  emergencyUse: EmergencyUses,
): Message | undefined {
  const { policy } = cluster;
  const { authority } = request;
  switch (authority.kind) {
    case 'emergency': {
      const isResponder = policy.emergency?.responders.includes(authority.approvals.at(-1)?.via ?? '');
      return (
        emergencyRefusal(cluster, { ...request, changes }, emergencyUse) ?? (isResponder ? undefined : POLICY_CHANGED)
      );
    }
    case 'approvals': {
      const valid = approvalsIn(request, clusterId).filter(({ via }) => via && policy.approvers.includes(via));
      return valid.length < approvalsNeeded(policy, changesIn(request, clusterId)) ? POLICY_CHANGED : undefined;
    }
  }
}
