import { expect, test } from 'vitest';
import { ALL_VARIABLES, readEnvironment } from '../../src/config/environment.ts';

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
  [{ PORT: '70000' }, 'PORT must be a port number'],
])('%j is refused without repeating the value', ([changes, message]) => {
  expect(() => read(changes)).toThrow(message);
  expect(() => read(changes)).not.toThrow('hunter2');
});
