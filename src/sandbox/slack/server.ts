// Slack's Web API and response URLs on loopback, for the real client.
import { randomUUID } from 'node:crypto';
import { type Incoming, json, serveOnLoopback, Traffic } from '../loopback.ts';
import { SlackError, TEAM, TOKENS, type Workspace } from './workspace.ts';

type Input = Partial<Record<string, string>>;
export type SlackCall = { action: string; input: Input };

const WORKSPACE_URL = 'https://sandbox.invalid/';
const TRIGGER_LIFE_MS = 3000;
const RESPONSE_URL_USES = 5;

function orSlackError<T>(value: T | undefined | false, error: string): T {
  if (!value) throw new SlackError(error);
  return value;
}

function methodsOf(workspace: Workspace): Partial<Record<string, (input: Input) => object>> {
  const { people, userGroups, channels, messages, modals, homes, triggers } = workspace;
  const contentOf = ({ text = '', blocks = '[]' }: Input) => ({ text, blocks: JSON.parse(blocks) });
  const joined = ({ channel = '' }: Input) => orSlackError(channels.has(channel) && channel, 'not_in_channel');
  const viewOf = ({ view = '' }: Input) => workspace.checked(JSON.parse(view));
  // The Web API cannot find ephemeral messages.
  const posted = (channel?: string, ts?: string) =>
    orSlackError(
      messages.find((one) => one.ts === ts && one.channel === channel && !one.only),
      'message_not_found',
    );

  return {
    'auth.test': () => ({
      url: WORKSPACE_URL,
      team: 'Sandbox',
      team_id: TEAM,
      bot_id: 'B0SANDBOX',
      user_id: 'U0SANDBOT',
    }),
    'chat.postMessage': (input) => ({
      ts: workspace.post({ ...contentOf(input), channel: joined(input), threadTs: input.thread_ts }).ts,
    }),
    'chat.postEphemeral': (input) => ({
      message_ts: workspace.post({ ...contentOf(input), channel: joined(input), only: input.user }).ts,
    }),
    'chat.update'(input) {
      const message = posted(input.channel, input.ts);
      return { ts: Object.assign(message, workspace.checked(contentOf(input))).ts };
    },
    'chat.getPermalink'(input) {
      const { channel, ts } = posted(input.channel, input.message_ts);
      return { channel, permalink: `${WORKSPACE_URL}archives/${channel}/p${ts.replace('.', '')}` };
    },
    'users.info'({ user: id = '' }) {
      const { name, zone = 'UTC', standing } = orSlackError(people.get(id), 'user_not_found');
      return {
        user: {
          id,
          team_id: standing === 'outsider' ? 'T0ELSEWHERE' : TEAM,
          real_name: name,
          profile: { display_name: name, real_name: name },
          tz: zone,
          is_restricted: standing === 'guest',
          deleted: standing === 'deactivated',
        },
      };
    },
    'usergroups.users.list': ({ usergroup = '' }) => ({
      users: orSlackError(userGroups.get(usergroup), 'no_such_subteam').members,
    }),
    'views.open'(input) {
      const { trigger_id: id = '' } = input;
      const trigger = triggers.get(id);
      const { user } = orSlackError(
        trigger && Date.now() - trigger.at < TRIGGER_LIFE_MS && trigger,
        'expired_trigger_id',
      );
      triggers.delete(id);
      const hash = randomUUID();
      modals.set(user, { id, hash, view: viewOf(input) });
      return { view: { id, hash } };
    },
    'views.update'(input) {
      const modal = orSlackError(
        [...modals.values()].find(({ id }) => id === input.view_id),
        'not_found',
      );
      orSlackError(!input.hash || input.hash === modal.hash, 'hash_conflict');
      const { id, hash } = Object.assign(modal, { view: viewOf(input), hash: randomUUID() });
      return { view: { id, hash } };
    },
    'views.publish'(input) {
      homes.set(input.user_id ?? '', viewOf(input));
      return {};
    },
  };
}

function respond(workspace: Workspace, index: number, body: string) {
  const target = workspace.responseUrls[index];
  if (!target || ++target.uses > RESPONSE_URL_USES) return json({ ok: false, error: 'used_url' }, 404);
  const { text = '', blocks = [], response_type, replace_original, delete_original } = JSON.parse(body);
  if (target.clicked && delete_original) {
    const at = workspace.messages.indexOf(target.clicked);
    if (at >= 0) workspace.messages.splice(at, 1);
  } else if (target.clicked && replace_original !== false)
    Object.assign(target.clicked, workspace.checked({ text, blocks }));
  else
    workspace.post({
      text,
      blocks,
      channel: target.channel,
      only: response_type === 'in_channel' ? undefined : target.user,
    });
  return json({ ok: true });
}

/**
 * Counts a post, or returns false if the channel has reached its limit for this second. It uses real time, because the
 * Slack client waits in real time.
 */
function postLimiter(workspace: Workspace) {
  const posts = new Map<string, number[]>();
  return (channel = '') => {
    const recent = posts.get(channel)?.filter((at) => Date.now() - at < 1000) ?? [];
    const isTaken = recent.length < workspace.postsPerSecond;
    if (isTaken) posts.set(channel, [...recent, Date.now()]);
    return isTaken;
  };
}

/** `socketUrl` is what apps.connections.open returns. */
export async function startSlack(workspace: Workspace, socketUrl?: string) {
  const traffic = new Traffic<SlackCall>();
  const takesPost = postLimiter(workspace);
  const methods: ReturnType<typeof methodsOf> = {
    ...methodsOf(workspace),
    'apps.connections.open': () => ({ url: socketUrl }),
  };

  function handle({ url, headers, body }: Incoming) {
    const [, kind, name = ''] = url.pathname.split('/');
    if (kind === 'respond')
      return traffic.pass({ action: kind, input: {} }, () => respond(workspace, Number(name), body));

    const input = Object.fromEntries(new URLSearchParams(body));
    const token = input.token ?? headers.authorization?.replace('Bearer ', '');
    return traffic.pass({ action: name, input }, () => {
      try {
        orSlackError(token === (name.startsWith('apps.') ? TOKENS.app : TOKENS.bot), 'invalid_auth');
        if (name === 'chat.postMessage' && !takesPost(input.channel))
          return json({ ok: false, error: 'ratelimited' }, 429, { 'retry-after': '1' });
        const result = orSlackError(methods[name], 'unknown_method')(input);
        return json({ ok: true, ...result }, 200, { 'x-oauth-scopes': workspace.scopes.join() });
      } catch (error) {
        if (error instanceof SlackError) return json({ ok: false, error: error.message });
        throw error;
      }
    });
  }

  const server = await serveOnLoopback(handle);
  return { ...server, traffic, apiUrl: `${server.url}/api/` };
}
