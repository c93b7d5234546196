import { SetupError } from '../../config/setup-error.ts';
import type { AuditEvent } from '../../core/audit.ts';
import { DAY, parseDuration } from '../../core/duration.ts';
import { nameFilter } from './name-filter.ts';

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|UTC|[+-]\d\d:?\d\d)?)?$/i;

/** A time with no zone is UTC. A date alone means its start, or for --until its end. */
function readTime(flag: 'since' | 'until', [typed = '', ...others]: string[]): number {
  if (others.length) throw new SetupError(`--${flag} is given twice. Keep the one you mean.`, { isUsage: true });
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

export type Filter = ReturnType<typeof filterOf>;

export function filterOf(values: Partial<Record<'since' | 'until' | 'cluster' | 'group' | 'user', string[]>>) {
  const since = values.since ? readTime('since', values.since) : Number.NEGATIVE_INFINITY;
  const until = values.until ? readTime('until', values.until) : Number.POSITIVE_INFINITY;
  if (since > until) throw new SetupError('--since is later than --until.', { isUsage: true });
  const byName = (['cluster', 'group', 'user'] as const).map((flag) => nameFilter(flag, values[flag]));

  return {
    since,
    isInPeriod: (time: string) => Date.parse(time) >= since && Date.parse(time) <= until,
    // Every filter sees every event, so that each knows which of its own terms have matched.
    concerns: (event: AuditEvent) => !byName.map(({ keeps }) => keeps(event)).includes(false),
    unmatched: () => byName.flatMap(({ unmatched }) => unmatched()),
  };
}
