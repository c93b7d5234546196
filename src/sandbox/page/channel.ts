import type { Button } from '@slack/types';
import { drawBlock, formatTime } from './blocks.ts';
import { h } from './dom.ts';
import type { Posted, Snapshot } from './protocol.ts';

export function drawChannel(
  { messages, names }: Snapshot,
  user: string,
  onClick: (message: Posted, button: Button) => void,
) {
  const visible = messages.filter(({ only = user }) => only === user);

  function draw(message: Posted): HTMLElement {
    const { ts, only, blocks } = message;
    const replies = visible.filter(({ threadTs }) => threadTs === ts);
    const reader = { names, onClick: (button: Button) => onClick(message, button) };
    return h(
      'article',
      { className: only ? 'message private' : 'message', id: `p${ts.replace('.', '')}` },
      h(
        'header',
        {},
        h('img', { src: 'icon.svg', alt: '' }),
        h('strong', {}, 'nodegroup'),
        h('span', { className: 'tag' }, 'APP'),
        h('time', {}, formatTime(Number(ts) * 1000)),
        only && h('span', { className: 'only' }, 'Only visible to you'),
      ),
      ...blocks.map((block) => drawBlock(block, reader)),
      replies.length > 0 && h('div', { className: 'thread' }, h('p', {}, 'In the thread'), ...replies.map(draw)),
    );
  }
  return visible.filter(({ threadTs }) => !threadTs).map(draw);
}
