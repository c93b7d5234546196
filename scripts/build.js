import { execSync } from 'node:child_process';
import { chmodSync, cpSync, rmSync } from 'node:fs';

rmSync('dist', { recursive: true, force: true });
// Checking types would double the time of a build, and so delay the demo. `npm run typecheck` checks them.
execSync('tsc --noCheck && tsc --noCheck -p src/sandbox/page', { stdio: 'inherit' });
cpSync('src/sandbox/page', 'dist/sandbox/page', { recursive: true, filter: (path) => !/\.(ts|json)$/.test(path) });
chmodSync('dist/main.js', 0o755);
