// Finds a real Redis for the tests, and installs one where there is none.
import { spawnSync } from 'node:child_process';

const INSTALLS = {
  'apt-get': 'apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq redis-server',
  dnf: 'dnf install -y valkey || dnf install -y redis',
  apk: 'apk add redis',
  pacman: 'pacman -S --noconfirm valkey',
  zypper: 'zypper install -y redis',
  brew: 'brew install redis',
};

export const isInstalled = (program) => !spawnSync(program, ['--version']).error;
const find = () => ['redis-server', 'valkey-server'].find(isInstalled);

function install() {
  const manager = Object.keys(INSTALLS).find(isInstalled);
  if (!manager) throw new Error('The tests need redis-server or valkey-server on the PATH: https://redis.io/downloads');
  const line = INSTALLS[manager];
  const needsRoot = manager !== 'brew' && process.getuid?.() !== 0;
  console.log(`The tests need a real Redis, and there is none. Installing it: ${line}`);
  // -n: a test run never waits for a password.
  const [program, ...args] = [...(needsRoot ? ['sudo', '-n'] : []), 'sh', '-c', line];
  spawnSync(program, args, { stdio: 'inherit' });

  const installed = find();
  if (!installed) throw new Error(`Could not install Redis. Run: ${needsRoot ? `sudo sh -c '${line}'` : line}`);
  return installed;
}

export const redisProgram = () => find() ?? install();
