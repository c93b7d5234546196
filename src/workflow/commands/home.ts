// What the App Home lists for one person.
import { approvalsIn, isApprovedIn } from '../../core/approval/rules.ts';
import { findCluster } from '../../core/cluster/cluster.ts';
import type { ApprovalRules, Request } from '../../core/request/request.ts';
import type { Context } from '../ports.ts';
import { indexes } from '../records/keys.ts';
import { loadIndex } from '../records/queries.ts';
import { admitApprover } from '../roles.ts';

const SHOWN = 10;
const MOST_OPEN = 200;

/** `unchecked` are the open cards of which Slack could not say whether they await this person. */
export type Home = { awaiting: Request[]; unchecked: Request[]; mine: Request[] };

export async function home(context: Context, user: string): Promise<Home> {
  const [open, mine] = await Promise.all([
    loadIndex(context, indexes.open(), MOST_OPEN),
    loadIndex(context, indexes.by(user), SHOWN),
  ]);
  async function awaits(request: Request, rules: ApprovalRules): Promise<'yes' | 'no' | 'unchecked'> {
    const cluster = findCluster(context.config, rules);
    const hasApproved = approvalsIn(request, rules.clusterId).some((approval) => approval.user === user);
    if (!cluster || hasApproved || isApprovedIn(request, rules)) return 'no';
    if (rules.needs === 0 || request.requester === user)
      return rules.needs === 0 && request.requester === user ? 'yes' : 'no';
    const admission = await admitApprover(context, cluster, user);
    if (admission.kind === 'admitted') return 'yes';
    return admission.refusal.code === 'lookup-failed' ? 'unchecked' : 'no';
  }
  const verdicts = await Promise.all(
    open.map((request) => Promise.all(request.approvalRules.map((rules) => awaits(request, rules)))),
  );
  const awaiting = open.filter((_, index) => verdicts[index]?.includes('yes'));
  const unchecked = open.filter(
    (request, index) => verdicts[index]?.includes('unchecked') && !awaiting.includes(request),
  );
  return { awaiting, unchecked, mine };
}
