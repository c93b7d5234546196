import { pipeline } from 'node:stream/promises';
import { parseArgs } from 'node:util';
import { REDIS_VARIABLES, readEnvironment } from '../config/environment.ts';
import { SetupError } from '../config/setup-error.ts';
import type { AuditEvent } from '../core/audit.ts';
import { DAY, parseDuration } from '../core/duration.ts';
import { answersTo } from '../core/names.ts';
import { openRedis } from '../store/redis-connection.ts';
import { redisStore } from '../store/redis-store.ts';
import { StoreUnavailable } from '../workflow/ports.ts';

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|UTC|[+-]\d\d:?\d\d)?)?$/i;

/** A time with no zone is UTC. A date alone means its start, or for --until its end. */
function readTime(flag: 'since' | 'until', typed: string): number {
  const age = parseDuration(typed, Number.POSITIVE_INFINITY);
  if ('ms' in age) return Date.now() - age.ms;

  const [, date = '', clock, zone = 'Z'] = ISO_TIME.exec(typed.trim()) ?? [];
  const time = Date.parse(`${date}T${clock ?? '00:00'}${zone.toUpperCase().replace('UTC', 'Z')}`);
  // Date.parse would take 30 February for a day in March.
  if (!date || Number.isNaN(time) || !new Date(date).toISOString().startsWith(date)) {
    throw new SetupError(
      `--${flag} ${typed} is not a time. Write 2026-12-01, 2026-12-01T09:30Z, or an age such as 24h.`,
      { isUsage: true },
    );
  }
  return flag === 'until' && !clock ? time + DAY - 1 : time;
}

function filterOf(args: string[]): (event: AuditEvent) => boolean {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({ args, options: { since: text, until: text, cluster: text, group: text, user: text } });
  const since = values.since ? readTime('since', values.since) : Number.NEGATIVE_INFINITY;
  const until = values.until ? readTime('until', values.until) : Number.POSITIVE_INFINITY;
  if (since > until) throw new SetupError('--since is later than --until.', { isUsage: true });
  const { cluster, group } = values;
  const user = values.user?.replace(/[<@>]/g, '').toUpperCase();

  const isOfGroup = ({ group: name = '', groupShortNames = [], groupArn, cluster: alias }: AuditEvent, typed: string) =>
    typed === groupArn ||
    answersTo(
      { name, shortNames: groupShortNames },
      typed.startsWith(`${alias}/`) ? typed.slice(alias.length + 1) : typed,
    );

  return (event) =>
    Date.parse(event.time) >= since &&
    Date.parse(event.time) <= until &&
    (!cluster || event.cluster.toLowerCase() === cluster.toLowerCase()) &&
    (!group || isOfGroup(event, group)) &&
    (!user || [event.user, event.requester, ...(event.approvers ?? [])].includes(user));
}

export async function run(args: string[]): Promise<number> {
  const isWanted = filterOf(args);
  const { REDIS_URL, REDIS_PREFIX } = readEnvironment(REDIS_VARIABLES);
  let damaged = 0;
  let matched = 0;
  async function* lines(events: AsyncIterable<string>) {
    for await (const line of events) {
      let wanted = false;
      try {
        wanted = isWanted(JSON.parse(line));
      } catch {
        damaged++;
      }
      if (!wanted) continue;
      matched++;
      yield `${line}\n`;
    }
  }

  try {
    await pipeline(redisStore(await openRedis(REDIS_URL), REDIS_PREFIX).events(), lines, process.stdout, {
      end: false,
    });
  } catch (error) {
    if (error instanceof StoreUnavailable)
      throw new SetupError(`${error.message}. The export is incomplete: check REDIS_URL.`);
    // The reader, such as `head`, has had enough.
    if (!(error instanceof Error && 'code' in error && error.code === 'EPIPE')) throw error;
  }
  if (damaged) throw new SetupError(`${damaged} damaged entries of the audit stream were left out.`);
  if (!matched)
    console.error('No event matches. Check REDIS_PREFIX and any filters: --user takes a Slack ID, not a name.');
  return 0;
}
