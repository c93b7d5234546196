// Holds the manual, and the files that are shipped beside the code, to the code.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { ALL_VARIABLES } from '../src/config/environment.ts';
import { parseConfig } from '../src/config/file.ts';
import { jsonSchema } from '../src/config/schema.ts';
import { AUDIT_EVENTS } from '../src/core/audit.ts';
import { parseCommand } from '../src/core/command/parse.ts';
import { createMetrics } from '../src/ops/metrics.ts';
import { EXAMPLES as DEMO_EXAMPLES } from '../src/sandbox/demo/world.ts';
import { SCOPES } from '../src/slack/inspect.ts';
import { examplesFor } from '../src/slack/views/help.ts';
import { runBin } from './support/processes.ts';

const read = (path) => readFileSync(path, 'utf8');
const PAGES = ['README.md', ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []))];
const MANUAL = PAGES.map(read).join('\n');
const captured = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const undocumented = (names, page) => names.filter((name) => !read(page).includes(`\`${name}\``));

function keysOf({ properties = {}, additionalProperties, anyOf = [] }) {
  const inner = [...Object.values(properties), ...anyOf, additionalProperties || []].flat();
  return [...Object.keys(properties), ...inner.flatMap(keysOf)];
}

test('every command in the docs, the help and the demo parses', () => {
  const documented = captured(MANUAL, /(?:`|^)\/nodegroup ([^`\n]+)/gm);
  expect(documented.length).toBeGreaterThan(20);
  const all = [
    ...documented,
    ...examplesFor('prod', 'web').map(([text]) => text),
    ...DEMO_EXAMPLES.map(({ text }) => text),
  ];
  expect(all.filter((text) => parseCommand(text).kind === 'refused')).toEqual([]);
});

test('every card in the docs is taken from a golden conversation', () => {
  const goldens = readdirSync('test/slack/golden').map((name) =>
    read(`test/slack/golden/${name}`).replace(/^ +[│┆] /gm, ''),
  );
  const cards = captured(MANUAL, /^```text\n(.*?)^```/gms);
  expect(cards.length).toBeGreaterThan(7);
  expect(cards.filter((card) => !goldens.some((golden) => golden.includes(card)))).toEqual([]);
});

test('every config in the docs, and the example, is valid to the bot and to the JSON Schema', () => {
  const configs = captured(MANUAL, /```yaml\n([^`]*^clusters:[^`]*)```/gm);
  expect(configs.length).toBeGreaterThan(1);
  const isValid = new Ajv().compile(jsonSchema());
  for (const source of [...configs, read('nodegroup.example.yml')]) {
    expect(parseConfig(source, 'the docs').clusters).not.toEqual([]);
    expect(isValid(parse(source, { merge: true })), source).toBe(true);
  }
  expect(isValid({ clusters: { prod: { region: 'eu-west-1', aprovals: 1 } } })).toBe(false);
});

test('the published JSON Schema is the generated one (npx vitest run -u docs rewrites it)', async () => {
  await expect(`${JSON.stringify(jsonSchema(), null, 2)}\n`).toMatchFileSnapshot('../nodegroup.schema.json');
});

test('every config key, variable, audit event and metric is documented', async () => {
  expect(keysOf(jsonSchema())).toContain('maxIncrease');
  expect(undocumented([...keysOf(jsonSchema()), ...ALL_VARIABLES], 'docs/configuration.md')).toEqual([]);
  expect(undocumented(AUDIT_EVENTS, 'docs/audit.md')).toEqual([]);
  const metrics = captured(await createMetrics().render(), /^# TYPE (\S+)/gm);
  expect(metrics).not.toEqual([]);
  expect(undocumented(metrics, 'docs/operations.md')).toEqual([]);
});

test('every subcommand, flag and npm script in the docs exists', async () => {
  const help = (await runBin(['--help'])).stdout.split(/[\s,]+/);
  const calls = captured(MANUAL, /(?:`|^)nodegroup-bot ([a-z-][^`\n|>#]*)/gm).map((call) => call.split(' '));
  const words = calls.flatMap(([subcommand, ...rest]) => [subcommand, ...rest.filter((word) => word.startsWith('--'))]);
  expect(words).toEqual(expect.arrayContaining(['doctor', '--summary']));
  expect(words.filter((word) => !help.includes(word))).toEqual([]);
  const { scripts } = JSON.parse(read('package.json'));
  const mentioned = captured(MANUAL, /npm run (?:-s )?([\w:]+)/g);
  expect(mentioned).toContain('simulate');
  expect(mentioned.filter((name) => !(name in scripts))).toEqual([]);
});

test('every link leads somewhere, and the README leads to every page', () => {
  const linksOf = (page) =>
    captured(read(page), /]\((?!https?:|#)([^)#]+)/g).map((target) => join(dirname(page), target));
  expect(PAGES.flatMap(linksOf).filter((path) => !existsSync(path))).toEqual([]);
  const anchorsOf = (page) =>
    captured(read(page), /^#+ (.*)/gm).map((text) =>
      text
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const deadAnchorsIn = (page) =>
    [...read(page).matchAll(/]\((?!https?:)([^)#]*)#([^)]+)\)/g)]
      .filter(([, target, anchor]) => !anchorsOf(target ? join(dirname(page), target) : page).includes(anchor))
      .map(([link]) => `${page} ${link}`);
  expect(PAGES.flatMap(deadAnchorsIn)).toEqual([]);
  expect(linksOf('README.md')).toEqual(expect.arrayContaining(PAGES.slice(1)));
});

test('the manifest asks for just the scopes that doctor checks, and leaves typed text unescaped', () => {
  const { oauth_config, features, settings } = parse(read('manifest.yml'));
  expect(oauth_config.scopes).toEqual({ bot: SCOPES });
  expect(features.slash_commands).toMatchObject([{ command: '/nodegroup', should_escape: false }]);
  expect(settings.event_subscriptions.bot_events).toEqual(['app_home_opened']);
});

test('the package bundles every dependency and what they need as peers, and the chart has its version', () => {
  const { dependencies, bundleDependencies, version } = JSON.parse(read('package.json'));
  const { packages } = JSON.parse(read('package-lock.json'));
  const peersOnly = Object.keys(packages).filter((path) => packages[path].peer && !packages[path].dev);
  expect(peersOnly.filter((path) => !path.includes('@types/'))).toEqual([]);
  expect(bundleDependencies).toEqual(Object.keys(dependencies));
  expect(parse(read('deploy/helm/Chart.yaml')).appVersion).toBe(version);
});
