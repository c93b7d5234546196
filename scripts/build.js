import { execSync } from 'node:child_process';
import { chmodSync, cpSync, rmSync } from 'node:fs';

rmSync('dist', { recursive: true, force: true });
execSync('tsc && tsc -p src/sandbox/page', { stdio: 'inherit' });
cpSync('src/sandbox/page', 'dist/sandbox/page', { recursive: true, filter: (path) => !/\.(ts|json)$/.test(path) });
chmodSync('dist/main.js', 0o755);
