// Block Kit as plain text, for the terminal and for golden files.
import type { KnownBlock } from '@slack/types';
import { readMrkdwn } from '../page/mrkdwn.ts';
import { type Node, nodesOf } from './limits.ts';

type Names = Record<string, string>;

function write(node: Node | string | undefined, names: Names): string {
  if (typeof node !== 'object') return node ?? '';
  const text = write(node.text, names);
  if (node.type === 'button') return `[${text}]${node.confirm ? ` (asks: ${write(node.confirm.title, names)})` : ''}`;
  if (node.type !== 'mrkdwn') return text;
  return readMrkdwn(text, names)
    .map(({ kind, text }) => (kind === 'code' ? `\`${text}\`` : text))
    .join('');
}

function writeBlock(block: KnownBlock, names: Names): string {
  if (block.type === 'input') {
    if (block.element.type === 'datetimepicker') {
      const { initial_date_time: seconds } = block.element;
      return `${block.label.text}: ${seconds ? new Date(seconds * 1000).toISOString() : '(date and time)'}`;
    }
    const options = nodesOf(block.element).flatMap(({ options = [] }) => options.map((option) => write(option, names)));
    return `${block.label.text}: ${options.join(' | ') || '____'}`;
  }
  const [node] = nodesOf(block);
  const parts = node?.elements ?? [node, ...(node?.fields ?? []), node?.accessory];
  return parts
    .map((part) => write(part, names))
    .filter(Boolean)
    .join(' ');
}

export const transcribe = ({ blocks }: { blocks: KnownBlock[] }, names: Names) =>
  blocks.map((block) => writeBlock(block, names)).join('\n');
