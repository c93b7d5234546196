// Tests the sandbox's Slack through the real Slack client.
import { WebClient } from '@slack/web-api';
import { expect, onTestFinished, test } from 'vitest';
import { startSlack } from '../../src/sandbox/slack/server.ts';
import { transcribe } from '../../src/sandbox/slack/transcript.ts';
import { slackUserActions } from '../../src/sandbox/slack/user-actions.ts';
import { TOKENS, Workspace } from '../../src/sandbox/slack/workspace.ts';

const plain = (text) => ({ type: 'plain_text', text });

async function start() {
  const [workspace, sent] = [new Workspace(), []];
  workspace.people.set('U1', { name: 'ana', zone: 'Asia/Tokyo' }).set('U2', { name: 'bo' });
  workspace.channels.set('C1', 'one').set('C2', 'two');
  const slack = await startSlack(workspace);
  onTestFinished(slack.stop);
  const client = new WebClient(TOKENS.bot, {
    slackApiUrl: slack.apiUrl,
    rejectRateLimitedCalls: true,
    retryConfig: { retries: 0 },
  });
  const slackUser = slackUserActions(workspace, slack.url, async ({ payload }) => sent.push(payload) && {});
  return { workspace, client, slackUser, sent, post: (channel) => client.chat.postMessage({ channel, text: 'a' }) };
}

test('a person has a name and a zone', async () => {
  const { client } = await start();
  expect((await client.users.info({ user: 'U1' })).user).toMatchObject({
    tz: 'Asia/Tokyo',
    real_name: 'ana',
    profile: { display_name: 'ana' },
  });
  expect((await client.users.info({ user: 'U2' })).user.tz).toBe('UTC');
});

test('a deleted message has no permalink, and its ts is not used again', async () => {
  const { workspace, client, post } = await start();
  const { ts } = await post('C1');
  const link = () => client.chat.getPermalink({ channel: 'C1', message_ts: ts });
  expect((await link()).permalink).toContain(`/archives/C1/p${ts.replace('.', '')}`);
  workspace.messages.pop();
  await post('C1');
  await expect(link()).rejects.toThrow('message_not_found');
});

test('a channel answers 429 once it has reached its limit of posts per second', async () => {
  const { workspace, post } = await start();
  workspace.postsPerSecond = 1;
  const results = await Promise.allSettled(['C1', 'C1', 'C2'].map(post));
  expect(results.flatMap(({ reason }) => reason?.retryAfter ?? [])).toEqual([1]);
  expect(workspace.messages.map(({ channel }) => channel).sort()).toEqual(['C1', 'C2']);
});

test('a view takes no update with a stale hash', async () => {
  const { workspace, client, slackUser, sent } = await start();
  const view = (label) => ({
    type: 'modal',
    title: plain('Form'),
    blocks: [
      { type: 'input', block_id: 'at', label: plain(label), element: { type: 'datetimepicker', action_id: 'at' } },
    ],
  });
  await slackUser.type('U1', 'C1', '');
  await client.views.open({ trigger_id: sent[0].trigger_id, view: view('First') });
  await slackUser.pick('U1', 'at', {});
  const { id: view_id, hash, state } = sent[1].view;
  expect(state.values.at.at.selected_date_time).toBeNull();
  await client.views.update({ view_id, hash, view: view('Second') });
  await expect(client.views.update({ view_id, hash, view: view('Third') })).rejects.toThrow('hash_conflict');
  expect(transcribe(workspace.modals.get('U1').view, {})).toBe('Second: (date and time)');
});
