// A handover as a private answer, as a post in a channel, and in the App Home.
import type { ActionsBlock, KnownBlock } from '@slack/types';
import { formatHandover } from '../../core/command/handover.ts';
import { formatDuration } from '../../core/duration.ts';
import { clip, say } from '../../core/phrase.ts';
import { plural } from '../../core/sizes.ts';
import type { Handover } from '../../workflow/handover/handover.ts';
import {
  bold,
  button,
  type Content,
  footnote,
  label,
  MESSAGE_LIMIT,
  markup,
  mention,
  section,
  sections,
  textLengthOf,
  when,
} from '../text.ts';
import { SECTIONS } from './handover-sections.ts';
import { listBlocks } from './lists.ts';
import type { View } from './pending.ts';
import { unreadLines, withoutKubernetesBlocks } from './status.ts';

export const SHARE = 'share';
/** Slack's limit for a button's value. */
const LONGEST_VALUE = 2000;
/** The room for the first line and the button. It is the same for every form, so a shared copy is cut as the original was. */
const HEAD_AND_BUTTON = 400;

/** A managed group that only its Auto Scaling group was read for may be unhealthy, and is then not listed. */
function withoutHealthBlocks({ fleet }: Handover, { style }: View): KnownBlock[] {
  const unasked = fleet.clusters.flatMap(({ rows }) => rows.filter(({ isFromAsgOnly }) => isFromAsgOnly));
  const [first] = unasked;
  if (!first) return [];
  const text = say`EKS's own health was not read for ${plural(unasked.length, 'managed group')}. A cluster's status has it: ${{ command: `status ${first.cluster.alias}` }}`;
  return [footnote(markup(text, style))];
}

export function handoverBlocks(handover: Handover, view: View): KnownBlock[] {
  const { fleet, records } = handover;
  const gaps = [
    ...sections(unreadLines(fleet.unread)),
    ...(records
      ? []
      : [section('⚠️ Redis is unreachable, so I can list only the groups in trouble. Try again shortly.')]),
  ];
  const notes = [...withoutKubernetesBlocks(fleet), ...withoutHealthBlocks(handover, view)];
  const lists = listBlocks(
    SECTIONS.flatMap((listOf) => listOf(handover, view) ?? []),
    MESSAGE_LIMIT - HEAD_AND_BUTTON - textLengthOf([gaps, notes]),
    markup(
      say`To see the rest, name fewer clusters after ${{ command: 'handover' }}, or ask for a group's status.`,
      view.style,
    ),
  );
  const nothing = section('No group is in trouble, and nothing of mine is open, running, booked or still raised.');
  const isAllRead = !gaps.length && !fleet.withoutKubernetes.unreadable.length;
  return [...gaps, ...(lists.length || !isAllRead ? lists : [nothing]), ...notes];
}

function headOf({ command: { target, sinceMs } }: Handover, now: number): string {
  const period = sinceMs ? ` · with what ended in the last ${formatDuration(sinceMs)}` : '';
  return `${bold('Handover')} · ${target ? bold(clip(target.cluster, 40)) : 'all clusters'} · ${when(now)}${period}`;
}

export function renderHandover(handover: Handover, view: View): Content {
  const command = formatHandover(handover.command);
  const share: ActionsBlock = { type: 'actions', elements: [button(SHARE, 'Share in this channel', command)] };
  return {
    text: 'Handover',
    blocks: [
      section(headOf(handover, view.now)),
      ...handoverBlocks(handover, view),
      command.length > LONGEST_VALUE
        ? footnote('To share a handover, name its clusters with a shorter pattern.')
        : share,
    ],
  };
}

export const renderSharedHandover = (handover: Handover, view: View, user: string): Content => ({
  text: 'Handover',
  blocks: [section(`${headOf(handover, view.now)} · shared by ${mention(user)}`), ...handoverBlocks(handover, view)],
});

/** The App Home has no channel, so there Share is a menu of channels. */
export const shareMenu: ActionsBlock = {
  type: 'actions',
  elements: [
    {
      type: 'conversations_select',
      action_id: SHARE,
      placeholder: label('Share in a channel'),
      filter: { include: ['public', 'private'], exclude_external_shared_channels: true },
      confirm: {
        title: label('Share the handover?'),
        text: label('Everyone in that channel will see it.'),
        confirm: label('Share'),
        deny: label('Go back'),
      },
    },
  ],
};
