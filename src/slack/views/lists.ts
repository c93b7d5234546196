// Fits several lists into one message.
import type { KnownBlock } from '@slack/types';
import { bold, footnote, sections, shorten } from '../text.ts';

/** `lines` are mrkdwn, the most urgent first. `unloaded` counts the items that would come after them. */
export type List = { heading: string; lines: string[]; unloaded?: number };

const LONGEST_LINE = 900;
/** The room that is kept for a list's heading, and for the count of what is left out. */
const FRAME = 80;

/** The lists take turns at adding a line, so a long list cannot push out a short one that comes after it. */
function countsWithin(lists: string[][], budget: number): number[] {
  const counts = lists.map(() => 0);
  let left = budget;
  for (let turn = 0; counts.includes(turn); turn++)
    for (const [index, lines] of lists.entries()) {
      const line = counts[index] === turn ? lines[turn] : undefined;
      if (line === undefined || line.length >= left) continue;
      left -= line.length + 1;
      counts[index] = turn + 1;
    }
  return counts;
}

/** Leaves out the empty lists. A list that is cut says by how many, and `hint` then says how to see the rest. */
export function listBlocks(all: List[], budget: number, hint: string): KnownBlock[] {
  const lists = all
    .filter(({ lines }) => lines.length)
    .map((list) => ({ ...list, lines: list.lines.map((line) => shorten(line.replaceAll('\n', ' '), LONGEST_LINE)) }));
  const counts = countsWithin(
    lists.map(({ lines }) => lines),
    budget - lists.length * FRAME - hint.length,
  );
  const cut = lists.map(({ heading, lines, unloaded = 0 }, index) => {
    const shown = lines.slice(0, counts[index]);
    return { heading, shown, left: lines.length - shown.length + unloaded };
  });
  return [
    ...cut.flatMap(({ heading, shown, left }) => sections([bold(heading), ...shown, left ? `…and ${left} more.` : ''])),
    ...(cut.some(({ left }) => left) ? [footnote(hint)] : []),
  ];
}
