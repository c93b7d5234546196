import type { HomeView, KnownBlock } from '@slack/types';
import { describeFreezes } from '../../core/freeze/freeze.ts';
import { say } from '../../core/phrase.ts';
import type { Request } from '../../core/request/request.ts';
import type { Home } from '../../workflow/commands/home.ts';
import { atMost, blocksWithin, label, markup, type Style, section, sections } from '../text.ts';
import { requestEntry } from './history.ts';

export function renderHome(
  { awaiting, unchecked, scheduled, mine, freezes }: Home,
  style: Style,
  now: number,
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
  const frozen = describeFreezes(freezes).map((text) => markup(say`🧊 ${text}`, style));
  return {
    type: 'home',
    blocks: [
      ...sections(atMost(frozen, 2800, (left) => `…and ${left} more freezes.`)),
      ...list('Waiting for your approval', awaiting, 15, unchecked.length ? undefined : 'Nothing is waiting for you.'),
      ...list('Open cards: Slack could not say if they are yours to approve', unchecked, 5),
      ...list('Approved, and waiting for their start', scheduled, 10),
      ...list(
        'Your recent requests',
        mine,
        10,
        markup(say`None yet. In a channel, type ${{ command: 'help' }}`, style),
      ),
    ],
  };
}
