// What `doctor` asks of Slack. Reads only.
import { failureOf, identify, type SlackOptions, slackClient } from './client.ts';
import { slackDirectory } from './directory.ts';

export const SCOPES = ['commands', 'chat:write', 'users:read', 'usergroups:read'];

export async function inspectSlack(options: SlackOptions) {
  const client = slackClient(options);
  try {
    const workspace = await identify(client);
    return { workspace, directory: slackDirectory(client, workspace, options) };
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
