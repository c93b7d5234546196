// Undoes Slack's changes to a command's text, and finds where the reason, which is free text, begins.

const LINK = /<((?:https?:\/\/|mailto:|tel:)([^|>\s]*))(?:\|([^>]*))?>/g;
const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>' };
const REASON = /(?:^|\s)(?:--|[–—])?[*_`]?reason[*_`]? ?[=:] ?/i;
/** A quote closes a reason only at the end or before a setting, so that a reason may itself hold quotes. */
const QUOTED =
  /^(?:["“”„](.*?)["“”]|['‘’](.*?)['‘’])(?=\.?$|,? [`*_]?(?:[a-z]+ ?=|[-–—]+[a-z]|(?:min|max|desired|for):? ?[+-]?\d))/i;

const KEYED = String.raw`(?:min|max|desired|for)(?: ?= ?|: ?(?=[+-]?\d))|(?:at|until|remove|drain|except) ?= ?`;
const FLAGGED = String.raw`(?:--|[–—])nodes(?:-min|-max)?[ =]|-[NmM][ =](?=\d)`;
const settingIn = (keys: string) =>
  new RegExp(`(?<=^|[ ,;])[\`*_([]*((?:${keys})(?:[^\\s\`*_)\\]]|_(?=\\w))*)\\S*`, 'i');
/** Matches a setting inside free text, with any formatting marks or brackets around it. */
export const SETTING = settingIn(`${KEYED}|${FLAGGED}`);
/** Also matches a NodePool's limit. In a command for a group, "cpu=95%" is an ordinary reason. */
export const SETTING_OR_LIMIT = settingIn(`${KEYED}|${FLAGGED}|(?:cpu|memory|gpu) ?= ?`);

/** Collapses text to one line, and removes the characters that hide or reorder text. */
export function oneLine(text: string): string {
  return text
    .replace(/[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]/g, '')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
}

function unlink(_: string, url: string, bare: string, label?: string): string {
  if (label === bare) return label;
  return label && label !== url ? `${label} (${url})` : url;
}

function unwrap(all: string, mark: string, inner: string): string {
  const closesEarlier = (mark !== '*' && inner.includes(`${mark} `)) || /^[^ /]*\* /.test(inner);
  return closesEarlier ? all : inner;
}

export const DECODINGS: { name: string; example: [string, string]; apply: (text: string) => string }[] = [
  {
    name: 'a link that Slack made',
    example: ['<http://prod/web|prod/web>', 'prod/web'],
    apply: (text) => text.replace(LINK, unlink),
  },
  {
    name: "Slack's entities",
    example: ['R&amp;D', 'R&D'],
    apply: (text) => text.replace(/&(amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity),
  },
  { name: 'line breaks and unseen characters', example: ['status\n\u00a0prod\u200b', 'status prod'], apply: oneLine },
  {
    name: 'code or emphasis around the whole command',
    example: ['`status prod`', 'status prod'],
    apply: (text) => text.replace(/^(`{1,3}|[*_]) ?(\S+ .*?) ?\1$/, unwrap),
  },
];

export const decode = (typed: string) => DECODINGS.reduce((text, { apply }) => apply(text), typed);

/**
 * Writes characters as JSON escapes such as `\u0060`. This is for characters that cannot be typed in a name or a quoted
 * reason, or shown in a Slack code span.
 */
export const escapeCharacters = (text: string, characters: RegExp) =>
  text.replace(characters, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

export const unescaped = (text: string) =>
  text.replace(/\\u([0-9a-f]{4})/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));

export type Reason = { text: string; quoted: boolean };

export function splitReason(text: string): { rest: string; reason?: Reason } {
  const start = REASON.exec(text);
  if (!start) return { rest: text };

  const head = text.slice(0, start.index);
  const tail = text.slice(start.index + start[0].length);
  const quoted = QUOTED.exec(tail);
  if (!quoted) return { rest: head, reason: { text: tail, quoted: false } };
  return {
    rest: head + tail.slice(quoted[0].length).replace(/^[,.]/, ''),
    reason: { text: oneLine(unescaped(quoted[1] ?? quoted[2] ?? '')), quoted: true },
  };
}
