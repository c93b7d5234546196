import type { KnownBlock } from '@slack/types';
import { isApplied } from '../../core/attempt/attempt.ts';
import type { GroupRef } from '../../core/node-group/group.ts';
import { listSome, type Phrase, say } from '../../core/phrase.ts';
import { type Change, endingOf, isOpen, isStarted, type Request } from '../../core/request/request.ts';
import { FIELDS } from '../../core/sizes.ts';
import { escaped, footnote, markup, type Style, section, sections } from '../text.ts';
import { choiceLines } from './drain.ts';
import { effectsOf } from './effects.ts';
import { columnsOf, drainProgress, outcomeOf } from './outcome.ts';
import { promisedRestore, restoreObstacle, restoreState, startTerms, timerTerms } from './timer.ts';

/** The account is worth reading only where it is not the bot's own. */
export const foreignAccount = ({ account }: GroupRef, place: string) => (place.startsWith('own/') ? '' : account);

export const groupFacts = (group: GroupRef, place: string) =>
  escaped(
    [group.kind, foreignAccount(group, place), group.region, listSome(group.instanceTypes, 3)]
      .filter(Boolean)
      .join(' · '),
  );

/** A code block, narrow enough for a phone. Slack may draw a table block below the buttons. */
function table(change: Change, request: Request): string {
  const { before, after, isReal } = columnsOf(change);
  const row = (name: string, left: string | number, arrow: string, right: string | number) =>
    `${name.padEnd(7)}${String(left).padStart(8)}  ${arrow}${String(right).padStart(7)}`;
  const isNow = request.state === 'pending' && !request.startsAt;
  const head = row('', isNow ? 'now' : 'before', ' ', isOpen(request) || isReal ? 'after' : 'asked');
  const rows = FIELDS.map((field) =>
    row(field, before[field], before[field] === after[field] ? ' ' : '→', after[field]),
  );
  // Slack drops the spaces that open a code block, so the heading row begins with a word.
  return ['```', `size${head.slice(4)}`, ...rows, '```'].join('\n');
}

export const keepsakeOf = ({ keepsake, attempt }: Change): Phrase =>
  keepsake && isApplied(attempt) ? say`📌 ${keepsake.text}` : [];

export function oneGroup(change: Change, request: Request, style: Style, now: number): KnownBlock[] {
  const blocks = [footnote(groupFacts(change.group, change.place)), section(table(change, request))];
  const paragraph = (lines: Phrase[]) => sections(lines.map((line) => markup(line, style).trim()));
  if (isOpen(request)) {
    const [lasts = [], caveat = []] = timerTerms(request, now);
    const timing = [startTerms(request, now), lasts, promisedRestore(change, request, now), caveat];
    const nodes = change.removal ? sections(choiceLines(change.removal.choice)) : [];
    return [...blocks, ...nodes, ...paragraph(effectsOf(change, request, now)), ...paragraph(timing)];
  }
  if (!isStarted(request) || endingOf(request)) return blocks;
  const { state, note } = outcomeOf(change);
  const progress = drainProgress(change, style);
  const outcome =
    change.attempt.state === 'draining' && progress.length ? '' : markup(say`${state} ${note}`, style).trim();
  const rest = [restoreState(change, now), restoreObstacle(change), keepsakeOf(change)].map((line) =>
    markup(line, style),
  );
  return [...blocks, ...sections([outcome, ...progress, ...rest])];
}
