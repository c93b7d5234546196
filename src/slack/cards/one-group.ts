import type { KnownBlock } from '@slack/types';
import type { GroupRef } from '../../core/node-group/group.ts';
import { listSome, type Phrase, say } from '../../core/phrase.ts';
import { fieldMovesOf } from '../../core/plan.ts';
import { type Change, outcomeOf } from '../../core/request/change.ts';
import { endingOf, isOpen, isStarted, type Request } from '../../core/request/request.ts';
import { hasStartTime } from '../../core/request/timing.ts';
import { isApplied } from '../../core/resource/outcome.ts';
import { isReplacement, nodeChoiceOf } from '../../core/scale-down/choose.ts';
import { escaped, footnote, markup, type Style, section, sections } from '../text.ts';
import { choiceLines, REPLACEMENT_TERMS } from './drain-preview.ts';
import { effectsOf } from './effects.ts';
import { columnsOf, describeProgress, drainProgress, isDraining } from './outcome.ts';
import { endLines, promisedRestore, restoreObstacle, restoreState, startLine } from './timer.ts';

/** The account is worth reading only where it is not the bot's own. */
export const foreignAccount = ({ account }: GroupRef, clusterId: string) =>
  clusterId.startsWith('own/') ? '' : account;

export const groupFacts = (group: GroupRef, clusterId: string) =>
  escaped(
    [group.kind, foreignAccount(group, clusterId), group.region, listSome(group.instanceTypes, 3)]
      .filter(Boolean)
      .join(' · '),
  );

/** A code block, narrow enough for a phone. Slack may draw a table block below the buttons. */
function table(change: Change, request: Request): string {
  const { before, after, isReal } = columnsOf(change);
  const row = (name: string, left: string | number, arrow: string, right: string | number) =>
    `${name.padEnd(7)}${String(left).padStart(8)}  ${arrow}${String(right).padStart(7)}`;
  const isNow = request.state === 'pending' && !hasStartTime(request);
  const head = row('', isNow ? 'now' : 'before', ' ', isOpen(request) || isReal ? 'after' : 'asked');
  const rows = fieldMovesOf({ before, after }).map(({ field, from, to }) =>
    row(field, from, from === to ? ' ' : '→', to),
  );
  // Slack drops the spaces that open a code block, so the heading row begins with a word.
  return ['```', `size${head.slice(4)}`, ...rows, '```'].join('\n');
}

export const commitLine = (change: Change): Phrase =>
  change.linesToCommit && isApplied(outcomeOf(change)) ? say`📌 ${change.linesToCommit.text}` : [];

export function oneGroup(change: Change, request: Request, style: Style, now: number): KnownBlock[] {
  const blocks = [
    footnote(groupFacts(change.resource, change.clusterId)),
    ...(isReplacement(change) ? [] : [section(table(change, request))]),
  ];
  const paragraph = (lines: Phrase[]) => sections(lines.map((line) => markup(line, style).trim()));
  if (isOpen(request)) {
    const [lasts = [], caveat = []] = endLines(request, now);
    const timing = [startLine(request, now), lasts, promisedRestore(change, request, now), caveat];
    const choice = nodeChoiceOf(change);
    const nodes = choice ? sections(choiceLines(choice)) : [];
    if (isReplacement(change)) return [...blocks, ...nodes, section(REPLACEMENT_TERMS)];
    return [...blocks, ...nodes, ...paragraph(effectsOf(change, request, now)), ...paragraph(timing)];
  }
  if (!isStarted(request) || endingOf(request)) return blocks;
  const { state, note } = describeProgress(change);
  const progress = drainProgress(change, style);
  const outcome = isDraining(change) && progress.length ? '' : markup(say`${state} ${note}`, style).trim();
  const rest = [restoreState(change, now), restoreObstacle(change), commitLine(change)].map((line) =>
    markup(line, style),
  );
  return [...blocks, ...sections([outcome, ...progress, ...rest])];
}
