// What each cluster's policy asks of a request, and whether its approvals meet that.
import { type Cluster, type Config, findCluster } from '../cluster/cluster.ts';
import { approvalsNeeded, channelRefusal, readOnlyRefusal } from '../cluster/policy.ts';
import { HOUR, NEVER } from '../duration.ts';
import { type Message, type Refusal, say } from '../phrase.ts';
import type { Change, Request, Terms } from '../request/request.ts';
import { type EmergencyUse, emergencyRefusal } from './emergency.ts';

export const changesIn = ({ changes }: Pick<Request, 'changes'>, place: string) =>
  changes.filter((change) => change.place === place);
export const approvalsIn = ({ approvals }: Request, place: string) =>
  approvals.filter((approval) => approval.place === place);

/** Where no approval is needed, the requester's confirmation is. */
export const isMet = (request: Request, { place, needs }: Terms) =>
  approvalsIn(request, place).length >= Math.max(needs, 1);

/** States the terms anew from the live config. A cluster that has no change left is dropped. */
export function withApprovalRules(request: Request, config: Config, spent: Map<string, EmergencyUse>): Request {
  let emergencySpent = false;
  const terms = request.terms.flatMap((old) => {
    const changes = changesIn(request, old.place);
    const cluster = findCluster(config, old);
    if (!changes.length || !cluster) return changes.length ? [old] : [];
    const { approvers, emergency } = cluster.policy;
    const needs = approvalsNeeded(cluster.policy, changes);
    const refusal = emergencyRefusal(cluster, request, spent);
    emergencySpent ||= refusal?.code === 'emergency-spent';
    const responders = (needs > 0 && !refusal && emergency?.responders) || [];
    return [{ ...old, needs, approvers, responders, maxIncrease: emergency?.maxIncrease }];
  });
  return { ...request, terms, emergencySpent };
}

/** When a card that is shown at `now` expires, and when its approvers are reminded. */
export function deadlinesOf(
  { startsAt, endsAt = NEVER, changes }: Pick<Request, 'startsAt' | 'endsAt' | 'changes'>,
  clusters: Cluster[],
  now: number,
) {
  const shortest = (key: 'expiresAfterMs' | 'remindAfterMs') => Math.min(...clusters.map(({ policy }) => policy[key]));
  // Past the end that it brings back, an undo would start nodes for a boost that is over.
  const revivedEnds = changes.flatMap(({ revives = [] }) => revives.map(({ at }) => at)).filter((at) => at > now);
  const expiresAt = Math.min((startsAt ?? now) + shortest('expiresAfterMs'), endsAt, ...revivedEnds);
  const remindAt = startsAt !== undefined && startsAt - HOUR > now ? startsAt - HOUR : now + shortest('remindAfterMs');
  return { expiresAt, remindAt: remindAt < expiresAt ? remindAt : undefined };
}

/** Whether the request could still be made under the live policy. */
export function policyRefusal(request: Request, cluster: Cluster, { place }: Change): Refusal | undefined {
  const { requesters, requireReason } = cluster.policy;
  const via = request.terms.find((terms) => terms.place === place)?.requesterVia;
  if (requesters && !requesters.includes(via ?? request.requester))
    return {
      code: 'not-requester',
      text: say`${{ person: request.requester }} may no longer request changes here (requesters).`,
    };
  if (requireReason && !request.reason)
    return { code: 'needs-reason', text: say`${cluster.alias} now needs a reason for every change (requireReason).` };
  return readOnlyRefusal(cluster) ?? channelRefusal(cluster, request.card.channel);
}

const POLICY_CHANGED = {
  code: 'policy-changed',
  text: say`The policy has changed, and the approvals given no longer meet it.`,
};

/** Whether the approvals on record are enough in one cluster, for `changes` as they are planned now. */
export function approvalGap(
  request: Request,
  cluster: Cluster,
  place: string,
  changes: Change[],
  spent: Map<string, EmergencyUse>,
): Message | undefined {
  const { policy } = cluster;
  if (request.emergency) {
    const isResponder = policy.emergency?.responders.includes(request.approvals.at(-1)?.via ?? '');
    return emergencyRefusal(cluster, { ...request, changes }, spent) ?? (isResponder ? undefined : POLICY_CHANGED);
  }
  const valid = approvalsIn(request, place).filter(({ via }) => via && policy.approvers.includes(via));
  return valid.length < approvalsNeeded(policy, changesIn(request, place)) ? POLICY_CHANGED : undefined;
}
