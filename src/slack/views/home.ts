import type { HomeView, KnownBlock } from '@slack/types';
import { type Phrase, say } from '../../core/phrase.ts';
import type { Request } from '../../core/request/request.ts';
import type { Home } from '../../workflow/commands/home.ts';
import type { Handover } from '../../workflow/handover/handover.ts';
import { blocksWithin, footnote, label, markup, section, when } from '../text.ts';
import { handoverBlocks, shareMenu } from './handover.ts';
import { requestEntry } from './history.ts';
import type { View } from './pending.ts';

export function renderHome(
  { awaiting, unchecked, mine }: Home,
  handover: Handover,
  { style, now }: View,
  shareOutcome?: Phrase,
): HomeView {
  const list = (heading: string, requests: Request[], most: number, none?: string): KnownBlock[] => {
    const entries = blocksWithin(
      requests.map((request) => requestEntry(request, style, now)),
      Number.POSITIVE_INFINITY,
      (left) => `…and ${left} more.`,
      most,
    );
    if (!entries.length && !none) return [];
    return [{ type: 'header', text: label(heading) }, ...(entries.length ? entries : [section(none ?? '')])];
  };
  return {
    type: 'home',
    blocks: [
      ...list('Waiting for your approval', awaiting, 15, unchecked.length ? undefined : 'Nothing is waiting for you.'),
      ...list('Open cards: Slack could not say if they are yours to approve', unchecked, 5),
      { type: 'header', text: label('Handover') },
      footnote(`All clusters · ${when(now)}`),
      ...handoverBlocks(handover, { style, now }),
      shareMenu,
      ...(shareOutcome ? [section(markup(shareOutcome, style))] : []),
      ...list(
        'Your recent requests',
        mine,
        10,
        markup(say`None yet. In a channel, type ${{ command: 'help' }}`, style),
      ),
    ],
  };
}
