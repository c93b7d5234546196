// What the App Home lists.
import { approvalsIn, isMet } from '../../core/approval/terms.ts';
import { findCluster } from '../../core/cluster/cluster.ts';
import type { Freeze } from '../../core/freeze/freeze.ts';
import type { Request, Terms } from '../../core/request/request.ts';
import { loadFreezes } from '../freezes/record.ts';
import type { Context } from '../ports.ts';
import { indexes } from '../request/keys.ts';
import { loadIndex, loadScheduled } from '../request/queries.ts';
import { admitApprover } from '../roles.ts';

const SHOWN = 10;
const MOST_OPEN = 200;

/** `unchecked` are the open cards of which Slack could not say whether they await this person. */
export type Home = {
  awaiting: Request[];
  unchecked: Request[];
  scheduled: Request[];
  mine: Request[];
  freezes: Freeze[];
};

export async function home(context: Context, user: string): Promise<Home> {
  const [open, mine, scheduled, freezes] = await Promise.all([
    loadIndex(context, indexes.open(), MOST_OPEN),
    loadIndex(context, indexes.by(user), SHOWN),
    loadScheduled(context, undefined, SHOWN),
    loadFreezes(context),
  ]);
  async function awaits(request: Request, terms: Terms): Promise<'yes' | 'no' | 'unchecked'> {
    const cluster = findCluster(context.config, terms);
    const hasApproved = approvalsIn(request, terms.place).some((approval) => approval.user === user);
    if (!cluster || hasApproved || isMet(request, terms)) return 'no';
    if (terms.needs === 0 || request.requester === user)
      return terms.needs === 0 && request.requester === user ? 'yes' : 'no';
    const standing = await admitApprover(context, cluster, user);
    if (standing.kind === 'admitted') return 'yes';
    return standing.refusal.code === 'lookup-failed' ? 'unchecked' : 'no';
  }
  const verdicts = await Promise.all(
    open.map((request) => Promise.all(request.terms.map((terms) => awaits(request, terms)))),
  );
  const awaiting = open.filter((_, index) => verdicts[index]?.includes('yes'));
  const unchecked = open.filter(
    (request, index) => verdicts[index]?.includes('unchecked') && !awaiting.includes(request),
  );
  return { awaiting, unchecked, scheduled, mine, freezes };
}
