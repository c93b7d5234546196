// The one place where text becomes Slack markup, and is made to fit Slack's limits.
import type { Button, ContextBlock, KnownBlock, PlainTextElement, SectionBlock } from '@slack/types';
import { isUserGroup } from '../core/cluster/cluster.ts';
import { clip, type Part, type Phrase, plainText } from '../core/phrase.ts';

/** What differs between installations. */
export type Style = { command: string; workspaceUrl: string };
export type Content = { text: string; blocks: KnownBlock[] };

const SECTION_LIMIT = 3000;
/** Slack has refused a message of 11,341 characters in all. */
export const MESSAGE_LIMIT = 8900;

/** A word with a mark that would open bold, italics or strike-through, given the same mark later in its line. */
const OPENS_A_STYLE = /(?<!\S)\S*(?<![\p{L}\d])([*_~])(?=.*\1)\S*/gu;

/** Control characters, and those that reorder text: a tag in AWS can hold any. */
const visible = (text: string) => text.replace(/[^\P{Cc}\n]/gu, ' ').replace(/[\p{Bidi_Control}\u2028\u2029]/gu, '');

const entities = (text: string) =>
  visible(text).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('`', "'");
const code = (text: string) => `\`${entities(text)}\``;

/** Slack has no escape for its style marks and would swallow them, except in code. */
export const escaped = (text: string) => entities(text).replace(OPENS_A_STYLE, '`$&`');
export const bold = (text: string) => (text.includes('*') ? code(text) : `*${escaped(text)}*`);
export const mention = (id: string) => (isUserGroup(id) ? `<!subteam^${id}>` : `<@${id}>`);

export function mentions(ids: string[], separator = ', ', most = 40): string {
  const all = [...new Set(ids)];
  return all.slice(0, most).map(mention).join(separator) + (all.length > most ? ` and ${all.length - most} more` : '');
}

/** Formats a time that Slack shows in each reader's own time zone. */
export const when = (time: number) =>
  `<!date^${Math.floor(time / 1000)}^{date_short_pretty} at {time}|${plainText([{ time }])}>`;

export function markup(phrase: Phrase, { command, workspaceUrl }: Style): string {
  const write = (part: Part) => {
    if (typeof part === 'string') return escaped(part);
    if ('person' in part) return mention(part.person);
    if ('channel' in part) return `<#${part.channel}>`;
    if ('command' in part) return code(`${command} ${part.command}`.trim());
    if ('literal' in part) return code(part.literal);
    if ('time' in part) return when(part.time);
    if ('link' in part) return `<${entities(part.link)}|${entities(part.label)}>`;
    const { channel, ts } = part.card;
    return ts
      ? `<${workspaceUrl}archives/${channel}/p${ts.replace('.', '')}|open the card>`
      : `its card is on its way to <#${channel}>`;
  };
  return phrase.map(write).join('');
}

/** Never cuts inside a link, a mention, an entity or a command. */
export function shorten(text: string, limit = SECTION_LIMIT): string {
  if (text.length <= limit) return text;
  const cut = text.slice(0, limit - 1).replace(/<[^>]*$|&\w*$/, '');
  return `${cut.split('`').length % 2 ? cut : cut.slice(0, cut.lastIndexOf('`'))}…`;
}

const mrkdwn = (text: string) => ({ type: 'mrkdwn' as const, text: shorten(text), verbatim: true });

export const label = (text: string, limit = 75): PlainTextElement => ({
  type: 'plain_text',
  text: clip(visible(text), limit) || ' ',
  emoji: false,
});
export const section = (text: string): SectionBlock => ({ type: 'section', text: mrkdwn(text) });
export const footnote = (text: string): ContextBlock => ({ type: 'context', elements: [mrkdwn(text)] });

/** As few sections as hold these lines. */
export function sections(lines: string[]): SectionBlock[] {
  const texts: string[] = [];
  for (const line of lines.filter(Boolean)) {
    const last = texts.at(-1);
    if (last !== undefined && last.length + line.length < SECTION_LIMIT) texts[texts.length - 1] = `${last}\n${line}`;
    else texts.push(line);
  }
  return texts.map(section);
}

/** As many lines as fit in `budget` characters, then what `more` says of the rest. */
export function atMost(lines: string[], budget: number, more: (left: number) => string): string[] {
  let used = 0;
  const shown = lines.filter((line) => {
    used += line.length + 1;
    return used <= budget;
  });
  return shown.length < lines.length ? [...shown, more(lines.length - shown.length)] : shown;
}

export const button = (id: string, text: string, value: string, rest: Partial<Button> = {}): Button => ({
  type: 'button',
  action_id: id,
  text: label(text),
  value,
  ...rest,
});

export function message(phrase: Phrase, style: Style): Content {
  const text = markup(phrase, style);
  return {
    text: shorten(text),
    blocks: sections(atMost(text.split('\n'), MESSAGE_LIMIT - 100, (left) => `…and ${left} more lines.`)),
  };
}

/** The characters of text in these blocks. */
export function textLengthOf(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0;
  return Object.entries(value).reduce(
    (sum, [key, inner]) => sum + (key === 'text' && typeof inner === 'string' ? inner.length : textLengthOf(inner)),
    0,
  );
}

/** As many of the groups of blocks as fit in `budget` characters, then what `more` says of the rest. */
export function blocksWithin(
  items: KnownBlock[][],
  budget: number,
  more: (left: number) => string,
  most = items.length,
): KnownBlock[] {
  let used = 0;
  const shown = items.slice(0, most).filter((blocks) => {
    used += textLengthOf(blocks);
    return used <= budget - 100;
  });
  return [...shown.flat(), ...(shown.length < items.length ? [footnote(more(items.length - shown.length))] : [])];
}

const LONGEST_NAME = 63;

/** Keeps the start of a name and the parts around `positions`, in about `longest` characters. */
function excerpt(name: string, positions: number[], longest: number): string {
  const head = Math.floor(longest / 3) - 1;
  const width = Math.floor((longest - head - 2) / positions.length);
  const starts = positions.map((at) => Math.min(Math.max(at - Math.floor(width / 2), head), name.length - width));
  const isKept = (index: number) => index < head || starts.some((from) => index >= from && index < from + width);
  return name.replace(/./gs, (letter, index) => (isKept(index) ? letter : isKept(index - 1) ? '…' : ''));
}

/** Shortens long names, keeping the parts in which they differ. Any that would still read alike are numbered. */
export function nameShortener(names: string[], longest = LONGEST_NAME): (name: string) => string {
  const differsAt = (name: string, other: string) =>
    other.startsWith(name) ? name.length : name.split('').findIndex((letter, index) => letter !== other[index]);
  const formsOf = (name: string) => {
    if (name.length <= longest) return [name, name];
    const positions = new Set(names.filter((other) => other !== name).map((other) => differsAt(name, other)));
    const latest = positions.size ? [...positions].sort((a, b) => b - a) : [0];
    return [1, 3].map((count) => excerpt(name, latest.slice(0, count), longest));
  };
  const forms = new Map(names.map((name) => [name, formsOf(name)]));
  return (name) => {
    const own = forms.get(name) ?? [name];
    const isUnique = (form: string) => [...forms].every(([other, its]) => other === name || !its.includes(form));
    return own.find(isUnique) ?? `${own[0]} (${names.indexOf(name) + 1})`;
  };
}
