// The sections of a handover, most urgent first. To add one, load its data in workflow/handover/ and list it here.

import { stuckNodes } from '../../core/drain/uncordon.ts';
import { scopesOf } from '../../core/freeze/freeze.ts';
import { describeRaiseCosts } from '../../core/handover/raise-cost.ts';
import { groupBy } from '../../core/lists.ts';
import { title } from '../../core/names.ts';
import { troublesOf } from '../../core/node-group/trouble.ts';
import { usageAgainstLimits } from '../../core/node-pool/pool.ts';
import { clip, listSome, type Phrase, say } from '../../core/phrase.ts';
import { type Change, hasExclusiveStep, isUnderWay, outcomeOf, wasStopped } from '../../core/request/change.ts';
import { isStarted } from '../../core/request/request.ts';
import { describeAllClosed } from '../../core/restore/restore.ts';
import { drainStepsOf } from '../../core/scale-down/choose.ts';
import { formatValue, isBound, plural } from '../../core/sizes.ts';
import { poolTroubleOf } from '../../core/workloads/pool-conditions.ts';
import type { Handover, Records } from '../../workflow/handover/handover.ts';
import type { LastingRaise } from '../../workflow/handover/raises.ts';
import type { Entry } from '../../workflow/status/pending.ts';
import { sortPoolRows } from '../../workflow/status/pools.ts';
import { sortRows } from '../../workflow/status/rows.ts';
import { describeProgress, isDraining } from '../cards/outcome.ts';
import { bold, markup, nameShortener } from '../text.ts';
import { counts, flags, nodeLines } from './group-lines.ts';
import type { List } from './lists.ts';
import {
  approvedStarts,
  askedIn,
  freezes,
  namesOf,
  openCards,
  requestLine,
  runningTimers,
  shared,
  type View,
} from './pending.ts';
import { podsOutsideGroups } from './pods.ts';
import { poolFlags } from './pool-lines.ts';
import { sleepList } from './sleep.ts';

/** More lines than a message holds. */
const MOST_TROUBLES = 200;

function groupsInTrouble({ fleet: { clusters } }: Handover): List {
  const all = sortRows(clusters.flatMap(({ rows }) => rows.filter((row) => troublesOf(row).length)));
  const rows = all.slice(0, MOST_TROUBLES);
  const unplaced = clusters.flatMap((one) =>
    podsOutsideGroups(one) ? `${bold(one.cluster.alias)}  🔴 ${podsOutsideGroups(one)}` : [],
  );
  const nameOf = nameShortener(rows.map(({ cluster, locator }) => `${cluster.alias}/${locator.label}`));
  const lines = rows.map((row) => {
    const { cluster, locator, reading } = row;
    const sizes = reading.kind === 'found' ? ` · ${counts(reading.group, row)}` : '';
    return `${bold(nameOf(`${cluster.alias}/${locator.label}`))}${flags(row)}${sizes}${nodeLines(row, 3).replaceAll('\n', ' · ')}`;
  });
  const pools = sortPoolRows(clusters.flatMap(({ pools = [] }) => pools.filter(poolTroubleOf))).map(
    (row) => `${bold(title(row.pool.ref))}${poolFlags(row)} · ${usageAgainstLimits(row.pool).join(' · ')}`,
  );
  return { heading: 'In trouble', lines: [...unplaced, ...pools, ...lines], unloaded: all.length - rows.length };
}

function progressOf(change: Change): { text: string; note?: Phrase } {
  const drains = drainStepsOf(change).flatMap(({ drain }) => drain ?? []);
  if (!isUnderWay(change))
    return { text: `⚠️ I am still trying to uncordon ${plural(drains.flatMap(stuckNodes).length, 'node')}.` };
  const { state, note } = describeProgress(change);
  if (!isDraining(change)) return { text: state, note };
  const waiting = drains.flatMap((drain) => ('waiting' in drain && drain.waiting ? drain.waiting.text : []));
  const removed = drains.flatMap((drain) => drain.removed).length;
  return { text: `${state} ${plural(removed, 'node')} removed so far.`, note: waiting };
}

const underWay = (records: Records, { style }: View): List => ({
  heading: 'Drains and other changes under way',
  lines: records.underWay.flatMap((entry) => {
    const { request, changes } = entry;
    const change = changes.find(isDraining) ?? changes.find(hasExclusiveStep) ?? changes[0];
    if (!change) return [];
    const { text, note } = progressOf(change);
    return requestLine(request, say`${namesOf(changes)}: ${askedIn(entry)}. ${text}`, style, note);
  }),
});

function ownerNote({ raises }: LastingRaise): string {
  const bounds = raises.filter(({ field }) => isBound(field));
  const owners = [...new Set(bounds.flatMap(({ owner }) => (owner ? `${clip(owner.name, 40)} ${owner.when}` : [])))];
  if (!owners.length) return '';
  const part = bounds.every(({ owner }) => owner) ? 'It' : 'Some of it';
  return `${part} will be undone by ${listSome(owners, 2)}, unless it is committed there.`;
}

function raiseLine(lasting: LastingRaise, { style }: View): string {
  const { request, changes, raises } = lasting;
  const moves = shared(changes, (change) =>
    raises.flatMap(({ field, from, to, ...raise }) =>
      raise.change === change
        ? `${field} ${formatValue(field, from, change.resource)} → ${formatValue(field, to, change.resource)}`
        : [],
    ),
  );
  const fields = [...new Set(raises.map(({ field }) => field))];
  const what = moves?.join(', ') ?? `${fields.join(' and ')} raised`;
  const notes = [
    raises.some(({ isUnchecked }) => isUnchecked) && 'I could not check whether it still stands.',
    describeRaiseCosts(changes.map((change) => raises.find((raise) => raise.change === change)?.cost)),
    ownerNote(lasting),
  ].flatMap((note) => (note ? ` ${note}` : []));
  const text = say`📈 ${namesOf(changes)}: ${what}, since ${{ time: raises[0]?.at ?? 0 }}.${notes.join('')}`;
  return requestLine(request, text, style);
}

const lastingRaises = ({ raises }: Records, view: View): List => ({
  heading: 'Lasting raises of the last 7 days',
  lines: raises.map((raise) => raiseLine(raise, view)),
});

const OUTCOME_WORDS = {
  applied: 'applied',
  partial: 'partly done',
  failed: 'failed',
  unknown: 'outcome unknown',
  skipped: 'not sent',
};

function endingOf({ request, changes }: Entry): string {
  if (!isStarted(request)) return `${request.state}.`;
  const words = changes.flatMap((change) => {
    const outcome = outcomeOf(change);
    if (!outcome) return [];
    return change.changedSince
      ? 'changed outside the bot'
      : wasStopped(outcome)
        ? 'stopped'
        : OUTCOME_WORDS[outcome.kind];
  });
  const timer =
    shared(changes, ({ restore, resource }) => describeAllClosed(restore?.closed ?? [], resource)) ??
    'Its timer has ended.';
  return `${[...new Set(words)].join(' or ')}. ${timer}`.trim();
}

function ended({ ended }: Records, { style }: View): List {
  const requests = (ended?.requests ?? []).map((entry) => {
    const text = say`${{ time: entry.at }} · ${namesOf(entry.changes)}: ${askedIn(entry)}, ${endingOf(entry)}`;
    return { at: entry.at, line: requestLine(entry.request, text, style) };
  });
  const lifted = [...groupBy(ended?.freezes ?? [], ({ endedAt }) => endedAt)].map(([at, together]) => ({
    at,
    line: markup(say`${{ time: at }} · The freeze of ${scopesOf(together)} ended.`, style),
  }));
  const lines = [...requests, ...lifted].sort((a, b) => b.at - a.at).map(({ line }) => line);
  return { heading: 'Ended', lines, unloaded: ended?.earlier };
}

type Section = (handover: Handover, view: View) => List | undefined;

/** Such a section is left out while Redis is unreachable. */
const fromRecords =
  (section: (records: Records, view: View) => List): Section =>
  ({ records }, view) =>
    records && section(records, view);

export const SECTIONS: Section[] = [
  groupsInTrouble,
  fromRecords(openCards),
  fromRecords(underWay),
  fromRecords(freezes),
  fromRecords(runningTimers),
  fromRecords(approvedStarts),
  fromRecords(lastingRaises),
  fromRecords(sleepList),
  fromRecords(ended),
];
