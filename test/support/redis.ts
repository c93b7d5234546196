import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { redisProgram } from './install-redis.ts';
import { freePort, launch } from './processes.ts';
import { until } from './wait.ts';

/** A real, persistent Redis on a free port. `settings` may be a function of that port. */
export async function startRedis(settings = [], { sentinelConfig } = {}) {
  const port = await freePort();
  const dir = mkdtempSync(join(tmpdir(), 'nodegroup-redis-'));
  const extra = typeof settings === 'function' ? settings(port) : settings;
  const args = ['--bind', '127.0.0.1', '--port', port, '--dir', dir, '--save', '', '--appendonly', 'yes', ...extra].map(
    String,
  );
  if (sentinelConfig) {
    writeFileSync(join(dir, 'sentinel.conf'), sentinelConfig.join('\n'));
    args.unshift(join(dir, 'sentinel.conf'), '--sentinel');
  }
  let server = null;

  const redis = {
    port,
    url: `redis://127.0.0.1:${port}`,
    async start() {
      server = launch(redisProgram(), args);
      await until(
        () => `Redis: ${server.stdout}`,
        () => /Ready to accept|Sentinel ID/.test(server.stdout),
      );
    },
    kill: () => server.end(),
    signal: (signal) => server.signal(signal),
    async call(...command) {
      const client = new Redis(redis.url);
      return client.call(...command).finally(() => client.disconnect());
    },
    async remove() {
      await redis.kill();
      rmSync(dir, { recursive: true });
    },
  };
  await redis.start();
  return redis;
}

/** Opens a stage with its own Redis, which stops when the stage closes. */
export async function onOwnRedis(open, settings) {
  const redis = await startRedis(settings);
  const stage = await open({ redisUrl: redis.url });
  stage.onClose(() => redis.remove());
  return { redis, stage };
}
