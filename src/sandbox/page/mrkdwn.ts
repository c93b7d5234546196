// Reads the part of Slack's markup that the bot writes. It touches no DOM, so the terminal uses it too.
export type Span =
  | { kind: 'text' | 'bold' | 'code' | 'block' | 'mention'; text: string }
  | { kind: 'time'; text: string; time: number }
  | { kind: 'link'; text: string; url: string };

const MARKUP = /(```\n?[\s\S]*?\n?```|`[^`\n]+`|<[^<>]+>|(?<![^\s(])\*[^*\n]+\*(?![^\s.,:)]))/;

const unescaped = (text: string) => text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');

function readAngled(inner: string, names: Record<string, string>): Span {
  const [target = '', label = target] = inner.split('|');
  if (target.startsWith('!date^')) return { kind: 'time', text: label, time: Number(target.split('^')[1]) * 1000 };
  const [, sign, id = ''] = /^(@|#|!subteam\^|!)(.*)/.exec(target) ?? [];
  if (!sign) return { kind: 'link', text: unescaped(label), url: target };
  return { kind: 'mention', text: `${sign === '#' ? '#' : '@'}${names[id] ?? id}` };
}

export function readMrkdwn(text: string, names: Record<string, string>): Span[] {
  return text.split(MARKUP).map((piece, index): Span => {
    if (index % 2 === 0) return { kind: 'text', text: unescaped(piece) };
    if (piece.startsWith('```')) return { kind: 'block', text: unescaped(piece.slice(3, -3).replace(/^\n|\n$/g, '')) };
    const inner = piece.slice(1, -1);
    if (piece.startsWith('<')) return readAngled(inner, names);
    return { kind: piece.startsWith('`') ? 'code' : 'bold', text: unescaped(inner) };
  });
}
