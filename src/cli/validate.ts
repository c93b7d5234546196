import { parseArgs } from 'node:util';
import { readEnvironment } from '../config/environment.ts';
import { loadConfig } from '../config/file.ts';
import { SetupError } from '../config/setup-error.ts';
import type { SleepSchedule } from '../core/cluster/cluster.ts';
import { plural } from '../core/sizes.ts';
import { formatLocalTime, nextNight } from '../core/sleep/schedule.ts';

function describeSchedule(alias: string, schedule: SleepSchedule, now: number): string {
  const night = nextNight(schedule, now);
  if (!night) return `${alias} does not sleep in the coming year.`;
  const at = (time: number) => formatLocalTime(schedule, time);
  if (night.from > now) return `${alias} next sleeps ${at(night.from)}, and wakes ${at(night.to)} (${schedule.zone}).`;
  const next = nextNight(schedule, night.to);
  return `${alias} is outside its windows now. It wakes ${at(night.to)}${next ? `, and next sleeps ${at(next.from)}` : ''} (${schedule.zone}).`;
}

export async function run(args: string[]): Promise<number> {
  const { positionals } = parseArgs({ args, allowPositionals: true });
  if (positionals.length > 1) throw new SetupError('validate takes one file.', { isUsage: true });
  const path = positionals[0] ?? readEnvironment(['NODEGROUP_CONFIG']).NODEGROUP_CONFIG;
  const { clusters } = loadConfig(path);
  console.log(`${path} is valid: ${plural(clusters.length, 'cluster')}.`);
  for (const { alias, policy } of clusters)
    if (policy.sleep) console.log(describeSchedule(alias, policy.sleep, Date.now()));
  return 0;
}
