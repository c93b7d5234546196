import type { HomeView, KnownBlock } from '@slack/types';
import { formatDuration } from '../../core/duration.ts';
import { title } from '../../core/group.ts';
import { clip, say } from '../../core/phrase.ts';
import { approvedAt, cardOf, isApproved, type Request } from '../../core/request/request.ts';
import { formatSizes } from '../../core/sizes.ts';
import type { History, Home } from '../../workflow/history.ts';
import { columnsOf, outcomeOf } from '../cards/outcome.ts';
import { restoreState } from '../cards/timer.ts';
import { bold, type Content, footnote, label, markup, mention, mentions, type Style, section, when } from '../text.ts';

const GROUPS_SHOWN = 3;
const MOST_AWAITING = 20;

function entry(request: Request, style: Style, groupNames?: string[]): KnownBlock[] {
  const { requester, approvals, reason, state, emergency, forMs } = request;
  const changes = request.changes.filter(({ group }) => groupNames?.includes(group.name) ?? true);
  const lines = changes.slice(0, GROUPS_SHOWN).map((change) => {
    const { before, after } = columnsOf(change);
    const removal = state === 'pending' && change.preview.removed ? 'pending · 🔻 a removal' : state;
    const standing = isApproved(request)
      ? `${outcomeOf(change).state} ${markup(restoreState(change), style)}`
      : removal;
    return `${bold(clip(title(change.group), 100))}  ${formatSizes(before)} → ${formatSizes(after)}\n${standing.trim()}`;
  });
  if (changes.length > GROUPS_SHOWN) lines.push(`…and ${changes.length - GROUPS_SHOWN} more groups`);

  const facts = [
    when(approvedAt(request)),
    forMs && `for ${formatDuration(forMs)}`,
    `asked by ${mention(requester)}`,
    isApproved(request) &&
      `${emergency ? '🚨 emergency approval' : 'approved'} by ${mentions(approvals.map(({ user }) => user))}`,
    request.card.ts && markup(say`${cardOf(request)}`, style),
  ];
  const foot = footnote(facts.filter(Boolean).join(' · '));
  if (reason) foot.elements.push(label(`Reason: ${reason}`, 200));
  return [section(lines.join('\n')), foot];
}

export function renderHistory({ scope, requests, groupNames }: History, style: Style): Content {
  const subject = scope ? ` to ${bold(clip(scope, 200))}` : '';
  return {
    text: 'Recent changes',
    blocks: [
      section(requests.length ? `Recent changes${subject}, newest first` : `No changes${subject} in the last 90 days.`),
      ...requests.flatMap((request) => entry(request, style, groupNames)),
      footnote('Only what went through this bot: changes by the console or the autoscaler are not here.'),
    ],
  };
}

export function renderHome({ awaiting, mine }: Home, style: Style): HomeView {
  const list = (heading: string, requests: Request[], none: string): KnownBlock[] => [
    { type: 'header', text: label(heading) },
    ...(requests.length ? requests.flatMap((request) => entry(request, style)) : [section(none)]),
  ];
  return {
    type: 'home',
    blocks: [
      ...list('Waiting for your approval', awaiting.slice(0, MOST_AWAITING), 'Nothing is waiting for you.'),
      ...(awaiting.length > MOST_AWAITING ? [footnote(`…and ${awaiting.length - MOST_AWAITING} older ones.`)] : []),
      ...list('Your recent requests', mine, markup(say`None yet. In a channel, type ${{ command: 'help' }}`, style)),
    ],
  };
}
