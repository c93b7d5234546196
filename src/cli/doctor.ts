import { parseArgs } from 'node:util';
import { readEnvironment } from '../config/environment.ts';
import { loadConfig } from '../config/file.ts';
import { SetupError } from '../config/setup-error.ts';
import type { Cluster } from '../core/cluster/cluster.ts';
import { plural } from '../core/sizes.ts';
import { checkAws } from './doctor/aws.ts';
import { type Finding, fail, ok } from './doctor/finding.ts';
import { checkKubernetes } from './doctor/kubernetes.ts';
import { checkOwnInstance } from './doctor/own-instance.ts';
import { checkPreflight } from './doctor/preflight.ts';
import { checkRedis } from './doctor/redis.ts';
import { report } from './doctor/report.ts';
import { checkSlack } from './doctor/slack.ts';
import { checkSleep } from './doctor/sleep.ts';

export async function run(args: string[]): Promise<number> {
  parseArgs({ args });
  let clusters: Cluster[] = [];
  async function checkConfig() {
    const { NODEGROUP_CONFIG } = readEnvironment(['NODEGROUP_CONFIG', 'PORT', 'LOG_LEVEL']);
    ({ clusters } = loadConfig(NODEGROUP_CONFIG));
    return [ok(`Config: ${NODEGROUP_CONFIG} has ${plural(clusters.length, 'cluster')}`)];
  }

  const findings: Finding[] = [];
  for (const check of [
    checkConfig,
    checkSlack,
    checkRedis,
    checkAws,
    checkPreflight,
    checkKubernetes,
    checkOwnInstance,
    checkSleep,
  ]) {
    const found: Finding[] = await check(clusters).catch((error) => {
      if (!(error instanceof SetupError)) throw error;
      return error.message.split('\n').map(fail);
    });
    findings.push(...found);
  }
  console.log(report(findings).join('\n'));
  return findings.some(({ level }) => level === 'FAIL') ? 1 : 0;
}
