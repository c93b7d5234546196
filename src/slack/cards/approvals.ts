// Who has approved a request, and who has yet to.
import type { KnownBlock } from '@slack/types';
import { approvalsIn, isMet } from '../../core/approval/terms.ts';
import { loweredFields } from '../../core/plan.ts';
import { approversOf, isStarted, type Request, type Terms } from '../../core/request/request.ts';
import { plural } from '../../core/sizes.ts';
import { escaped, footnote, mention, mentions, section, when } from '../text.ts';

function needOf(request: Request, terms: Terms, most: number): string {
  const { needs, approvers, place } = terms;
  const given = approvalsIn(request, place).map(({ user }) => user);
  if (isMet(request, terms)) return `approved by ${mentions(given)}`;
  if (!needs) return `${mention(request.requester)} confirms this`;
  const others = approvers.filter((id) => id !== request.requester);
  const so = given.length ? ` · ${given.length} of ${needs} so far: ${mentions(given)}` : '';
  return `Needs ${plural(needs, 'approval')}${others.length ? ` from ${mentions(others, ', ', most)}` : ''}${so}`;
}

/** Clusters that need the same people share a line. */
function needs(request: Request): string {
  const { terms } = request;
  const texts = terms.map((one) => needOf(request, one, Math.max(Math.floor(40 / terms.length), 2)));
  const distinct = [...new Set(texts)];
  if (distinct.length === 1) return texts[0] ?? '';
  const clustersWith = (text: string) =>
    terms.filter((_, index) => texts[index] === text).map(({ cluster }) => cluster);
  return distinct.map((text) => `${escaped(clustersWith(text).join(', '))}: ${text}\n`).join('');
}

export function approvalStatus(request: Request): string {
  const { state, terms, revision, expiresAt } = request;
  if (state === 'pending')
    return [needs(request), `expires ${when(expiresAt)}`, revision > 1 && `revision ${revision}`]
      .filter(Boolean)
      .join(' · ')
      .replace('\n · ', '\n');
  if (!isStarted(request) && state !== 'scheduled') return '';
  return `${terms.some((one) => one.needs) ? 'Approved' : 'Confirmed'} by ${mentions(approversOf(request))}`;
}

export function emergencyBlocks(request: Request): KnownBlock[] {
  const { emergency, emergencySpent, approvals, state, reason, changes, startsAt } = request;
  const responder = approvals.at(-1);
  if (emergency && responder) return [section(`🚨 *Emergency:* ${mention(responder.user)} approved this alone.`)];
  const [terms, ...others] = request.terms;
  if (state !== 'pending' || !terms?.needs || others.length || startsAt) return [];
  if (terms.responders.length)
    return [footnote(`An emergency responder can approve this alone${reason ? '' : ', with a reason'}.`)];
  // Someone who is adding capacity may be looking for the button.
  if (!terms.maxIncrease || changes.some(({ preview }) => loweredFields(preview).length)) return [];
  const why = emergencySpent
    ? `it raises a size by ${terms.maxIncrease} an hour, and too much of that has been used`
    : `it only raises sizes, by ${terms.maxIncrease} at most${changes.some(({ touches }) => touches.length) ? ', and a cancelled restore counts' : ''}`;
  return [footnote(`No emergency path here: ${why}.`)];
}
