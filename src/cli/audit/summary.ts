// From a stream of events to one line a request, holding only the requests that are recent or still open.
import { stringify } from 'csv-stringify/sync';
import type { AuditEvent } from '../../core/audit.ts';
import type { Filter } from './filter.ts';
import { add, begin, isOutcome, isOver, type Story, type Summary, summaryOf } from './story.ts';

/** A request's line waits until so many later ones have begun, which keeps the lines in order. */
const WINDOW = 2000;

type Held = { story: Story; isWanted: boolean };

export async function* summarise(events: AsyncIterable<AuditEvent>, filter: Filter): AsyncIterable<Summary> {
  const recent = new Map<string, Held>();
  const lingering = new Map<string, Held>();
  const linesOf = ({ story, isWanted }: Held) => (isWanted && filter.isInPeriod(story.time) ? [summaryOf(story)] : []);

  for await (const event of events) {
    const { request: id } = event;
    if (!id) continue;
    let held = recent.get(id) ?? lingering.get(id);
    // A request whose beginning was trimmed away is met at its outcome. Nothing else may follow a finished line.
    if (!held && (event.restore || (event.event !== 'requested' && !isOutcome(event)))) continue;
    if (!held) {
      held = { story: begin(event), isWanted: false };
      recent.set(id, held);
    }
    add(held.story, event);
    held.isWanted ||= filter.concerns(event);
    if (isOver(held.story) && lingering.delete(id)) yield* linesOf(held);

    for (const [oldId, old] of recent) {
      if (recent.size <= WINDOW) break;
      recent.delete(oldId);
      if (isOver(old.story)) yield* linesOf(old);
      else lingering.set(oldId, old);
    }
  }
  for (const held of [...lingering.values(), ...recent.values()]) yield* linesOf(held);
}

/** A spreadsheet would take 1/2/4 for a date. */
const spelled = (sizes: string) => sizes.replace(/(.+)\/(.+)\/(.+)/, 'min $1 desired $2 max $3');

function cellsOf(summary: Summary) {
  const values = { ...summary, before: summary.before.map(spelled), after: summary.after.map(spelled) };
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
