// Turns a stream of events into one line for each request. Only recent or open requests are kept in memory.
import { stringify } from 'csv-stringify/sync';
import type { AuditEvent } from '../../core/audit.ts';
import type { Filter } from './filter.ts';
import {
  addEvent,
  isFinished,
  isOutcome,
  type RequestHistory,
  type Summary,
  startHistory,
  summaryOf,
} from './request-history.ts';

/** A request's line is held back until this many later requests have begun, which keeps the lines in order. */
const ORDERING_WINDOW = 2000;

type TrackedRequest = { history: RequestHistory; isWanted: boolean };

/** `skipsEarlier`: `events` leaves out the start of the stream, so a request whose first event is missing began before the period. */
export async function* summarise(
  events: AsyncIterable<AuditEvent>,
  filter: Filter,
  skipsEarlier = false,
): AsyncIterable<Summary> {
  const recent = new Map<string, TrackedRequest>();
  const olderUnfinished = new Map<string, TrackedRequest>();
  const linesOf = ({ history, isWanted }: TrackedRequest) =>
    isWanted && filter.isInPeriod(history.time) ? [summaryOf(history)] : [];

  for await (const event of events) {
    const { request: id } = event;
    if (!id) continue;
    let tracked = recent.get(id) ?? olderUnfinished.get(id);
    // If a request's first events were trimmed from the stream, its outcome starts the summary. Other events of an
    // unknown request are skipped, because they may belong to a line that was already printed.
    if (!tracked && (event.restore || (event.event !== 'requested' && (skipsEarlier || !isOutcome(event))))) continue;
    if (!tracked) {
      tracked = { history: startHistory(event), isWanted: false };
      recent.set(id, tracked);
    }
    addEvent(tracked.history, event);
    if (filter.concerns(event)) tracked.isWanted = true;
    if (isFinished(tracked.history) && olderUnfinished.delete(id)) yield* linesOf(tracked);

    for (const [oldId, old] of recent) {
      if (recent.size <= ORDERING_WINDOW) break;
      recent.delete(oldId);
      if (isFinished(old.history)) yield* linesOf(old);
      else olderUnfinished.set(oldId, old);
    }
  }
  for (const tracked of [...olderUnfinished.values(), ...recent.values()]) yield* linesOf(tracked);
}

/** A spreadsheet would take 1/2/4 for a date. */
const labelSizes = (sizes: string) => sizes.replace(/(.+)\/(.+)\/(.+)/, 'min $1 desired $2 max $3');

function cellsOf(summary: Summary) {
  const values = { ...summary, before: summary.before.map(labelSizes), after: summary.after.map(labelSizes) };
  const textOf = (value: string | boolean | string[]) =>
    Array.isArray(value) ? (value.some(Boolean) ? value.join(' | ') : '') : String(value);
  // A spreadsheet may skip spaces before a formula, and a line break would end the request's one line.
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [
      name,
      textOf(value)
        .replace(/[\s\p{Cc}]+/gu, ' ')
        .trim(),
    ]),
  );
}

export async function* asCsv(summaries: AsyncIterable<Summary>): AsyncIterable<string> {
  let isFirst = true;
  for await (const summary of summaries) {
    const cells = cellsOf(summary);
    // Without the byte order mark, Excel misreads every name that is not ASCII.
    yield stringify([cells], {
      header: isFirst,
      bom: isFirst,
      escape_formulas: true,
      quoted_match: ';',
      record_delimiter: 'windows',
    });
    isFirst = false;
  }
}
