import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runBin } from '../support/processes.ts';
import { expect, test } from '../support/test.ts';

const roleIn = (account) => `arn:aws:iam::${account}:role/platform/nodegroup-bot`;
const [SHOP, DATA] = ['222222222222', '333333333333'];
const fleetOf = (count) => ({
  data: { region: 'us-east-1', roleArn: roleIn(DATA), externalId: 'tenant' },
  ...Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`shop-${index}`, { region: 'eu-west-1', roleArn: roleIn(SHOP) }]),
  ),
});

test('--out writes a file for each policy, named after its role, and names those that are out of date', async ({
  empty: stage,
}) => {
  const parent = mkdtempSync(join(tmpdir(), 'nodegroup-iam-'));
  stage.onClose(() => rmSync(parent, { recursive: true }));
  const folder = join(parent, 'new', 'policies');
  const read = (name) => readFileSync(join(folder, name), 'utf8');
  const write = (count) => runBin(['iam-policy', '--out', folder], stage.environment({ clusters: fleetOf(count) }));

  const { code, stdout } = await write(25);
  const names = readdirSync(folder);
  expect(code).toBe(0);
  expect(stdout.trim().split('\n')).toHaveLength(names.length);
  expect(read('own.permissions.json')).toContain(roleIn(SHOP));
  expect(read(`${DATA}-nodegroup-bot.trust.json`)).toContain('tenant');
  expect(read(`${SHOP}-nodegroup-bot.trust.json`)).not.toContain('tenant');
  const parts = names.filter((name) => name.startsWith(`${SHOP}-nodegroup-bot.permissions-`));
  expect(parts.length).toBeGreaterThan(1);
  expect(new Set(parts.flatMap((name) => read(name).match(/cluster\/shop-\d+/g) ?? [])).size).toBe(25);

  const { stderr } = await write(1);
  expect(stderr.match(/\S+(?= is out of date)/g)).toEqual(parts.map((name) => join(folder, name)));
});

test('--out names a folder that cannot be written', async ({ empty: stage }) => {
  const printed = await runBin(['iam-policy', '--out', 'package.json'], stage.environment({ clusters: fleetOf(1) }));
  expect(printed).toMatchObject({ code: 1, stderr: expect.stringContaining('cannot be written to package.json') });
});
