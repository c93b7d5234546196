// Lets `npm run demo` and `npm test` be the first command in a fresh clone.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (!existsSync('node_modules/typescript')) {
  console.log('Installing the npm dependencies…');
  execSync('npm ci --include=dev --no-audit --no-fund', { stdio: 'inherit' });
}
