import { pipeline } from 'node:stream/promises';
import { parseArgs } from 'node:util';
import { REDIS_VARIABLES, readEnvironment } from '../config/environment.ts';
import { SetupError } from '../config/setup-error.ts';
import { parseAuditLine } from '../core/audit.ts';
import { MINUTE } from '../core/duration.ts';
import { openRedis } from '../store/redis-connection.ts';
import { redisStore } from '../store/redis-store.ts';
import { type Store, StoreUnavailable } from '../workflow/ports.ts';
import { filterOf } from './audit/filter.ts';
import { asCsv, summarise } from './audit/summary.ts';

/** An entry's id has Redis's time, and its event the bot's. Reading begins this much before --since, in case they differ. */
const CLOCK_MARGIN = 5 * MINUTE;

const text = { type: 'string', multiple: true } as const;
const flag = { type: 'boolean' } as const;
const options = { since: text, until: text, cluster: text, group: text, user: text, summary: flag, csv: flag };

async function hasEventBefore(store: Store, time: number): Promise<boolean> {
  for await (const line of store.events()) {
    const event = parseAuditLine(line);
    if (event) return Date.parse(event.time) < time;
  }
  return false;
}

export async function run(args: string[]): Promise<number> {
  const { values } = parseArgs({ args, options });
  if (values.csv && !values.summary) throw new SetupError('--csv needs --summary.', { isUsage: true });
  const filter = filterOf(values);
  const { REDIS_URL, REDIS_PREFIX } = readEnvironment(REDIS_VARIABLES);
  let damaged = 0;
  let matched = 0;

  const from = filter.since - CLOCK_MARGIN;

  async function* events(store: Store) {
    for await (const line of store.events(from)) {
      const event = parseAuditLine(line);
      if (!event) damaged++;
      else if (values.summary || (filter.isInPeriod(event.time) && filter.concerns(event))) yield event;
    }
  }
  async function* jsonLines(records: AsyncIterable<object>) {
    for await (const record of records) yield `${JSON.stringify(record)}\n`;
  }
  async function* lines() {
    const store = redisStore(await openRedis(REDIS_URL), REDIS_PREFIX);
    const summaries = values.summary && summarise(events(store), filter, await hasEventBefore(store, from));
    for await (const line of summaries && values.csv ? asCsv(summaries) : jsonLines(summaries || events(store))) {
      matched++;
      yield line;
    }
  }

  try {
    await pipeline(lines, process.stdout, { end: false });
  } catch (error) {
    if (error instanceof StoreUnavailable)
      throw new SetupError(`${error.message}. The export is incomplete: check REDIS_URL.`);
    // EPIPE only means that the reading program, such as `head`, has closed the pipe.
    if (!(error instanceof Error && 'code' in error && error.code === 'EPIPE')) throw error;
  }
  if (matched)
    for (const term of filter.unmatched()) console.error(`${term} matches nothing in this period. Check its spelling.`);
  if (damaged) throw new SetupError(`${damaged} damaged entries of the audit stream were left out.`);
  if (!matched)
    console.error('No event matches. Check REDIS_PREFIX and any filters: --user takes a Slack ID, not a name.');
  return 0;
}
