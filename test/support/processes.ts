import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { fileURLToPath } from 'node:url';

const BIN = fileURLToPath(new URL('../../dist/main.js', import.meta.url));

/** Picks a port below the system's ephemeral range, in which another socket could take the port before it is used. */
export async function freePort() {
  for (;;) {
    // A node of Redis Cluster also takes the port that is 10,000 higher.
    const port = randomInt(12_000, 22_000);
    const server = createServer();
    try {
      await once(server.listen(port, '127.0.0.1'), 'listening');
      await once(server.close(), 'close');
      return port;
    } catch (error) {
      if (error.code !== 'EADDRINUSE') throw error;
    }
  }
}

/** Nothing is inherited but PATH, so no real token or AWS profile can reach a test. */
export function launch(program, args, env = {}) {
  const child = spawn(program, args, { env: { PATH: process.env.PATH, AWS_EC2_METADATA_DISABLED: 'true', ...env } });
  const running = {
    pid: child.pid,
    stdout: '',
    stderr: '',
    exited: once(child, 'close').then(([code]) => code),
    signal: (signal) => child.kill(signal),
    end(signal = 'SIGKILL') {
      child.kill(signal);
      return running.exited;
    },
  };
  for (const stream of ['stdout', 'stderr'])
    child[stream].setEncoding('utf8').on('data', (text) => (running[stream] += text));
  return running;
}

export const launchBin = (args, env) => launch(process.execPath, [BIN, ...args], env);

export async function runBin(args, env) {
  const running = launchBin(args, env);
  const code = await running.exited;
  return { code, stdout: running.stdout, stderr: running.stderr };
}
