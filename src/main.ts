#!/usr/bin/env node
// Each subcommand is loaded only when it is called, so that --help and --version need no library.
import { readFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { SetupError } from './config/setup-error.ts';

type Subcommand = { run(args: string[]): Promise<number> };

const SUBCOMMANDS = new Map<string, () => Promise<Subcommand>>([
  ['start', () => import('./cli/start.ts')],
  ['demo', () => import('./cli/demo.ts')],
  ['validate', () => import('./cli/validate.ts')],
  ['doctor', () => import('./cli/doctor.ts')],
  ['iam-policy', () => import('./cli/iam-policy.ts')],
  ['rbac', () => import('./cli/rbac.ts')],
  ['audit', () => import('./cli/audit.ts')],
]);

const NETWORK_SUBCOMMANDS = ['start', 'doctor'];

const HELP = `Resize Amazon EKS node groups from Slack, with a preview and an approval.

Usage: nodegroup-bot SUBCOMMAND

  start         Run the bot.
  demo          Run it against a simulated Slack and AWS, with a page to try it on.
                  --once              stop after the story in the terminal
  validate      Check the config alone, with no network or secret.
                  FILE                default: NODEGROUP_CONFIG, or ./nodegroup.yml
  doctor        Check the config, Slack, Redis, AWS and Kubernetes. Changes nothing.
  iam-policy    Print the IAM policies for the configured clusters.
                  --out DIR           write one named file for each policy
                  --own               only the policy for the bot's own identity
                  --role ARN          only the policy for that role
                  --trust             only the trust policy for the roles
                  --principal ARN     the bot's own role, for the trust policy and a drain's check
  rbac          Print the Kubernetes RBAC, and the command for its access entry.
                  --cluster NAME      only for that cluster
                  --principal ARN     the bot's own role, for the access entry
  audit         Print the audit as JSON lines.
                  --since, --until    2026-12-01, 2026-12-01T09:30Z, or an age such as 24h
                  --cluster NAME  --group NAME  --user ID
                                      each takes globs, lists and repeats: --cluster 'prod-*,!prod-eu'
                  --summary           one line a request
                  --csv               the summary, for a spreadsheet

  --help, --version

Exit codes: 0 done, 1 failed or set up wrongly, 2 called wrongly.`;

function usageError(problem: string): number {
  console.error(`${problem}\nSee nodegroup-bot --help`);
  return 2;
}

async function main([name, ...args]: string[]): Promise<number> {
  if (name === 'help' || [name, ...args].some((arg) => arg === '--help' || arg === '-h')) {
    console.log(HELP);
    return 0;
  }
  if (name === '--version' || name === '-v') {
    console.log(JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8')).version);
    return 0;
  }
  const load = SUBCOMMANDS.get(name ?? '');
  if (!load)
    return usageError(
      `${name ? `There is no subcommand "${name}".` : 'Name a subcommand.'} Use ${[...SUBCOMMANDS.keys()].join(', ')}.`,
    );

  // The SDK's notice about Node 20 would be the one line on stderr that is not ours.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  // By default V8 doubles the process's memory in a burst. It is too late to set a heap limit here, but the heap's
  // growth can still be slowed.
  setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=30');
  try {
    if (NETWORK_SUBCOMMANDS.includes(name ?? '')) (await import('./cli/network.ts')).setUpNetwork();
    return await (await load()).run(args);
  } catch (error) {
    if (error instanceof Error && 'code' in error && String(error.code).startsWith('ERR_PARSE_ARGS'))
      return usageError(error.message);
    if (!(error instanceof SetupError)) throw error;
    if (error.isUsage) return usageError(error.message);
    console.error(error.message);
    return 1;
  }
}

// A time-out's timer does not keep the process alive, so without this interval a hanging request could make the process
// exit silently.
setInterval(() => {}, 60_000);
const code = await main(process.argv.slice(2));
// Idle keep-alive connections would keep the process alive, so exit as soon as stdout is flushed.
process.stdout.write('', () => process.exit(code));
