// Whatever is suggested, in a refusal or on a card, parses, keeps the intent and is not refused.

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { awsFleet } from '../../src/aws/fleet.ts';
import { parseConfig } from '../../src/config/file.ts';
import { absoluteSizes } from '../../src/core/command/command.ts';
import { refusalText } from '../../src/core/phrase.ts';
import { durationOf, endTimeOf, hasStartTime } from '../../src/core/request/timing.ts';
import { transcribe } from '../../src/sandbox/slack/transcript.ts';
import { TOKENS } from '../../src/sandbox/slack/workspace.ts';
import { renderCard } from '../../src/slack/cards/card.ts';
import { identify, slackClient } from '../../src/slack/client.ts';
import { slackDirectory } from '../../src/slack/directory.ts';
import { message } from '../../src/slack/text.ts';
import { readTyped } from '../../src/workflow/commands/bare-group.ts';
import { draft } from '../../src/workflow/commands/draft.ts';
import { withWorkingOffers } from '../../src/workflow/commands/offers.ts';
import { proposalOf } from '../../src/workflow/commands/typed.ts';
import { APPROVER, CHANNEL, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

const STYLE = { command: '/nodegroup', workspaceUrl: 'https://sandbox.invalid/' };
const CALLER = { user: ONCALL, channel: CHANNEL };
const GROUPS = { 'web-a': '2/4/10', 'web-b': '1/6/6', system: '2/2/4', empty: '0/0/2', huge: '1/25/30' };

/** Each target as typed, and the groups that it matches. */
const TARGETS = [
  ...Object.keys(GROUPS).map((name) => [`prod/${name}`, [name]]),
  ['prod/web-*', ['web-a', 'web-b']],
  ['prod/*,!system,!huge', ['empty', 'web-a', 'web-b']],
  ['prod/web-a,system', ['system', 'web-a']],
  ['prdo/wbe-a', ['web-a']],
  ['prod/emtpy,sytsem', ['empty', 'system']],
  ['prod/web-*,!wbe-b', ['web-a']],
];
const size = fc.oneof(fc.constantFrom('0', '1', '3', '5', '8', '12', '22'), fc.constantFrom('+2', '-1'));
const anyCommand = fc.record({
  target: fc.constantFrom(...TARGETS),
  sizes: fc
    .record({ min: size, desired: size, max: size }, { requiredKeys: [] })
    .filter((one) => Object.keys(one).length > 0),
  time: fc.constantFrom('', '', 'for=90m', 'until=tomorrow 18:00', 'at=tomorrow 06:00 for=2h'),
  reason: fc.constantFrom('', 'reason=spring sale', 'reason="set max=3 later"', "reason=it's <b> & *so*"),
});

/** The bot's own adapters, so that a command can be drafted without a card being posted. */
async function contextOn(stage) {
  const options = { botToken: TOKENS.bot, apiUrl: stage.slack.apiUrl, warn() {} };
  const client = slackClient(options);
  const workspace = await identify(client);
  const prod = { region: 'eu-west-1', approvers: [APPROVER], maxGroupSize: 20, protect: ['system'] };
  return {
    config: parseConfig(JSON.stringify({ clusters: { prod } }), 'the test'),
    store: await stage.connect(),
    clock: { now: stage.now, sleep, uuid: randomUUID },
    fleet: awsFleet({ override: stage.aws.override }),
    directory: slackDirectory(client, () => workspace, options),
  };
}

async function answerTo(context, text) {
  const parsed = await readTyped(context, CALLER, text);
  const result = parsed.kind === 'refused' ? parsed : await draft(context, CALLER, proposalOf(context, parsed.command));
  const content = result.request
    ? renderCard(result.request, STYLE, context.clock.now())
    : message(refusalText((await withWorkingOffers(context, CALLER, result)).refusal), STYLE);
  return { ...result, command: parsed.command, text: transcribe(content, {}) };
}

test('over seeded commands, every suggestion gives a card for what was meant', async ({ empty: stage }) => {
  for (const [name, sizes] of Object.entries(GROUPS))
    stage.cloud[name === 'web-a' ? 'managedGroup' : 'selfManagedGroup'](`prod/${name}`, sizes);
  const context = await contextOn(stage);
  const tried = { refused: 0, drafted: 0 };
  const faults = [];

  for (const { target, sizes, time, reason } of fc.sample(anyCommand, { seed: 11, numRuns: 150 })) {
    const assigned = Object.entries(sizes).map((pair) => pair.join('='));
    const typed = ['scale', target[0], ...assigned, time, reason].join(' ');
    const first = await answerTo(context, typed);
    for (const [, suggested] of first.text.matchAll(/`\/nodegroup (.*?)`/g)) {
      tried[first.kind]++;
      const { request, text } = await answerTo(context, suggested);
      const check = (holds, what) => holds || faults.push(`${what}: ${typed} → ${suggested}`);
      check(request, text);
      if (!request) continue;

      check(request.reason === first.command.reason, 'the reason');
      check(durationOf(request) === first.command.forMs, 'the duration');
      check(hasStartTime(request) === time.includes('at='), 'the start');
      check(Boolean(endTimeOf(request)) === time.includes('until='), 'the end');
      const named = [...request.changes.map(({ resource }) => resource), ...request.unchanged].map(
        ({ label }) => label,
      );
      const leftOut = [...first.text.matchAll(/Without (\S+):|prod\/([\w-]+)(?:'s| is)/g)].flat();
      check(
        named.every((name) => target[1].includes(name)) &&
          target[1].every((name) => named.includes(name) || leftOut.includes(name)),
        'the groups',
      );
      if (first.request)
        check(!first.text.includes('To remove none') || !request.changes[0].preview.removed, 'a removal');
      else {
        const lead = sizes.desired ? 'desired' : sizes.min ? 'min' : 'max';
        const keeps = ({ preview: { before, after } }) => after[lead] === absoluteSizes(sizes, before)[lead];
        check(first.text.includes('a max of at least 1') || request.changes.every(keeps), 'the size');
      }
    }
  }
  expect(faults).toEqual([]);
  expect(Math.min(tried.refused, tried.drafted)).toBeGreaterThan(5);
});

test('a timed card does not suggest lowering a desired that could not be restored', async ({ empty: stage }) => {
  stage.cloud.selfManagedGroup('prod/huge', '5/25/30');
  const context = await contextOn(stage);
  expect((await answerTo(context, 'scale prod/huge min=1')).text).toContain('scale prod/huge min=1 desired=1');
  const { text } = await answerTo(context, 'scale prod/huge min=1 for=1h');
  expect(text).toContain('above maxGroupSize');
  expect(text).not.toContain('/nodegroup scale');
});

/** Each piece of text, and what a suggestion must hold to account for it. Nothing accounts for a piece without a pattern. */
const LOOSE_TARGETS = [
  ['prod/web', / prod\/web /],
  ['prod web', / prod\/web /],
  ['prod/wbe', / prod\/web /],
  ['web', / (prod\/)?web /],
  ['prod/web spot'],
];
const LOOSE_SIZES = [
  ...['0', '2', '8', '12'].flatMap((number) =>
    [number, `to ${number}`, `mix=${number}`].map((text) => [text, RegExp(`=${number}\\b`)]),
  ),
  ...['up 2', 'add 2 nodes', 'up by 2'].map((text) => [text, /desired=\+2\b/]),
  ['up 5', /desired=\+5\b/],
  ['up to 2', /desired=2\b/],
  ['up max=3', /max=3\b/],
  ['max12', /max=12\b/],
  ['-max 12', /max=12\b/],
  ['down 1', /desired=-1\b/, 'fewer'],
  ['down to 2', /desired=2\b/, 'fewer'],
  ['desird=2', /desired=2\b/, 'fewer'],
  ['max=1 0'],
  ['2 8'],
  ['double'],
];
const LOOSE_ENDS = [
  ...Array(4).fill(['', /^/]),
  ...['2h', 'for2h', 'for 2 hours'].map((text) => [text, /for=2h$/]),
  ['resaon=sale', /reason=sale$/],
  ['two hours'],
  ['overnight'],
  ['6pm'],
];

test('over seeded loose text, no suggestion drops a word, or removes nodes unless fewer were asked for', async ({
  empty: stage,
}) => {
  for (const name of ['web', 'spot']) stage.cloud.selfManagedGroup(`prod/${name}`, '1/6/9');
  const context = await contextOn(stage);
  const anyText = fc.tuple(...[LOOSE_TARGETS, LOOSE_SIZES, LOOSE_ENDS].map((pieces) => fc.constantFrom(...pieces)));
  const seen = { suggestions: 0, removals: 0, forms: 0 };

  for (const pieces of fc.sample(anyText, { seed: 21, numRuns: 200 })) {
    const typed = `scale ${pieces.map(([text]) => text).join(' ')}`;
    const { refusal } = await withWorkingOffers(context, CALLER, await readTyped(context, CALLER, typed));
    expect(Boolean(refusal.offer), typed).toBe(!refusal.form);
    if (refusal.form) seen.forms++;
    for (const suggested of refusal.offer?.commands ?? []) {
      const story = `${typed} → ${suggested}`;
      for (const [, accounted] of pieces) expect(accounted?.test(suggested), story).toBe(true);
      const { request } = await answerTo(context, suggested);
      expect(request.reason, story).toBe(typed.includes('resaon') ? 'sale' : undefined);
      expect(request.changes[0].preview.removed > 0, story).toBe(pieces[1][2] === 'fewer');
      seen.suggestions++;
      if (request.changes[0].preview.removed) seen.removals++;
    }
  }
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(5);
});
