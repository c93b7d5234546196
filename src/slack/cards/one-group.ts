import type { KnownBlock } from '@slack/types';
import type { GroupRef } from '../../core/group.ts';
import { say, someOf } from '../../core/phrase.ts';
import { type Change, isApproved, type Request } from '../../core/request/request.ts';
import { FIELDS } from '../../core/sizes.ts';
import { escaped, footnote, markup, type Style, section, sections } from '../text.ts';
import { effectsOf } from './effects.ts';
import { columnsOf, outcomeOf } from './outcome.ts';
import { promisedRestore, restoreObstacle, restoreState, timerTerms } from './timer.ts';

export function groupFacts({ kind, account, region, instanceTypes, name, label }: GroupRef): string {
  return escaped(
    [kind, account, region, someOf(instanceTypes, 3), name === label ? '' : name].filter(Boolean).join(' · '),
  );
}

/** A code block, narrow enough for a phone. Slack may draw a table block below the buttons. */
function table(change: Change, isPending: boolean): string {
  const { before, after, isReal } = columnsOf(change);
  const row = (name: string, left: string | number, arrow: string, right: string | number) =>
    `${name.padEnd(7)}${String(left).padStart(8)}  ${arrow}${String(right).padStart(7)}`;
  const head = row('', isPending ? 'now' : 'before', ' ', isPending || isReal ? 'after' : 'asked');
  const rows = FIELDS.map((field) =>
    row(field, before[field], before[field] === after[field] ? ' ' : '→', after[field]),
  );
  // Slack drops the spaces that open a code block, so the heading row begins with a word.
  return ['```', `size${head.slice(4)}`, ...rows, '```'].join('\n');
}

export function oneGroup(change: Change, request: Request, style: Style): KnownBlock[] {
  const isPending = request.state === 'pending';
  const blocks = [footnote(groupFacts(change.group)), section(table(change, isPending))];
  if (isPending) {
    const [lasts = [], caveat = []] = timerTerms(request);
    const paragraphs = [effectsOf(change, request), [lasts, promisedRestore(change, request), caveat]];
    return [...blocks, ...paragraphs.flatMap((lines) => sections(lines.map((line) => markup(line, style))))];
  }
  if (!isApproved(request) || request.ending) return blocks;
  const { state, note } = outcomeOf(change);
  return [
    ...blocks,
    ...sections(
      [say`${state} ${note}`, restoreState(change), restoreObstacle(change)].map((line) => markup(line, style).trim()),
    ),
  ];
}
