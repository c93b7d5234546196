import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

test.for(['drop', 'goSilent'])('a socket that fails (%s) fails /readyz, and reconnects', async (fault, { open }) => {
  const stage = await open({ socketMode: true });
  const bot = await stage.replica();
  stage.socket.refuses = true;
  stage.socket[fault]();
  await until('/readyz to fail', async () => !(await bot.isReady()), 40_000);
  expect((await bot.get('/healthz')).status).toBe(200);

  stage.socket.refuses = false;
  await until('a new socket', bot.isReady, 40_000);
  expect(await stage.privately('help')).toContain('scale');
});
