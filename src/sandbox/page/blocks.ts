// Block Kit, drawn roughly as Slack draws it.
import type { Button, KnownBlock, TextObject } from '@slack/types';
import { h } from './dom.ts';
import { readMrkdwn, type Span } from './mrkdwn.ts';

export type Reader = { names: Record<string, string>; onClick?(button: Button): void };

export const formatTime = (time: number) => new Date(time).toLocaleTimeString([], { timeStyle: 'short' });

function formatDay(time: number): string {
  const date = new Date(time);
  return date.toDateString() === new Date().toDateString()
    ? 'today'
    : date.toLocaleDateString([], { dateStyle: 'medium' });
}

function drawSpan(span: Span): Node | string {
  switch (span.kind) {
    case 'text':
      return span.text;
    case 'time':
      return `${formatDay(span.time)} at ${formatTime(span.time)}`;
    case 'mention':
      return h('span', { className: 'mention' }, span.text);
    case 'link':
      // The bot links only to cards, whose last path segment is their id here.
      return h('a', { href: `#${span.url.split('/').at(-1)}` }, span.text);
    default:
      return h(({ bold: 'strong', code: 'code', block: 'pre' } as const)[span.kind], {}, span.text);
  }
}

const drawText = ({ type, text }: TextObject, { names }: Reader) =>
  type === 'mrkdwn' ? readMrkdwn(text, names).map(drawSpan) : [text];

const drawButton = (button: Button, { onClick }: Reader) =>
  h(
    'button',
    {
      type: 'button',
      key: button.action_id ?? '',
      value: button.value ?? '',
      className: button.style ?? '',
      onclick: () => onClick?.(button),
    },
    button.text.text,
  );

export function drawBlock(block: KnownBlock, reader: Reader): HTMLElement {
  switch (block.type) {
    case 'header':
      return h('h3', {}, block.text.text);
    case 'divider':
      return h('hr');
    case 'section': {
      const { text, fields = [], accessory } = block;
      const texts = [text ?? [], fields].flat().map((one) => h('div', {}, ...drawText(one, reader)));
      return h(
        'div',
        { className: 'section' },
        h('div', {}, ...texts),
        accessory?.type === 'button' && drawButton(accessory, reader),
      );
    }
    case 'context': {
      const texts = block.elements.filter((element) => 'text' in element);
      return h('div', { className: 'context' }, ...texts.map((text) => h('span', {}, ...drawText(text, reader))));
    }
    case 'actions': {
      const buttons = block.elements.filter((element) => element.type === 'button');
      return h('div', { className: 'actions' }, ...buttons.map((button) => drawButton(button, reader)));
    }
    default:
      throw new Error(`The page cannot draw a ${block.type} block`);
  }
}
