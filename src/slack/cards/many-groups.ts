import type { KnownBlock } from '@slack/types';
import { formatCommand } from '../../core/command/command.ts';
import { clip, plain, say } from '../../core/phrase.ts';
import { type Change, holdsLock, isApplied, isApproved, type Request } from '../../core/request/request.ts';
import { amount, assignments, formatSizes } from '../../core/sizes.ts';
import { bold, escaped, footnote, markup, type Style, sections } from '../text.ts';
import { totalEffects } from './effects.ts';
import { columnsOf, outcomeOf } from './outcome.ts';
import { promisedRestore, restoreState, timerTerms } from './timer.ts';

const LONGEST_NAME = 80;
const LONGEST_NOTE = 120;

function row(change: Change, request: Request, style: Style): string {
  const { group, preview } = change;
  const { before, after } = columnsOf(change);
  const head = `${bold(clip(group.label, LONGEST_NAME))}  ${formatSizes(before)} → ${formatSizes(after)}`;
  if (request.state === 'pending') {
    const removal = preview.removed ? `🔻 removes ${amount(preview.removed, group.unit)}` : '';
    return [head, removal, markup(promisedRestore(change, request), style)].filter(Boolean).join(' · ');
  }
  if (!isApproved(request) || request.ending) return head;
  // The thread has each reason in full.
  const { state, note } = outcomeOf(change);
  const timer = restoreState(change);
  return [`${head}\n${state}`, escaped(clip(plain(note, style.command), LONGEST_NOTE)), markup(timer, style)]
    .filter(Boolean)
    .join(' ');
}

function summary(request: Request, style: Style): string[] {
  const { changes, cluster } = request;
  const failed = changes.filter(({ run }) => run.state === 'failed');
  if (!failed.length || changes.some(({ run }) => holdsLock(run))) return [];

  const worked = changes.filter(({ run }) => isApplied(run)).length;
  const commands = [...new Set(failed.map(({ asked }) => assignments(asked)))].map((sizes) => {
    const alike = failed.filter(({ asked }) => assignments(asked) === sizes);
    const target = { cluster, names: alike.map(({ group }) => group.label) };
    return markup(
      say`${{ command: formatCommand('scale', target, alike[0]?.asked, { forMs: request.forMs }) }}`,
      style,
    );
  });
  return [
    `${failed.length} failed${worked ? `, and ${worked} worked. Nothing is rolled back` : ''}. To try again:`,
    ...commands,
  ];
}

export function manyGroups(request: Request, style: Style): KnownBlock[] {
  const { changes, unchanged, state } = request;
  const places = new Set(changes.flatMap(({ group }) => [group.account, group.region]));
  const kinds = new Set(changes.map(({ group }) => group.kind));
  const rows = [
    ...changes.map((change) => row(change, request, style)),
    ...unchanged.map(({ label, sizes }) => `${bold(clip(label, LONGEST_NAME))}  ${formatSizes(sizes)} unchanged`),
  ];
  const after =
    state === 'pending'
      ? [...totalEffects(request), ...timerTerms(request)].map((line) => markup(line, style))
      : summary(request, style);
  return [
    footnote(escaped([[...kinds].join(' and '), ...places, 'min/desired/max'].join(' · '))),
    ...sections(rows),
    ...sections(after),
  ];
}
