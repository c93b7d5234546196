// The environment's shape. No message repeats a value, since most of them are secrets.
import { z } from 'zod';
import { SetupError } from './setup-error.ts';

const token = (prefix: string, where: string) => {
  const error = `must be the token that begins ${prefix}, from the Slack app's ${where}`;
  return z.string({ error }).startsWith(prefix, { error });
};
const PORT_ERROR = 'must be a port number, 0 to 65535';
const LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'] as const;

const environmentSchema = z.object({
  SLACK_BOT_TOKEN: token('xoxb-', 'OAuth & Permissions page'),
  SLACK_APP_TOKEN: token('xapp-', 'Basic Information page, under App-Level Tokens').optional(),
  SLACK_SIGNING_SECRET: z.string().optional(),
  SLACK_API_URL: z.url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' }).optional(),
  REDIS_URL: z.url({
    protocol: /^rediss?$/,
    error: 'must be a redis:// or rediss:// URL, with special characters in its password percent-encoded',
  }),
  REDIS_PREFIX: z.string().default('{nodegroup}:'),
  NODEGROUP_CONFIG: z.string().default('./nodegroup.yml'),
  PORT: z.string().regex(/^\d+$/, PORT_ERROR).transform(Number).pipe(z.number().max(65535, PORT_ERROR)).default(3000),
  HOST: z.string().default('0.0.0.0'),
  LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(LEVELS, `must be one of ${LEVELS.join(', ')}`))
    .default('info'),
});
export type Environment = z.infer<typeof environmentSchema>;
type Name = keyof Environment;

export const SLACK_VARIABLES = ['SLACK_BOT_TOKEN', 'SLACK_APP_TOKEN', 'SLACK_SIGNING_SECRET', 'SLACK_API_URL'] as const;
export const REDIS_VARIABLES = ['REDIS_URL', 'REDIS_PREFIX'] as const;
export const ALL_VARIABLES = environmentSchema.keyof().options;

/** Reads only `names`, so that each subcommand demands only what it uses. An empty variable counts as unset. */
export function readEnvironment<N extends Name>(names: readonly N[], source = process.env): Pick<Environment, N> {
  const values: Partial<Record<Name, unknown>> = {};
  const mistakes: string[] = [];
  for (const name of names) {
    const typed = source[name]?.trim() || undefined;
    const parsed = environmentSchema.shape[name].safeParse(typed);
    if (parsed.success) values[name] = parsed.data;
    else mistakes.push(`${name} ${typed ? '' : 'is not set. It '}${parsed.error.issues[0]?.message}.`);
  }
  if ('SLACK_APP_TOKEN' in values && !values.SLACK_APP_TOKEN && !values.SLACK_SIGNING_SECRET) {
    mistakes.push('Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP.');
  }
  if (mistakes.length) throw new SetupError(mistakes.join('\n'));
  return values as Pick<Environment, N>;
}

export function secretsOf(environment: Partial<Environment>): string[] {
  const password = environment.REDIS_URL && new URL(environment.REDIS_URL).password;
  const secrets = [
    environment.SLACK_BOT_TOKEN,
    environment.SLACK_APP_TOKEN,
    environment.SLACK_SIGNING_SECRET,
    password,
  ];
  return secrets.flatMap((secret) => secret || []);
}
