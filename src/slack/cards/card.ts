// The card, a pure function of the request.
import type { KnownBlock } from '@slack/types';
import { title } from '../../core/group.ts';
import { clip, type Message, someOf } from '../../core/phrase.ts';
import { loweredFields } from '../../core/plan.ts';
import { isApproved, type Request } from '../../core/request/request.ts';
import { plural } from '../../core/sizes.ts';
import {
  bold,
  type Content,
  escaped,
  footnote,
  label,
  markup,
  mention,
  mentions,
  type Style,
  section,
  shorten,
  when,
} from '../text.ts';
import { buttonsOf } from './buttons.ts';
import { manyGroups } from './many-groups.ts';
import { oneGroup } from './one-group.ts';
import { total } from './totals.ts';

const VERBS = { scale: 'scale', undo: 'undo a change to', extend: 'extend a change to' };
const ENDING_MARKS: Partial<Record<Request['state'], string>> = { rejected: '🚫', cancelled: '➖', expired: '⌛' };
const MOST_MENTIONS = 40;

function subjectOf({ changes, unchanged, cluster }: Request): string {
  const [first] = changes;
  const count = changes.length + unchanged.length;
  return first && count === 1 ? title(first.group) : `${count} groups in ${cluster}`;
}

export const warningBlock = ({ text }: Message, style: Style, suffix = '') =>
  section(`⚠️ ${markup(text, style)}${suffix}`);

/** One paragraph for each kind of warning, however many groups share it. */
function warnings({ changes }: Request, style: Style): KnownBlock[] {
  const all = changes.flatMap(({ warnings, group }) => warnings.map((warning) => ({ warning, name: group.label })));
  return all.flatMap(({ warning }, index) => {
    const [first, ...others] = all.filter((one) => one.warning.code === warning.code);
    const names = others.map(({ name }) => clip(name, 63));
    return first === all[index]
      ? [warningBlock(warning, style, names.length ? ` Likewise: ${escaped(someOf(names, 5))}.` : '')]
      : [];
  });
}

function standing(request: Request): string {
  const { terms, approvals, requester, revision } = request;
  const approvers = mentions(approvals.map(({ user }) => user));
  if (request.state !== 'pending') {
    return isApproved(request) ? `${terms.needs ? 'Approved' : 'Confirmed'} by ${approvers}` : '';
  }
  const others = terms.approvers.filter((id) => id !== requester).slice(0, MOST_MENTIONS);
  return [
    terms.needs
      ? `Needs ${plural(terms.needs, 'approval')}${others.length ? ` from ${mentions(others)}` : ''}`
      : `${mention(requester)} confirms this`,
    approvals.length ? `${approvals.length} of ${terms.needs} so far: ${approvers}` : '',
    `expires ${when(request.expiresAt)}`,
    revision > 1 ? `revision ${revision}` : '',
  ]
    .filter(Boolean)
    .join(' · ');
}

const endingMark = ({ state, changes }: Request) =>
  ENDING_MARKS[state] ?? (changes.some(({ run }) => run.state === 'failed') ? '❌' : '➖');

function emergencyBlocks(request: Request): KnownBlock[] {
  const { emergency, emergencySpent, approvals, state, terms, reason, changes } = request;
  const responder = approvals.at(-1);
  if (emergency && responder) return [section(`🚨 *Emergency:* ${mention(responder.user)} approved this alone.`)];
  if (state !== 'pending' || !terms.needs) return [];
  if (terms.responders.length)
    return [footnote(`An emergency responder can approve this alone${reason ? '' : ', with a reason'}.`)];
  // Someone who is adding capacity may be looking for the button.
  if (!terms.maxIncrease || changes.some(({ preview }) => loweredFields(preview).length)) return [];
  const why = emergencySpent
    ? 'it works once an hour for a group, and has been used'
    : `it only raises sizes, by ${terms.maxIncrease} at most`;
  return [footnote(`No emergency path here: ${why}.`)];
}

export function renderCard(request: Request, style: Style): Content {
  const { changes, unchanged, state, reason, ending } = request;
  const isPending = state === 'pending';
  const [only] = changes.length + unchanged.length === 1 ? changes : [];
  const headline = `${mention(request.requester)} ${isPending ? 'asks' : 'asked'} to ${VERBS[request.verb]} ${bold(subjectOf(request))}`;
  const foot = standing(request);
  const removed = isPending && total(request, ({ preview }) => preview.removed);

  return {
    // A phone's notification shows this alone.
    text: shorten([headline, removed && `Removes ${removed}`, foot].filter(Boolean).join(' · ')),
    blocks: [
      section(headline),
      ...(reason ? [{ type: 'section' as const, text: label(`Reason: ${reason}`, 3000) }] : []),
      ...(only ? oneGroup(only, request, style) : manyGroups(request, style)),
      ...(isPending ? warnings(request, style) : []),
      ...(ending ? [section(`${endingMark(request)} ${markup(ending.text, style)}`)] : []),
      ...(foot ? [footnote(foot)] : []),
      ...emergencyBlocks(request),
      ...buttonsOf(request),
    ],
  };
}
