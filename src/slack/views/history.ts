import type { KnownBlock } from '@slack/types';
import { formatDuration } from '../../core/duration.ts';
import { title } from '../../core/names.ts';
import { clip, say } from '../../core/phrase.ts';
import type { Change } from '../../core/request/change.ts';
import {
  approvedAt,
  approversOf,
  cardOf,
  isEmergency,
  isOpen,
  isStarted,
  type Request,
} from '../../core/request/request.ts';
import { durationOf, endTimeOf, startTimeOf } from '../../core/request/timing.ts';
import { formatSizes } from '../../core/sizes.ts';
import type { History } from '../../workflow/commands/history.ts';
import { columnsOf, describeProgress } from '../cards/outcome.ts';
import { restoreState } from '../cards/timer.ts';
import { removedBy } from '../cards/totals.ts';
import {
  blocksWithin,
  bold,
  type Content,
  footnote,
  label,
  MESSAGE_LIMIT,
  markup,
  mention,
  mentions,
  nameShortener,
  type Style,
  section,
  textLengthOf,
  when,
} from '../text.ts';
import { listBlocks } from './lists.ts';
import { sleepList } from './sleep.ts';

const GROUPS_SHOWN = 3;
const SLEEP_BUDGET = 1500;
const VERB_MARKS = { scale: '', undo: 'an undo', extend: 'an extension', replace: 'a replacement of nodes' };

function stateLineOf(request: Request, change: Change, style: Style, now: number): string {
  if (isStarted(request)) return `${describeProgress(change).state} ${markup(restoreState(change, now), style)}`.trim();
  const removed = isOpen(request) && removedBy({ changes: [change] });
  return [request.state === 'scheduled' ? 'approved' : request.state, removed && `🔻 removes ${removed}`]
    .filter(Boolean)
    .join(' · ');
}

/** One request, for a list. Removals come first, so that none hides among the groups that are only counted. */
export function requestEntry(request: Request, style: Style, now: number, scopes?: History['scopes']): KnownBlock[] {
  const { requester, reason, verb } = request;
  const [startsAt, endsAt, forMs] = [startTimeOf(request), endTimeOf(request), durationOf(request)];
  const changes = request.changes
    .filter(
      ({ resource: group, clusterId }) =>
        scopes?.some((scope) => scope.clusterId === clusterId && (scope.name ?? group.name) === group.name) ?? true,
    )
    .toSorted((a, b) => b.preview.removed - a.preview.removed);
  const nameOf = nameShortener(changes.map(({ resource }) => title(resource)));
  const lines = changes.slice(0, GROUPS_SHOWN).map((change) => {
    const { before, after } = columnsOf(change);
    return `${bold(nameOf(title(change.resource)))}  ${formatSizes(before, change.resource)} → ${formatSizes(after, change.resource)}\n${stateLineOf(request, change, style, now)}`;
  });
  const rest = changes.slice(GROUPS_SHOWN);
  const removed = removedBy({ changes: rest });
  if (rest.length) lines.push(`…and ${rest.length} more groups${removed ? `, 🔻 with a removal of ${removed}` : ''}`);

  const facts = [
    when(approvedAt(request)),
    VERB_MARKS[verb],
    startsAt && `start ${when(startsAt)}`,
    endsAt ? `end ${when(endsAt)}` : forMs && `for ${formatDuration(forMs)}`,
    `asked by ${mention(requester)}`,
    (isStarted(request) || request.state === 'scheduled') &&
      `${isEmergency(request) ? '🚨 emergency approval' : 'approved'} by ${mentions(approversOf(request))}`,
    request.card.ts && markup(say`${cardOf(request)}`, style),
  ];
  const foot = footnote(facts.filter(Boolean).join(' · '));
  if (reason) foot.elements.push(label(`Reason: ${reason}`, 200));
  return [section(lines.join('\n')), foot];
}

export function renderHistory({ subject, requests, scopes, sleeps }: History, style: Style, now: number): Content {
  const sleeping = listBlocks(
    [sleepList({ sleeps }, { style, now })],
    SLEEP_BUDGET,
    'To see the rest, name a cluster.',
  );
  const to = subject ? ` to ${bold(clip(subject, 200))}` : '';
  const entries = requests.map((request) => requestEntry(request, style, now, scopes));
  return {
    text: 'Recent changes',
    blocks: [
      ...sleeping,
      section(requests.length ? `Recent changes${to}, newest first` : `No changes${to} in the last 90 days.`),
      ...blocksWithin(
        entries,
        MESSAGE_LIMIT - 500 - textLengthOf(sleeping),
        (left) => `…and ${left} older ones. Name a group to see them.`,
      ),
      footnote('Only what went through this bot: changes by the console or the autoscaler are not here.'),
    ],
  };
}
