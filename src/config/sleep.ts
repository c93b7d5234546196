// A cluster's `sleep` block.
import { z } from 'zod';
import type { SleepSchedule } from '../core/cluster/cluster.ts';
import { namedZone } from '../core/command/moment.ts';
import { MINUTE } from '../core/duration.ts';
import { parseWindow } from '../core/sleep/windows.ts';
import { channel, duration, glob, list, mapping, text } from './values.ts';

const AWAKE_ERROR = 'must be a window, such as mon-fri 07:00-20:00, or a list of them';
const ZONE_ERROR = 'must be a time zone by its place, such as Europe/Berlin, or UTC';

const awake = z
  .union([z.string(), z.array(z.string()).min(1, { error: AWAKE_ERROR })], { error: AWAKE_ERROR })
  .transform((typed, context) =>
    [typed].flat().flatMap((one, index) => {
      const window = parseWindow(one);
      if (!('problem' in window)) return window;
      context.addIssue({ code: 'custom', message: window.problem, path: Array.isArray(typed) ? [index] : [] });
      return [];
    }),
  );

/** An offset such as +01:00 would ignore summer time. */
const zone = z.string({ error: ZONE_ERROR }).refine((name) => /^[a-z]/i.test(name) && namedZone(name), ZONE_ERROR);

export const sleepBlock = mapping(
  {
    awake: awake.describe('When the cluster has its nodes: a window such as mon-fri 07:00-20:00, or a list of them.'),
    zone: zone.describe('The time zone of the windows and holidays, such as Europe/Berlin.'),
    channel: channel.describe('The ID of the channel that gets the notice before each sleep.'),
    ignore: list(glob, 'system', 0).optional().describe('Groups that stay awake.'),
    holidays: list(text(z.regexes.date, 'must be a date, such as 2027-01-01'), '2027-01-01', 0)
      .optional()
      .describe('Dates on which no window begins.'),
    notice: duration.optional().describe('How long before a sleep the channel is told. Default: 15m.'),
  },
  'awake: mon-fri 07:00-20:00, zone: Europe/Berlin, channel: C0DDDDDDD',
);

export const notUnderDefaults = z.never({
  error: 'is refused here, where production could inherit it: put it on each cluster, and share it with an anchor',
});

export function toSchedule(block: z.infer<typeof sleepBlock>): SleepSchedule {
  const { notice = 15 * MINUTE, ignore = [], holidays = [], ...rest } = block;
  return { ...rest, ignore, holidays, noticeMs: notice };
}
