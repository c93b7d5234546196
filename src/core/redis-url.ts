// Parses REDIS_URL for both the config and the store. A standard URL parser cannot read its list of hosts.

type RedisNode = { host: string; port: number };
type Login = { username?: string; password?: string };

export type RedisTarget = Login & { isTls: boolean; nodes: RedisNode[] } & (
    | { kind: 'single' | 'cluster' }
    | { kind: 'sentinel'; name: string; db: number; sentinelUsername?: string; sentinelPassword?: string }
  );

const SHAPE = /^redis(s?)(?:\+(sentinel|cluster)):\/\/(?:([^/?#]*)@)?([^/?#@]+)(\/[^?#]*)?(?:\?([^#]*))?$/i;
const DEFAULT_PORTS = { single: 6379, cluster: 6379, sentinel: 26379 };

const decoded = (text = '') => decodeURIComponent(text) || undefined;
const loginOf = ({ username, password }: URL): Login => ({ username: decoded(username), password: decoded(password) });

const nodeOf = ({ hostname, port }: URL, kind: RedisTarget['kind']): RedisNode => ({
  host: hostname.replace(/^\[|]$/g, ''),
  port: Number(port) || DEFAULT_PORTS[kind],
});

function read(text: string): RedisTarget | undefined {
  if (/^rediss?:\/\//i.test(text)) {
    const url = new URL(text);
    const { username, password = url.searchParams.get('password') ?? undefined } = loginOf(url);
    return { kind: 'single', isTls: url.protocol === 'rediss:', nodes: [nodeOf(url, 'single')], username, password };
  }

  const [, secure, typedKind, login = '', hosts, path = '', query = ''] = SHAPE.exec(text) ?? [];
  if (!hosts) return undefined;
  const kind = typedKind?.toLowerCase() === 'sentinel' ? 'sentinel' : 'cluster';
  const nodes = hosts.split(',').map((host) => nodeOf(new URL(`redis://${host.trim()}`), kind));
  if (nodes.some(({ host }) => !host)) return undefined;
  const common = { isTls: Boolean(secure), nodes, ...loginOf(new URL(`redis://${login}@host`)) };
  if (kind === 'cluster') return /^(\/0?)?$/.test(path) && !query ? { kind, ...common } : undefined;

  const [, name, db = 0] = /^\/([^/]+)(?:\/(\d+)?)?$/.exec(path) ?? [];
  // Keep a + in `sentinelPassword` literal, as it is in the Redis password.
  const options = Object.fromEntries(new URLSearchParams(query.replaceAll('+', '%2B')));
  const { sentinelUsername, sentinelPassword, ...unknown } = options;
  if (!name || Object.keys(unknown).length) return undefined;
  return { kind, ...common, name: decodeURIComponent(name), db: Number(db), sentinelUsername, sentinelPassword };
}

export function parseRedisUrl(text: string): RedisTarget | undefined {
  try {
    return read(text);
  } catch {
    // A bad host, port or percent sign. The error is dropped because it repeats the password.
    return undefined;
  }
}
