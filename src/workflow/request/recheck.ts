// At a start time, days may have passed since the approval: Slack is asked again about everyone it rests on.
import { approvalsIn, changesIn } from '../../core/approval/terms.ts';
import { findCluster } from '../../core/cluster/cluster.ts';
import { approvalsNeeded } from '../../core/cluster/policy.ts';
import { type Message, say } from '../../core/phrase.ts';
import type { Request, Terms } from '../../core/request/request.ts';
import type { Context } from '../ports.ts';
import { admitApprover, admitRequester } from '../roles.ts';

async function doubtAbout(context: Context, request: Request, terms: Terms): Promise<Message | undefined> {
  const cluster = findCluster(context.config, terms);
  if (!cluster) return undefined;
  const needs = approvalsNeeded(cluster.policy, changesIn(request, terms.place));
  const approvers = needs ? approvalsIn(request, terms.place).filter(({ user }) => user !== request.requester) : [];
  const [requester, ...standings] = await Promise.all([
    admitRequester(context, cluster, { user: request.requester, channel: request.card.channel }),
    ...approvers.map(({ user }) => admitApprover(context, cluster, user)),
  ]);
  const refusals = standings.flatMap((standing) => (standing.kind === 'refused' ? standing.refusal : []));
  const unchecked = refusals.filter(({ code }) => code === 'lookup-failed');
  if (approvers.length - (refusals.length - unchecked.length) < needs)
    return {
      code: 'policy-changed',
      text: say`Too few of those who approved are still approvers of ${cluster.alias}.`,
    };
  if (requester.kind === 'refused') return requester.refusal;
  return approvers.length - refusals.length < needs ? unchecked[0] : undefined;
}

/** By place. */
export async function recheck(context: Context, request: Request, places: string[]): Promise<Map<string, Message>> {
  const doubts = request.terms
    .filter(({ place }) => request.startsAt !== undefined && places.includes(place))
    .map(async (terms) => {
      const doubt = await doubtAbout(context, request, terms);
      return doubt ? [[terms.place, doubt] as const] : [];
    });
  return new Map((await Promise.all(doubts)).flat());
}
