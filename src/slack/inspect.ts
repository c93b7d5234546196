// What `doctor` asks of Slack. It leaves no message.
import { failureOf, identify, type SlackOptions, slackClient } from './client.ts';
import { slackDirectory } from './directory.ts';

export const SCOPES = ['commands', 'chat:write', 'users:read', 'usergroups:read'];

export async function inspectSlack(options: SlackOptions) {
  const client = slackClient(options);
  try {
    const workspace = await identify(client);
    return { workspace, directory: slackDirectory(client, () => workspace, options) };
  } catch (error) {
    return failureOf(error);
  }
}

/** Asks for a socket's URL, and never connects to it. */
export const appTokenError = (options: SlackOptions, appToken: string) =>
  slackClient({ ...options, botToken: appToken })
    .apps.connections.open()
    .then(
      () => undefined,
      (error) => failureOf(error).error,
    );

/**
 * Edits a message that cannot exist, which needs no scope to read channels. Slack hides a private channel from a bot
 * that is not in it, but need not say so of a public one.
 */
export async function channelError(options: SlackOptions, channel: string): Promise<string | undefined> {
  const error = await slackClient(options)
    .chat.update({ channel, ts: '1000000000.000000', text: 'nodegroup-bot doctor' })
    .then(
      () => undefined,
      (thrown) => failureOf(thrown).error,
    );
  return error === 'message_not_found' ? undefined : error;
}
