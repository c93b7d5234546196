import { parseArgs } from 'node:util';
import { readEnvironment } from '../config/environment.ts';
import { loadConfig } from '../config/file.ts';
import { SetupError } from '../config/setup-error.ts';
import { plural } from '../core/sizes.ts';

export async function run(args: string[]): Promise<number> {
  const { positionals } = parseArgs({ args, allowPositionals: true });
  if (positionals.length > 1) throw new SetupError('validate takes one file.', { isUsage: true });
  const path = positionals[0] ?? readEnvironment(['NODEGROUP_CONFIG']).NODEGROUP_CONFIG;
  console.log(`${path} is valid: ${plural(loadConfig(path).clusters.length, 'cluster')}.`);
  return 0;
}
