import type { Button, KnownBlock } from '@slack/types';
import { drawBlock, formatTime } from './blocks.ts';
import { h } from './dom.ts';
import type { Posted, Snapshot } from './protocol.ts';

export const idOf = ({ ts }: Posted) => `p${ts.replace('.', '')}`;

export function drawChannel(
  { channel, messages, names }: Snapshot,
  user: string,
  onClick: (message: Posted, button: Button) => void,
) {
  const visible = messages.filter(({ only = user }) => only === user);

  function draw(message: Posted): HTMLElement {
    const { ts, only, text } = message;
    const blocks: KnownBlock[] = message.blocks.length
      ? message.blocks
      : [{ type: 'section', text: { type: 'mrkdwn', text } }];
    const replies = visible.filter(({ threadTs }) => threadTs === ts);
    const reader = { names, onClick: (button: Button) => onClick(message, button) };
    return h(
      'article',
      { className: only ? 'message private' : 'message', id: idOf(message) },
      h(
        'header',
        {},
        h('img', { src: 'icon.svg', alt: '' }),
        h('strong', {}, 'nodegroup'),
        h('span', { className: 'tag' }, 'APP'),
        h('time', {}, formatTime(Number(ts) * 1000)),
        message.channel !== channel && h('span', {}, `in #${names[message.channel] ?? message.channel}`),
        only && h('span', { className: 'only' }, 'Only visible to you'),
      ),
      ...blocks.map((block) => drawBlock(block, reader)),
      replies.length > 0 && h('div', { className: 'thread' }, h('p', {}, 'In the thread'), ...replies.map(draw)),
    );
  }
  return visible.filter(({ threadTs }) => !threadTs).map(draw);
}

/** Scrolls towards the end, but no further than the start of the last message, where a card has its headline. */
export function showLatest(channel: HTMLElement) {
  const latest = channel.lastElementChild;
  if (latest) channel.scrollTop += latest.getBoundingClientRect().top - channel.getBoundingClientRect().top;
}
