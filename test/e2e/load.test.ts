// Load tests: work that outlasts a lease, and more messages than Slack's rate limit allows.
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE } from '../../src/core/duration.ts';
import { Shown } from '../support/shown.ts';
import { APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

const timeout = 3 * MINUTE;

test('two replicas finish 30 groups at 4.5 s a read, and write each once', { timeout }, async ({ empty: stage }) => {
  const groups = Array.from({ length: 30 }, (_, i) => stage.cloud.managedGroup(`prod/g${i}`, '1/2/4'));
  await Promise.all([stage.replica(), stage.replica()]);
  const card = await stage.card('scale prod/g* max=5');
  const slowly = (proceed, { action }) => (action.startsWith('Describe') ? sleep(4500).then(proceed) : proceed());
  stage.aws.traffic.intercept('*', slowly, Infinity);
  await card.click(APPROVER, 'approve');
  await card.says('✅ Applied', 2 * MINUTE);
  expect(groups.map(({ sizes, writes }) => [sizes, writes.length])).toEqual(groups.map(() => ['1/2/5', 1]));
});

test('at one post a second, each of 40 people gets a card, and one only', { timeout }, async ({ stage }) => {
  const people = Array.from({ length: 40 }, (_, i) => `U0PERSON${i}`);
  for (const [i, id] of people.entries()) {
    stage.workspace.people.set(id, { name: `person${i}` });
    stage.cloud.selfManagedGroup(`prod/g${i}`, '1/2/4');
  }
  stage.workspace.postsPerSecond = 1;
  // Slack shares this process with the bot, so on a busy machine 40 look-ups at once would time out.
  for (const [i, id] of people.entries()) await stage.type(id, `scale prod/g${i} max=5`);
  const cards = () => stage.workspace.messages.filter(({ only }) => !only);
  const told = () => stage.workspace.messages.filter(({ only }) => only).map(({ text }) => text);
  await until(
    () => `the cards. There are ${cards().length}, and people were told:\n${[...new Set(told())].join('\n')}`,
    () => cards().length >= people.length,
    2 * MINUTE,
  );
  await stage.idle();
  expect(cards().map((card) => new Shown(stage, card).buttons[0])).toEqual(people.map(() => 'approve'));
  expect(told().join()).toContain('Your card follows within 2 minutes');
  // If each card were retried every second, there would be about 800 calls.
  expect(stage.calls('chat.postMessage').length).toBeLessThan(300);
});
