// Reads a card as a person would, from its text alone. The checker trusts nothing else about what people were shown.
import { readSizes } from '../../src/sandbox/aws/asg.ts';

const ROW = /^\*([\w-]+)\* {2}([\d/]+) → ([\d/]+).*(?:\n(?!\*)(.*))?/gm;

/** By group name: the two columns, and the words that follow them. */
export function rowsOf({ blocks }) {
  const text = blocks.flatMap((block) => block.text?.text ?? []).join('\n');
  const [, name, table, said] = /\*prod\/([\w-]+)\*[^`]*```([^`]*)```(.*)/s.exec(text) ?? [];
  if (name) {
    const [min, minAfter, desired, desiredAfter, max, maxAfter] = table.match(/\d+/g).map(Number);
    return new Map([
      [name, { before: { min, desired, max }, after: { min: minAfter, desired: desiredAfter, max: maxAfter }, said }],
    ]);
  }
  const ending = /^.*(Nothing was changed|without a write).*$/m.exec(text)?.[0];
  return new Map(
    [...text.matchAll(ROW)].map(([, group, before, after, state = '']) => [
      group,
      { before: readSizes(before), after: readSizes(after), said: ending ?? state },
    ]),
  );
}

export const buttonsOf = ({ blocks }) => blocks.find(({ type }) => type === 'actions')?.elements ?? [];
