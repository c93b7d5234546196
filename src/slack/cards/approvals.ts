// Who has approved a request, and who has yet to.

import type { KnownBlock } from '@slack/types';
import { approvalsIn, isApprovedIn } from '../../core/approval/rules.ts';
import { loweredFields } from '../../core/plan.ts';
import { isRemoval } from '../../core/request/change.ts';
import { type ApprovalRules, approversOf, isStarted, type Request } from '../../core/request/request.ts';
import { hasStartTime } from '../../core/request/timing.ts';
import { plural } from '../../core/sizes.ts';
import { escaped, footnote, mention, mentions, section, when } from '../text.ts';

function needOf(request: Request, approvalRules: ApprovalRules, most: number): string {
  const { needs, approvers, clusterId } = approvalRules;
  const given = approvalsIn(request, clusterId).map(({ user }) => user);
  if (isApprovedIn(request, approvalRules)) return `approved by ${mentions(given)}`;
  if (!needs) return `${mention(request.requester)} confirms this`;
  const others = approvers.filter((id) => id !== request.requester);
  const so = given.length ? ` · ${given.length} of ${needs} so far: ${mentions(given)}` : '';
  return `Needs ${plural(needs, 'approval')}${others.length ? ` from ${mentions(others, ', ', most)}` : ''}${so}`;
}

/** Clusters that need the same people share a line. */
function needs(request: Request): string {
  const { approvalRules } = request;
  const texts = approvalRules.map((one) => needOf(request, one, Math.max(Math.floor(40 / approvalRules.length), 2)));
  const distinct = [...new Set(texts)];
  if (distinct.length === 1) return texts[0] ?? '';
  const clustersWith = (text: string) =>
    approvalRules.filter((_, index) => texts[index] === text).map(({ cluster }) => cluster);
  return distinct.map((text) => `${escaped(clustersWith(text).join(', '))}: ${text}\n`).join('');
}

export function approvalStatus(request: Request): string {
  const { state, approvalRules, revision, expiresAt } = request;
  if (state === 'pending')
    return [needs(request), `expires ${when(expiresAt)}`, revision > 1 && `revision ${revision}`]
      .filter(Boolean)
      .join(' · ')
      .replace('\n · ', '\n');
  if (!isStarted(request) && state !== 'scheduled') return '';
  return `${approvalRules.some((one) => one.needs) ? 'Approved' : 'Confirmed'} by ${mentions(approversOf(request))}`;
}

export function emergencyBlocks(request: Request): KnownBlock[] {
  const { authority, isAllowanceSpent, state, reason, changes } = request;
  const responder = authority.approvals.at(-1);
  if (authority.kind === 'emergency' && responder)
    return [section(`🚨 *Emergency:* ${mention(responder.user)} approved this alone.`)];
  const [approvalRules, ...others] = request.approvalRules;
  if (state !== 'pending' || !approvalRules?.needs || others.length || hasStartTime(request)) return [];
  if (approvalRules.responders.length)
    return [footnote(`An emergency responder can approve this alone${reason ? '' : ', with a reason'}.`)];
  // Someone who is adding capacity may be looking for the button.
  if (!approvalRules.maxIncrease || changes.some((change) => isRemoval(change) || loweredFields(change.preview).length))
    return [];
  const why = isAllowanceSpent
    ? `it raises a size by ${approvalRules.maxIncrease} an hour, and too much of that has been used`
    : `it only raises sizes, by ${approvalRules.maxIncrease} at most${changes.some(({ supersededRestores }) => supersededRestores.length) ? ', and a cancelled restore counts' : ''}`;
  return [footnote(`No emergency path here: ${why}.`)];
}
