import { expect, test } from 'vitest';
import { ALL_VARIABLES, readEnvironment, secretsOf } from '../../src/config/environment.ts';
import { parseRedisUrl } from '../../src/core/redis-url.ts';

const GOOD = { SLACK_BOT_TOKEN: 'xoxb-1', SLACK_APP_TOKEN: 'xapp-1', REDIS_URL: 'redis://127.0.0.1' };
const read = (changes) => readEnvironment(ALL_VARIABLES, { ...GOOD, ...changes });

test('a trailing newline, as a mounted secret has, is dropped; an empty variable is unset', () => {
  expect(read({ SLACK_BOT_TOKEN: 'xoxb-1\n', PORT: '', LOG_LEVEL: 'WARN' })).toMatchObject({
    ...GOOD,
    PORT: 3000,
    LOG_LEVEL: 'warn',
    REDIS_PREFIX: '{nodegroup}:',
  });
});

test.for([
  [{ SLACK_BOT_TOKEN: undefined }, 'SLACK_BOT_TOKEN is not set'],
  [{ SLACK_BOT_TOKEN: 'xapp-hunter2' }, 'SLACK_BOT_TOKEN must be the token that begins xoxb-'],
  [{ SLACK_APP_TOKEN: undefined }, 'SLACK_SIGNING_SECRET for HTTP'],
  [{ REDIS_URL: 'http://:hunter2@127.0.0.1' }, 'REDIS_URL must be a redis:// or rediss:// URL'],
  [{ REDIS_URL: 'redis+sentinel://:hunter2@a:26379,b:26379' }, 'host:port/name'],
  [{ REDIS_URL: 'redis+sentinel://a/main?sentinelPasword=hunter2' }, 'REDIS_URL must be'],
  [{ REDIS_URL: 'redis://:hunter2%@127.0.0.1' }, 'percent-encoded'],
  [{ REDIS_URL: 'redis+cluster://:hunter2@a', REDIS_PREFIX: 'bot:' }, 'REDIS_PREFIX needs a hash tag'],
  [{ REDIS_URL: 'redis+cluster://a', REDIS_PREFIX: '{}{bot}:' }, 'REDIS_PREFIX needs a hash tag'],
  [{ https_proxy: 'socks5://me:hunter2@proxy' }, 'HTTPS_PROXY must be an address'],
  [{ HTTP_PROXY: 'http://me:hunter2#@proxy' }, 'percent-encoded'],
  [{ PORT: '70000' }, 'PORT must be a port number'],
])('%j is refused without repeating the value', ([changes, message]) => {
  expect(() => read(changes)).toThrow(message);
  expect(() => read(changes)).not.toThrow('hunter2');
});

test('a proxy may be named in either case, and with no scheme', () => {
  expect(read({ https_proxy: 'a:3128', HTTPS_PROXY: 'b:3128', http_proxy: '', HTTP_PROXY: 'https://c' })).toMatchObject(
    {
      HTTPS_PROXY: 'http://a:3128',
      HTTP_PROXY: 'https://c',
    },
  );
});

test('every password is a secret, as written and as sent', () => {
  const REDIS_URL = 'rediss+sentinel://bot:p%40ss@a,[::1]:5000/main/2?sentinelPassword=s%26+t';
  expect(secretsOf(read({ REDIS_URL, https_proxy: 'me:pr%2Fxy@proxy:3128' }))).toEqual(
    expect.arrayContaining(['p%40ss', 'p@ss', 's%26+t', 's&+t', 'pr%2Fxy', 'pr/xy']),
  );
  expect(parseRedisUrl(REDIS_URL)).toEqual({
    kind: 'sentinel',
    isTls: true,
    nodes: [
      { host: 'a', port: 26379 },
      { host: '::1', port: 5000 },
    ],
    name: 'main',
    db: 2,
    username: 'bot',
    password: 'p@ss',
    sentinelPassword: 's&+t',
  });
});
