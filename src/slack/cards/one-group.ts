import type { KnownBlock } from '@slack/types';
import { type Phrase, say } from '../../core/phrase.ts';
import { changedFields, fieldMovesOf, shownFields } from '../../core/plan.ts';
import { type Change, outcomeOf } from '../../core/request/change.ts';
import { endingOf, isOpen, isStarted, type Request } from '../../core/request/request.ts';
import { hasStartTime, isTimed } from '../../core/request/timing.ts';
import { isApplied } from '../../core/resource/outcome.ts';
import type { ResourceRef } from '../../core/resource/resource.ts';
import { isReplacement, nodeChoiceOf } from '../../core/scale-down/choose.ts';
import { assignments, formatValue } from '../../core/sizes.ts';
import { escaped, footnote, markup, type Style, section, sections } from '../text.ts';
import { choiceLines, REPLACEMENT_TERMS } from './drain-preview.ts';
import { columnsOf, describeProgress, drainProgress, isDraining } from './outcome.ts';
import { endLines, promisedRestore, restoreObstacle, restoreState, startLine } from './timer.ts';
import { wordingOf } from './wording.ts';

/** The account is worth reading only where it is not the bot's own. */
export const foreignAccount = ({ account }: ResourceRef, clusterId: string) =>
  clusterId.startsWith('own/') ? '' : account;

export function resourceFacts(ref: ResourceRef, clusterId: string): string {
  const wording = wordingOf(ref);
  const facts = [wording.kindName(ref), foreignAccount(ref, clusterId), ref.region, ...wording.facts(ref)];
  return escaped(facts.filter(Boolean).join(' · '));
}

/** A code block, narrow enough for a phone. Slack may draw a table block below the buttons. */
function table(change: Change, request: Request): string {
  const { before, after, isReal } = columnsOf(change);
  const { resource } = change;
  const isNow = request.state === 'pending' && !hasStartTime(request);
  // Slack drops the spaces that open a code block, so the heading row begins with a word.
  const head = [
    wordingOf(resource).heading,
    isNow ? 'now' : 'before',
    ' ',
    isOpen(request) || isReal ? 'after' : 'asked',
  ];
  const moves = fieldMovesOf({ before, after })
    .filter(({ field }) => shownFields({ before, after }).includes(field))
    .map(({ field, from, to }) => [
      field,
      formatValue(field, from, resource),
      from === to ? ' ' : '→',
      formatValue(field, to, resource),
    ]);
  const rows = [head, ...moves];
  const width = Math.max(7, ...rows.flatMap(([, ...cells]) => cells.map(({ length }) => length + 1)));
  const line = ([name = '', left = '', arrow = '', right = '']: string[]) =>
    `${name.padEnd(8)}${left.padStart(width)}  ${arrow}${right.padStart(width)}`;
  return ['```', ...rows.map(line), '```'].join('\n');
}

function effectsOf(change: Change, request: Request, now: number): Phrase[] {
  if (changedFields(change.preview).length) return wordingOf(change.resource).effects(change, request, now);
  if (!hasStartTime(request)) return [say`The sizes stay as they are. Only the timer changes.`];
  const then = isTimed(request)
    ? 'If that timer ends first, this change keeps the size until its own end'
    : 'This change keeps the size after that timer ends';
  return [
    say`Nothing is written at the start, because another timer already gives it ${assignments(change.asked, change.resource)} or goes further. ${then}.`,
  ];
}

export const commitLine = (change: Change): Phrase =>
  change.linesToCommit && isApplied(outcomeOf(change)) ? say`📌 ${change.linesToCommit.text}` : [];

export function oneGroup(change: Change, request: Request, style: Style, now: number): KnownBlock[] {
  const blocks = [
    footnote(resourceFacts(change.resource, change.clusterId)),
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
