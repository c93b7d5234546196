import { expect, test } from 'vitest';
import { choiceLines, compactChoiceLines } from '../../src/slack/cards/drain-preview.ts';
import { drainLines } from '../../src/slack/cards/drain-progress.ts';
import { DOWN, nodeNamed, podOf, World } from './drain-world.ts';

const STYLE = { command: '/nodegroup', workspaceUrl: 'https://example.slack.com/' };

const linesOf = ({ choice, drain }) => drainLines({ steps: [{ kind: 'drain', choice, drain }] }, STYLE);

test('a drain from its card to a stop whose uncordon fails', async () => {
  const world = new World('1/3/5', { a: ['api'], b: ['web', 'web'], c: ['web', 'web', 'web', 'api'] });
  world.budget('quorum', 'web', 5);
  await world.begin(1).runFor(10_000);
  expect(choiceLines(world.choice)).toEqual([
    '🔻 Drains and removes 2 nodes, with 3 pods to move:',
    '• ip-a · a · 1 pod',
    '• ip-b · a · 2 pods',
    'The other nodes likely have room for the pods.',
    'Budgets that will slow it: shop/quorum.',
  ]);
  expect(linesOf(world)).toEqual([
    '⏳ Draining ip-b, node 2 of 2.',
    'Waiting: The budget shop/quorum allows no eviction for now.',
    'Removed so far: ip-a.',
  ]);
  world.network = () => DOWN;
  world.stop();
  await world.runFor(1000);
  expect(linesOf(world)).toEqual([
    'The drain stopped. Stop was pressed.',
    'Drained and removed 1 node: ip-a.',
    '1 pod had been moved.',
    '⚠️ I could not uncordon ip-b. I keep trying, and the thread has the kubectl command.',
  ]);
});

test('a card names each of a hundred workloads that will be down', () => {
  const names = Array.from({ length: 100 }, (_, index) => `preview-app-${index}`);
  const text = choiceLines(new World('1/2/5', { a: names, b: [] }).begin(['a']).choice).join('\n');
  expect(text.match(/shop\/preview-app-\d+/g)).toHaveLength(100);
});

test('hundreds of nodes and hostile names stay short, and stay text', () => {
  const keys = Array.from({ length: 450 }, (_, index) => `10-100-100-${index}`);
  const world = new World('0/450/450', Object.fromEntries(keys.map((key) => [key, []])));
  const pods = keys.map((key) => podOf(`<!channel>${key}${'x'.repeat(240)}`, key, { hasEmptyDir: true }));
  world.pods.push(...pods);
  world.nodes.push(nodeNamed('spare', { allocatable: { cpu: 9000, pods: 900 } }));
  const { choice } = world.begin(0);
  const [full, compact] = [choiceLines(choice).join('\n'), compactChoiceLines(choice).join('\n')];
  expect(full).toMatch(/450 nodes.*and \d+ more/s);
  expect(full + compact).not.toContain('<');
  expect(full.length).toBeLessThan(5000);
  expect(compact.length).toBeLessThan(700);
  expect(JSON.stringify(choice).length).toBeLessThan(200_000);
});
