// The limits of Block Kit that real Slack enforces.
import type { KnownBlock } from '@slack/types';

type Text = { text: string };
/** Any object in a message or a view, with the properties that have a limit. */
export type Node = {
  type?: string;
  text?: Text | string;
  title?: Text;
  value?: string;
  action_id?: string;
  block_id?: string;
  private_metadata?: string;
  confirm?: Node;
  deny?: Node;
  accessory?: Node;
  blocks?: Node[];
  elements?: Node[];
  fields?: Text[];
  options?: Node[];
};

export function nodesOf(value: unknown): Node[] {
  if (typeof value !== 'object' || value === null) return [];
  return [...(Array.isArray(value) ? [] : [value]), ...Object.values(value).flatMap(nodesOf)];
}

const TEXT_LIMITS: Partial<Record<string, number>> = { section: 3000, header: 150, button: 75 };

const lengthOf = (text: Node['text']) => (typeof text === 'object' ? text.text : (text ?? '')).length;
const repeats = (ids: (string | undefined)[] = []) => ids.some((id, index) => id && ids.indexOf(id) < index);

const totalText = (blocks: Node[] = []) =>
  nodesOf(blocks).reduce((sum, { text }) => sum + (typeof text === 'string' ? text.length : 0), 0);

const RULES: Record<string, (node: Node) => boolean | undefined> = {
  'too many blocks': ({ type, blocks = [] }) => blocks.length > (type ? 100 : 50),
  'an empty text': ({ type, text }) => (type === 'mrkdwn' || type === 'plain_text') && !text,
  'too long a text': ({ type, text }) => lengthOf(text) > (type ? (TEXT_LIMITS[type] ?? 3000) : 4000),
  // Slack documents no such limit, but has refused a message of 11,341 characters. This keeps well short of that.
  'too long a message': ({ type, blocks }) => !type && totalText(blocks) > 9000,
  'too many or too long fields': ({ fields = [] }) =>
    fields.length > 10 || fields.some((field) => lengthOf(field) > 2000),
  'too many or no elements': ({ type, elements }) =>
    elements && (!elements.length || elements.length > (type === 'context' ? 10 : 25)),
  'a repeated id': ({ elements, blocks }) =>
    repeats(elements?.map((one) => one.action_id)) || repeats(blocks?.map((one) => one.block_id)),
  'too long a value': ({ type, value = '' }) => value.length > (type === 'button' ? 2000 : 150),
  'too long a confirm dialog': ({ confirm }) => lengthOf(confirm?.text) > 300 || lengthOf(confirm?.title) > 100,
  'a missing or too long label in a confirm dialog': ({ type, confirm: dialog }) =>
    type !== undefined &&
    dialog &&
    [dialog.confirm, dialog.deny].some((label) => !label?.text || lengthOf(label.text) > 30),
  'too long a title': ({ type, title }) => type === 'modal' && lengthOf(title) > 24,
  'too much metadata': ({ private_metadata = '' }) => private_metadata.length > 3000,
  'too many or no options': ({ options }) => options && (!options.length || options.length > 100),
};

/** Why Slack would reject this message or view, if it would. */
export function brokenLimitOf(content: { text?: string; blocks: KnownBlock[] }): string | undefined {
  if (!content.text && !content.blocks.length) return 'no content';
  const nodes = nodesOf(content);
  return Object.entries(RULES).find(([, isBroken]) => nodes.some(isBroken))?.[0];
}
