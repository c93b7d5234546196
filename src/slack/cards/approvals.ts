// Who has approved a request, and who has yet to.

import type { KnownBlock } from '@slack/types';
import { approvalsIn, isApprovedIn } from '../../core/approval/rules.ts';
import {
  type ApprovalRules,
  approversOf,
  isStarted,
  offersEmergency,
  type Request,
} from '../../core/request/request.ts';
import { plural } from '../../core/sizes.ts';
import { escaped, footnote, markup, mention, mentions, type Style, section, when } from '../text.ts';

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

export function emergencyBlocks(request: Request, style: Style): KnownBlock[] {
  const { authority, emergencyAdvice, state, reason } = request;
  const responder = authority.approvals.at(-1);
  if (authority.kind === 'emergency' && responder)
    return [section(`🚨 *Emergency:* ${mention(responder.user)} approved this alone.`)];
  if (offersEmergency(request))
    return [footnote(`With Emergency, a responder can approve this alone${reason ? '' : ', giving a reason'}.`)];
  return state === 'pending' && emergencyAdvice ? [section(`🚨 ${markup(emergencyAdvice.text, style)}`)] : [];
}
