// Checks that imports run one way. In each list, a folder may import only the folders before it, and the files that lie
// directly in the parent folder. Folders that share an inner list may not import each other. docs/architecture.md shows the order.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';

const ORDER = {
  src: ['core', ['config', 'sandbox', 'workflow'], ['aws', 'kubernetes', 'ops', 'slack', 'store'], 'cli', 'main.ts'],
  'src/core': [
    'cluster',
    'command',
    'cost',
    'timeline',
    'freeze',
    'kubernetes',
    'node-group',
    'node-pool',
    'target',
    'workloads',
    'resource',
    'drivers',
    'write',
    'restore',
    'drain',
    'steps',
    'preflight',
    'request',
    'preview',
    'sleep',
    'scale-down',
    'approval',
    'execution',
    'buttons',
    'card',
    'watch',
    'handover',
    'migration',
  ],
  'src/workflow': [
    'engine',
    'records',
    'migration',
    'timelines',
    'replicas',
    'pools',
    'cost',
    'drivers',
    'kubernetes',
    'drain',
    'cordons',
    'groups',
    'execution',
    'card',
    'preflight',
    'freezes',
    'sleep',
    'watch',
    'commands',
    'status',
    'handover',
    'background',
  ],
};

/** These may be imported only by the listed paths, although the order would allow more. */
const ONLY_FOR = {
  'src/sandbox/': ['src/sandbox/', 'src/cli/demo.ts'],
  'src/config/': ['src/config/', 'src/cli/', 'src/main.ts'],
};

/** A file that lies directly in the parent folder comes first. A folder that is not listed has no rank. */
function rankOf(path, parent) {
  const [name, ...below] = relative(parent, path).split(sep);
  const index = ORDER[parent].findIndex((entry) => [entry].flat().includes(name));
  if (index >= 0) return { name, rank: index };
  return below.length ? { name } : { name: '', rank: -1 };
}

function problemsWith(file, target) {
  const misordered = Object.keys(ORDER)
    .filter((parent) => [file, target].every((path) => path.startsWith(parent + sep)))
    .map((parent) => [rankOf(file, parent), rankOf(target, parent)])
    .some(([from, to]) => from.name !== to.name && !(to.rank < from.rank));
  const isKeptOut = Object.entries(ONLY_FOR).some(
    ([folder, users]) => target.startsWith(folder) && !users.some((user) => file.startsWith(user)),
  );
  return misordered || isKeptOut ? [`${file} may not import ${target}`] : [];
}

const problems = readdirSync('src', { recursive: true })
  .filter((name) => name.endsWith('.ts'))
  .map((name) => join('src', name))
  .flatMap((file) =>
    [...readFileSync(file, 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g)].flatMap(([, path]) =>
      problemsWith(file, join(dirname(file), path)),
    ),
  );

for (const problem of problems) console.error(problem);
if (problems.length) console.error('The order of the folders is in scripts/check-imports.js.');
process.exitCode = problems.length ? 1 : 0;
