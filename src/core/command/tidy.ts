// Undoes what phones, editors and Slack do to typed text, and splits it into words and a reason.
import { DURATION_TERM } from '../duration.ts';

const LINK = /<((?:https?:\/\/|mailto:|tel:)([^|>\s]*))(?:\|([^>]*))?>/g;
const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>' };
const REASON = /(?:^|\s)(?:--|[–—])?[*_`]?reason[*_`]? ?[=:] ?/i;
const QUOTED =
  /^(?:["“”„](.*?)["“”]|['‘’](.*?)['‘’])(?=\.?$|,? [`*_]?(?:[a-z]+ ?=|[-–—]+[a-z]|(?:min|max|desired|for):? ?[+-]?\d))/i;

/** One line, with none of the characters that hide or reorder text. */
export function oneLine(text: string): string {
  return text
    .replace(/[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]/g, '')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
}

function unwrap(text: string): string {
  const unlinked = text
    .replace(LINK, (_, url: string, bare: string, label?: string) =>
      label === bare ? label : label && label !== url ? `${label} (${url})` : url,
    )
    .replace(/&(amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity);
  return oneLine(unlinked).replace(/^(`{1,3}|[*_]) ?(\S+ .*?) ?\1$/, (all, mark: string, inner: string) =>
    inner.includes(`${mark} `) && mark !== '*' ? all : /^[^ /]*\* /.test(inner) ? all : inner,
  );
}

export function wordsOf(text: string): string[] {
  const tidied = text
    .replaceAll('`', '')
    .replace(/[“”„‘’']/g, '"')
    .replace(/(^| )([*_])(\S(?:.*?\S)??)\2(?= |$)/g, '$1$3')
    .replace(/= ?([*_])([^ *_]+)\1(?= |$)/g, '=$2')
    .replace(/(^| )[–—](?=[a-z]{2})/gi, '$1--')
    .replace(/[‐‑–—−]/g, '-')
    .replace(/\b(min|max|desired) ?([+-])= ?/gi, '$1=$2')
    .replace(/ ?= ?(?![a-z]+ ?=)/gi, '=')
    .replace(/(\d)[,;](?=(min|max|desired|for)\b)/gi, '$1 ')
    .replace(/(^| )(min|max|desired|for)(?:: ?| )(?=[+-]?\d)/gi, '$1$2=')
    .replace(new RegExp(`for=(${DURATION_TERM} ?)+(?![\\w=])`, 'i'), (found) => found.replace(/ (?=.)/g, ''))
    .replace(/(=[^ ,;]+)[,;](?= |$)/g, '$1')
    .replace(/(\w)\.$/, '$1')
    .replace(/(?<=\w) ?\/ ?/g, '/')
    .replace(/ ?, (?![a-z]+=|-)/gi, ',');
  return (tidied.match(/(?:"[^"]*"|[^ ])+/g) ?? []).map((word) => word.replaceAll('"', '')).filter(Boolean);
}

export type Tidied = { words: string[]; reason?: { text: string; quoted: boolean } };

export function tidy(typed: string): Tidied {
  const text = unwrap(typed);
  const start = REASON.exec(text);
  if (!start) return { words: wordsOf(text) };

  const head = text.slice(0, start.index);
  const tail = text.slice(start.index + start[0].length);
  const quoted = QUOTED.exec(tail);
  if (!quoted) return { words: wordsOf(head), reason: { text: tail, quoted: false } };
  return {
    words: wordsOf(head + tail.slice(quoted[0].length).replace(/^[,.]/, '')),
    reason: { text: (quoted[1] ?? quoted[2] ?? '').trim(), quoted: true },
  };
}
