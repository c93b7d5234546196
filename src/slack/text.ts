// The one place where text becomes Slack markup, and is made to fit Slack's limits.
import type { Button, ContextBlock, KnownBlock, PlainTextElement, SectionBlock } from '@slack/types';
import { isUserGroup } from '../core/cluster.ts';
import { clip, type Part, type Phrase, plain } from '../core/phrase.ts';

/** What differs between installations. */
export type Style = { command: string; workspaceUrl: string };
export type Content = { text: string; blocks: KnownBlock[] };

const SECTION_LIMIT = 3000;

/** A word with a mark that would open bold, italics or strike-through, given the same mark later in its line. */
const OPENS_A_STYLE = /(?<!\S)\S*(?<![\p{L}\d])([*_~])(?=.*\1)\S*/gu;

const entities = (text: string) =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('`', "'");
const code = (text: string) => `\`${entities(text)}\``;

/** Slack has no escape for its style marks and would swallow them, except in code. */
export const escaped = (text: string) => entities(text).replace(OPENS_A_STYLE, '`$&`');
export const bold = (text: string) => (text.includes('*') ? code(text) : `*${escaped(text)}*`);
export const mention = (id: string) => (isUserGroup(id) ? `<!subteam^${id}>` : `<@${id}>`);
export const mentions = (ids: string[], separator = ', ') => [...new Set(ids)].map(mention).join(separator);

/** Slack shows it in each reader's own time zone. */
export const when = (time: number) =>
  `<!date^${Math.floor(time / 1000)}^{date_short_pretty} at {time}|${plain([{ time }])}>`;

export function markup(phrase: Phrase, { command, workspaceUrl }: Style): string {
  const write = (part: Part) => {
    if (typeof part === 'string') return escaped(part);
    if ('person' in part) return mention(part.person);
    if ('channel' in part) return `<#${part.channel}>`;
    if ('command' in part) return code(`${command} ${part.command}`.trim());
    if ('literal' in part) return code(part.literal);
    if ('time' in part) return when(part.time);
    const { channel, ts } = part.card;
    return ts
      ? `<${workspaceUrl}archives/${channel}/p${ts.replace('.', '')}|open the card>`
      : `its card is on its way to <#${channel}>`;
  };
  return phrase.map(write).join('');
}

/** Never cuts inside a link, a mention or an entity. */
export function shorten(text: string, limit = SECTION_LIMIT): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/<[^>]*$|&\w*$/, '')}…`;
}

const mrkdwn = (text: string) => ({ type: 'mrkdwn' as const, text: shorten(text), verbatim: true });

export const label = (text: string, limit = 75): PlainTextElement => ({
  type: 'plain_text',
  text: clip(text, limit),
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
  return { text: shorten(text), blocks: sections(text.split('\n')) };
}
