import type { KnownBlock } from '@slack/types';
import { clip, listSome, type Phrase } from '../../core/phrase.ts';
import { type Change, outcomeOf, wasStopped } from '../../core/request/change.ts';
import { changesIn, endingOf, isOpen, isStarted, type Request } from '../../core/request/request.ts';
import { isTimed } from '../../core/request/timing.ts';
import { nodeChoiceOf } from '../../core/scale-down/choose.ts';
import { formatSizes } from '../../core/sizes.ts';
import { atMost, bold, escaped, footnote, markup, nameShortener, type Style, sections } from '../text.ts';
import { compactChoiceLines, REPLACEMENT_TERMS, WORKLOAD_LIST } from './drain-preview.ts';
import { commitLine, foreignAccount } from './one-group.ts';
import { columnsOf, describeProgress, drainProgress, isDraining } from './outcome.ts';
import { retryLines } from './retry.ts';
import { endLines, promisedRestore, restoreState, startLine } from './timer.ts';
import { removedBy } from './totals.ts';
import { byWording, wordingOf } from './wording.ts';

const LONGEST_NOTE = 120;
/** The most characters that the text below the rows may take. */
const AFTER_THE_ROWS = 2600;

type Detail = 'notes' | 'timers' | 'bare';
/** Each layout sets a row's detail and longest name. The card uses the first that fits, to avoid dropping groups. */
const LAYOUTS: [Detail, number?][] = [['notes'], ['timers'], ['bare'], ['bare', 24]];
type View = { style: Style; now: number; nameOf(label: string): string; detail: Detail };

/** The thread has each reason in full. A command or a link is never cut, so a note stops before the first. */
function shortNote(note: Phrase, style: Style): string {
  const end = note.findIndex((part) => typeof part !== 'string' && !('person' in part));
  const parts = end < 0 ? note : note.slice(0, end);
  return markup(
    parts.map((part) => (typeof part === 'string' ? clip(part, LONGEST_NOTE) : part)),
    style,
  );
}

/** How many characters a row's list of nodes, or of workloads, may take. */
const NAME_LISTS: Partial<Record<Detail, number>> = { notes: WORKLOAD_LIST, timers: 600 };

function row(change: Change, request: Request, { style, now, nameOf, detail }: View): string {
  const { before, after } = columnsOf(change);
  const head = `${bold(nameOf(change.resource.label))}  ${formatSizes(before, change.resource)} → ${formatSizes(after, change.resource)}`;
  if (isOpen(request)) {
    const removed = removedBy({ changes: [change] });
    const isLasting = change.supersededRestores.length > 0 && !isTimed(request);
    const choice = nodeChoiceOf(change);
    const timer =
      detail === 'bare' ? isLasting && 'cancels a restore' : markup(promisedRestore(change, request, now), style);
    const nodes = choice ? compactChoiceLines(choice, NAME_LISTS[detail]) : [];
    return [
      [head, !nodes.length && removed && `🔻 removes ${removed}`, timer].filter(Boolean).join(' · '),
      ...nodes,
    ].join('\n');
  }
  if (!isStarted(request) || endingOf(request)) return head;
  const { state, note } = describeProgress(change);
  const timer = detail === 'bare' ? '' : markup(restoreState(change, now), style);
  const hasNotes = detail === 'notes' || wasStopped(outcomeOf(change));
  const progress = hasNotes || isDraining(change) ? drainProgress(change, style) : [];
  const outcome = isDraining(change) && progress.length ? [] : [escaped(state), hasNotes && shortNote(note, style)];
  return [head, [...outcome, timer].filter(Boolean).join(' '), ...progress].filter(Boolean).join('\n');
}

function rowsOf(request: Request, view: View): string[] {
  const { approvalRules, unchanged } = request;
  const names = [
    ...new Set([...approvalRules.map(({ cluster }) => cluster), ...unchanged.map(({ cluster }) => cluster)]),
  ];
  return names.flatMap((name) => {
    const changes = approvalRules
      .filter(({ cluster }) => cluster === name)
      .flatMap(({ clusterId }) => changesIn(request, clusterId));
    const where = changes
      .slice(0, 1)
      .flatMap(({ resource: group, clusterId }) => [group.region, foreignAccount(group, clusterId)]);
    return [
      names.length > 1 ? escaped([`▸ ${name}`, ...where].filter(Boolean).join(' · ')) : '',
      ...changes.map((change) => row(change, request, view)),
      ...unchanged
        .filter(({ cluster }) => cluster === name)
        .map((one) => `${bold(view.nameOf(one.label))}  ${formatSizes(one.sizes, one)} unchanged`),
    ];
  });
}

export function manyGroups(request: Request, style: Style, now: number, budget: number): KnownBlock[] {
  const { changes, unchanged, unmatched = [], approvalRules } = request;
  const accountAndRegion =
    approvalRules.length > 1
      ? []
      : changes
          .slice(0, 1)
          .flatMap(({ resource: group, clusterId }) => [foreignAccount(group, clusterId), group.region]);
  const facts = [
    [...new Set(changes.map(({ resource }) => wordingOf(resource).kindName(resource)))].join(' and '),
    ...accountAndRegion,
    ...byWording(request).map(({ wording }) => wording.legend),
  ];
  const lines = isOpen(request)
    ? [
        unmatched.length ? [`Nothing matches in ${listSome(unmatched, 10)}.`] : [],
        ...(request.verb === 'replace'
          ? [[REPLACEMENT_TERMS]]
          : byWording(request).flatMap(({ wording, part }) => wording.totalEffects(part))),
        startLine(request, now),
        ...endLines(request, now),
      ]
    : [...retryLines(request, now), ...changes.map(commitLine)];
  const after = atMost(
    lines.map((line) => markup(line, style)).filter(Boolean),
    Math.min(AFTER_THE_ROWS, budget / 3),
    (left) => `…and ${left} more.`,
  );

  const labels = [
    ...new Set([...changes.map(({ resource }) => resource.label), ...unchanged.map(({ label }) => label)]),
  ];
  const room = budget - after.join('\n').length - 200;
  let rows: string[] = [];
  for (const [detail, longest] of LAYOUTS) {
    rows = rowsOf(request, { style, now, nameOf: nameShortener(labels, longest), detail });
    if (rows.join('\n').length <= room) break;
  }
  return [
    footnote(escaped(facts.filter(Boolean).join(' · '))),
    ...sections(
      atMost(rows.filter(Boolean), room, (left) => `…and ${left} more lines.`).flatMap((row) => row.split('\n')),
    ),
    ...sections(after),
  ];
}
