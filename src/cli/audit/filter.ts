import { SetupError } from '../../config/setup-error.ts';
import type { AuditEvent } from '../../core/audit.ts';
import { DAY, parseDuration } from '../../core/duration.ts';
import { answersTo } from '../../core/names.ts';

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

export type Filter = ReturnType<typeof filterOf>;

export function filterOf(values: Partial<Record<'since' | 'until' | 'cluster' | 'group' | 'user', string>>) {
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

  return {
    since,
    isInPeriod: (time: string) => Date.parse(time) >= since && Date.parse(time) <= until,
    concerns: (event: AuditEvent) =>
      (!cluster || event.cluster.toLowerCase() === cluster.toLowerCase()) &&
      (!group || isOfGroup(event, group)) &&
      (!user || [event.user, event.requester, ...(event.approvers ?? [])].includes(user)),
  };
}
