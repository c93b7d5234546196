// Text that is not quite a command, from the slash command to the card or the form.

import { transcribe } from '../../src/sandbox/slack/transcript.ts';
import { awsError } from '../support/faults.ts';
import { GUEST, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

const commandsIn = (text) => [...text.matchAll(/`\/nodegroup (.*?)`/g)].map(([, command]) => command);

/** Only prod has search. Both clusters have web. */
async function twoClusters(stage) {
  await stage.start({ clusters: { prod: { region: 'eu-west-1' }, staging: { region: 'eu-west-1' } } });
  for (const name of ['prod/web', 'staging/web']) stage.cloud.managedGroup(name, '1/6/9');
  return stage.cloud.managedGroup('prod/search', '1/3/5');
}

test('a group that only one cluster has needs no cluster', async ({ empty: stage }) => {
  const search = await twoClusters(stage);
  await stage.apply('scale search max=8 for=1h reason=load');
  expect(search.sizes).toBe('1/3/8');
  expect(await stage.privately('status search')).toMatch(/prod\/search.*1\/3\/8/s);
  expect((await stage.card('undo search')).text).toMatch(/prod\/search.*max +8 +→ +5/s);
  expect(await stage.privately('scale web max=8', GUEST)).not.toMatch(/prod|staging/);
});

test('a group that several clusters have gets a command for each', async ({ empty: stage }) => {
  await twoClusters(stage);
  expect(commandsIn(await stage.privately('scale web max=12 for=1h'))).toEqual([
    'scale prod/web max=12 for=1h',
    'scale staging/web max=12 for=1h',
  ]);
  expect(commandsIn(await stage.privately('scale up web 2'))).toEqual([
    'scale prod/web desired=+2',
    'scale staging/web desired=+2',
  ]);
});

test('a group without its cluster does not resolve while a cluster is unread', async ({ empty: stage }) => {
  await twoClusters(stage);
  const denied = awsError('AccessDeniedException', 'no', 403);
  const denyStaging = (proceed, call) => (JSON.stringify(call).includes('staging') ? denied(proceed, call) : proceed());
  stage.aws.traffic.intercept('ListNodegroups', denyStaging, Infinity);

  const text = await stage.privately('scale web max=12');
  expect(text).toContain('"web" is in prod. I could not look for "web" in staging');
  expect(commandsIn(text)).toEqual(['scale prod/web max=12']);
  const unknown = await stage.type(ONCALL, 'scale batch max=12');
  expect([unknown.text, unknown.buttons]).toEqual([expect.stringContaining('"batch" in staging'), ['form']]);
});

test('a name that is like no group gets the form, which keeps the rest of the command', async ({ empty: stage }) => {
  await twoClusters(stage);
  const answer = await stage.type(ONCALL, 'scale prod/nonesuch max=+2 for=90m reason=load');
  expect([commandsIn(answer.text), answer.buttons]).toEqual([[], ['form']]);
  await answer.click(ONCALL, 'form');
  const form = () => stage.workspace.modals.get(ONCALL)?.view ?? { blocks: [] };
  await until('the groups', () => transcribe(form(), {}).includes('search'));
  const card = await stage.next(() => stage.hands.submit(ONCALL, { 'groups:prod': ['search'] }));
  expect(card.text).toMatch(/prod\/search.*Reason: load.*max +5 +→ +7.*1h30m/s);
});

test('a refusal by policy gets no form', async ({ empty: stage }) => {
  await stage.start({ policy: { maxGroupSize: 10 } });
  stage.cloud.managedGroup('prod/web', '1/6/9');
  const answer = await stage.type(ONCALL, 'scale web max=50');
  expect([answer.text, answer.buttons]).toEqual([expect.stringContaining('maxGroupSize'), []]);
});

test('loose text gets only the commands that it plainly meant', async ({ stage, expect }) => {
  for (const name of ['web', 'spot']) stage.cloud.managedGroup(`prod/${name}`, '1/6/9');
  for (const [typed, ...commands] of [
    ['scale up prod/web 2', 'scale prod/web desired=+2'],
    ['scale up prod/web 5', 'scale prod/web desired=+5 max=11'],
    ['scale prod/web 2', 'scale prod/web min=2'],
    ['scale prod/web max=8 for2h', 'scale prod/web max=8 for=2h'],
    ['scale prod/web spot max=8'],
    ['scale up prod/web to 2'],
  ]) {
    const { text, buttons } = await stage.type(ONCALL, typed);
    expect.soft([commandsIn(text), buttons], text).toEqual([commands, commands.length ? [] : ['form']]);
  }
});

test("a percentage is of each group's own size, rounded away from zero", async ({ stage }) => {
  const groups = ['10/10/40', '3/3/40'].map((sizes, at) => stage.cloud.selfManagedGroup(`prod/web-${at}`, sizes));
  const sizes = () => groups.map((group) => group.sizes).join(' ');
  await stage.apply('scale prod/web-* min=+50% max=-1%');
  await until(sizes, () => sizes() === '15/15/39 5/5/39');
});
