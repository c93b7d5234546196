// The schema of the environment variables. No error message repeats a value, since most values are secrets.
import { unescape as percentDecoded } from 'node:querystring';
import { z } from 'zod';
import { parseRedisUrl } from '../core/redis-url.ts';
import { SetupError } from './setup-error.ts';

const token = (prefix: string, where: string) => {
  const error = `must be the token that begins ${prefix}, from the Slack app's ${where}`;
  return z.string({ error }).startsWith(prefix, { error });
};
const PORT_ERROR = 'must be a port number, 0 to 65535';
const LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'] as const;
const REDIS_ERROR =
  'must be a redis:// or rediss:// URL, redis+sentinel://host:port,host:port/name or redis+cluster://host:port, with special characters in its password percent-encoded';

/** As in curl, a proxy address with no scheme means http://. */
const proxy = z
  .string()
  .transform((typed) => (typed.includes('://') ? typed : `http://${typed}`))
  .refine(
    (url) => /^https?:\/\/[^/?#]+\/?$/i.test(url) && URL.canParse(url) && !/%(?![0-9a-f]{2})/i.test(url),
    'must be an address such as http://proxy.example:3128, with special characters in its password percent-encoded',
  )
  .optional();

const environmentSchema = z.object({
  SLACK_BOT_TOKEN: token('xoxb-', 'OAuth & Permissions page'),
  SLACK_APP_TOKEN: token('xapp-', 'Basic Information page, under App-Level Tokens').optional(),
  SLACK_SIGNING_SECRET: z.string().optional(),
  SLACK_API_URL: z.url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' }).optional(),
  REDIS_URL: z.string(REDIS_ERROR).refine(parseRedisUrl, REDIS_ERROR),
  REDIS_PREFIX: z.string().default('{nodegroup}:'),
  NODEGROUP_CONFIG: z.string().default('./nodegroup.yml'),
  NODEGROUP_INSTANCE_ID: z
    .string()
    .regex(/^i-\w+$/, 'must be an EC2 instance id, such as i-0abc1234def567890')
    .optional(),
  NODEGROUP_NODE_NAME: z.string().optional(),
  KUBERNETES_SERVICE_HOST: z.string().optional(),
  KUBERNETES_SERVICE_PORT: z.string().optional(),
  PORT: z.string().regex(/^\d+$/, PORT_ERROR).transform(Number).pipe(z.number().max(65535, PORT_ERROR)).default(3000),
  HOST: z.string().optional(),
  HTTPS_PROXY: proxy,
  HTTP_PROXY: proxy,
  NO_PROXY: z.string().optional(),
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
export const PROXY_VARIABLES = ['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY'] as const;
export const OWN_INSTANCE_VARIABLES = [
  'NODEGROUP_INSTANCE_ID',
  'NODEGROUP_NODE_NAME',
  'KUBERNETES_SERVICE_HOST',
  'KUBERNETES_SERVICE_PORT',
] as const;
export const ALL_VARIABLES = environmentSchema.keyof().options;

/** Redis Cluster puts keys in the same slot if the text in their first pair of braces is the same. */
const HASH_TAG = /^[^{]*\{[^}]+}/;

/** Reads only `names`, so that each subcommand demands only what it uses. An empty variable counts as unset. */
export function readEnvironment<N extends Name>(names: readonly N[], source = process.env): Pick<Environment, N> {
  const values: Partial<Record<Name, unknown>> = {};
  const mistakes: string[] = [];
  for (const name of names) {
    const lowerCase = name.endsWith('_PROXY') ? source[name.toLowerCase()] : undefined;
    const typed = lowerCase?.trim() || source[name]?.trim() || undefined;
    const parsed = environmentSchema.shape[name].safeParse(typed);
    if (parsed.success) values[name] = parsed.data;
    else mistakes.push(`${name} ${typed ? '' : 'is not set. It '}${parsed.error.issues[0]?.message}.`);
  }
  if ('SLACK_APP_TOKEN' in values && !values.SLACK_APP_TOKEN && !values.SLACK_SIGNING_SECRET) {
    mistakes.push('Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP.');
  }
  const { REDIS_URL = '', REDIS_PREFIX } = values as Partial<Environment>;
  if (REDIS_PREFIX && parseRedisUrl(REDIS_URL)?.kind === 'cluster' && !HASH_TAG.test(REDIS_PREFIX)) {
    mistakes.push(
      'REDIS_PREFIX needs a hash tag on Redis Cluster, to keep every key in one slot. Put its name in braces, as in {nodegroup}:',
    );
  }
  if (mistakes.length) throw new SetupError(mistakes.join('\n'));
  return values as Pick<Environment, N>;
}

/** Returns the passwords in a URL, both percent-encoded and decoded. */
function passwordsIn(url = ''): string[] {
  const written = [/\/\/[^:/]*:([^/?#]*)@/, /[?&]password=([^&]*)/, /[?&]sentinelPassword=([^&]*)/];
  return written.flatMap((pattern) => pattern.exec(url)?.[1] ?? []).flatMap((text) => [text, percentDecoded(text)]);
}

export function secretsOf(environment: Partial<Environment>): string[] {
  const { SLACK_BOT_TOKEN, SLACK_APP_TOKEN, SLACK_SIGNING_SECRET, REDIS_URL, HTTPS_PROXY, HTTP_PROXY } = environment;
  const passwords = [REDIS_URL, HTTPS_PROXY, HTTP_PROXY].flatMap((url) => passwordsIn(url));
  return [SLACK_BOT_TOKEN, SLACK_APP_TOKEN, SLACK_SIGNING_SECRET, ...passwords].flatMap((secret) => secret || []);
}
