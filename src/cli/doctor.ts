import { parseArgs } from 'node:util';
import { readEnvironment } from '../config/environment.ts';
import { loadConfig } from '../config/file.ts';
import { SetupError } from '../config/setup-error.ts';
import type { Cluster } from '../core/cluster.ts';
import { plural } from '../core/sizes.ts';
import { checkAws } from './doctor/aws.ts';
import { type Finding, fail, ok } from './doctor/finding.ts';
import { checkRedis } from './doctor/redis.ts';
import { checkSlack } from './doctor/slack.ts';

export async function run(args: string[]): Promise<number> {
  parseArgs({ args });
  let clusters: Cluster[] = [];
  async function checkConfig() {
    const { NODEGROUP_CONFIG } = readEnvironment(['NODEGROUP_CONFIG', 'PORT', 'LOG_LEVEL']);
    ({ clusters } = loadConfig(NODEGROUP_CONFIG));
    return [ok(`Config: ${NODEGROUP_CONFIG} has ${plural(clusters.length, 'cluster')}`)];
  }

  const levels: Finding['level'][] = [];
  for (const check of [checkConfig, () => checkSlack(clusters), checkRedis, () => checkAws(clusters)]) {
    const findings: Finding[] = await check().catch((error) => {
      if (!(error instanceof SetupError)) throw error;
      return error.message.split('\n').map(fail);
    });
    for (const { level, text } of findings) console.log(`${level.padEnd(4)}  ${text}`);
    levels.push(...findings.map(({ level }) => level));
  }
  console.log(
    'note  Write permission is untested: doctor writes nothing. A first change on a scratch group will show it.',
  );
  const failures = levels.filter((level) => level === 'FAIL').length;
  const passed = levels.includes('warn') ? 'No check failed, but see the warnings.' : 'Every check passed.';
  console.log(failures ? `${plural(failures, 'check')} failed.` : passed);
  return failures ? 1 : 0;
}
