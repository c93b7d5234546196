import { Lexer, Parser } from 'yaml';

/** A config needs fewer than ten levels. */
export const MOST_LEVELS = 100;

/** Returns the offset at which the text is nested too deeply. The YAML library recurses, and would run out of stack on it. */
export function offsetOfDeepNesting(text: string): number | undefined {
  const parser = new Parser();
  for (const token of new Lexer().lex(text)) {
    Array.from(parser.next(token));
    if (parser.stack.length > MOST_LEVELS) return parser.offset;
  }
  return undefined;
}
