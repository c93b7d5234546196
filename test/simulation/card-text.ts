// Reads a card as a person would, from its text alone. The checker trusts nothing else about what people were shown.
import { readSizes } from '../../src/sandbox/aws/asg.ts';

const ROW = /^\*([\w-]+)\* {2}([\d/]+) → ([\d/]+).*(?:\n(?![*▸])(.*))?((?:\n(?![*▸]).*)*)/gm;

const textOf = ({ blocks }) => blocks.flatMap((block) => block.text?.text ?? []).join('\n');

/** By group name: the two columns, and the words that follow them. `said` is the outcome, and `all` has the rest too. */
export function rowsOf(content) {
  const text = textOf(content);
  const [, name, table, said] = /\*\w+\/([\w-]+)\*[^`]*```([^`]*)```(.*)/s.exec(text) ?? [];
  if (name) {
    const [min, minAfter, desired, desiredAfter, max, maxAfter] = table.match(/\d+/g).map(Number);
    const after = { min: minAfter, desired: desiredAfter, max: maxAfter };
    return new Map([[name, { before: { min, desired, max }, after, said, all: said }]]);
  }
  // A replacement changes no size, so its card has no table.
  const [, replaced, rest] = /replace nodes of \*\w+\/([\w-]+)\*(.*)/s.exec(text) ?? [];
  if (replaced) return new Map([[replaced, { isReplacement: true, said: rest, all: rest }]]);
  const ending = /^.*(Nothing was changed|without a write).*$/m.exec(text)?.[0];
  return new Map(
    [...text.matchAll(ROW)].map(([, group, before, after, state = '', rest]) => [
      group,
      { before: readSizes(before), after: readSizes(after), said: ending ?? state, all: `${state}${rest}` },
    ]),
  );
}

export const buttonsOf = ({ blocks }) => blocks.find(({ type }) => type === 'actions')?.elements ?? [];

/** Nodes by their short name, and instances without one by their id. */
export const namesIn = (text = '') => text.match(/\bip(-\d+){4}\b|\bi-[\da-f]{17}\b/g) ?? [];

/** The nodes that an open card's row says will go. */
export const nodesOf = (row) => namesIn(row?.all.match(/^• .*/gm)?.join());
export const isDrained = (row) => /🔻 Drains|No node is drained/.test(row?.all);

export function timesOf(content) {
  const time = (pattern) => Number(pattern.exec(textOf(content))?.[1]) * 1000 || undefined;
  return {
    start: time(/(?:Starts|Its start was) <!date\^(\d+)/),
    end: time(/Lasts until <!date\^(\d+)[^>]*>(?!, not just)/),
  };
}
