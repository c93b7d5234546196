// The Bolt app, on either kind of connection.

import type { RequestListener } from 'node:http';
import { App, HTTPReceiver, SocketModeReceiver } from '@slack/bolt';
import { EnvHttpProxyAgent, getGlobalDispatcher } from 'undici';
import { clientOptions, type SlackOptions } from './client.ts';
import type { Services } from './listeners/answer.ts';
import { listenForClicks } from './listeners/clicks.ts';
import { listenForCommands } from './listeners/commands.ts';
import { listenForForm } from './listeners/form.ts';
import { listenForShare } from './listeners/handover.ts';
import { listenForHome } from './listeners/home.ts';

export type SlackCredentials = { appToken?: string; signingSecret?: string };

type Connection = {
  receiver: HTTPReceiver | SocketModeReceiver;
  requestListener?: RequestListener;
  open(): Promise<unknown>;
  isOpen(): boolean;
  close(): Promise<unknown>;
};

function overSocket(appToken: string, options: SlackOptions): Connection {
  const base = clientOptions(options);
  // If fetching a new socket URL gave up, the library would crash the process; so it never gives up.
  const reconnecting = {
    ...base,
    rejectRateLimitedCalls: false,
    retryConfig: { forever: true, minTimeout: 500, maxTimeout: 10_000 },
  };
  const dispatcher = getGlobalDispatcher();
  const receiver = new SocketModeReceiver({
    appToken,
    // Without a proxy, the library's own dispatcher is better: it can destroy a socket that has gone silent.
    dispatcher: dispatcher instanceof EnvHttpProxyAgent ? dispatcher : undefined,
    logger: base.logger,
    installerOptions: { clientOptions: reconnecting },
  });
  const { client } = receiver;
  return {
    receiver,
    open: () => client.start(),
    isOpen: () => client.websocket?.isActive() ?? false,
    close: () => client.disconnect(),
  };
}

function overHttp(signingSecret: string, options: SlackOptions): Connection {
  const receiver = new HTTPReceiver({ signingSecret, logger: clientOptions(options).logger });
  // The bot's own server owns the port.
  return {
    receiver,
    requestListener: receiver.requestListener,
    open: async () => {},
    isOpen: () => true,
    close: async () => {},
  };
}

export function slackApp(services: Services, { appToken, signingSecret = '' }: SlackCredentials) {
  const { options, context } = services;
  const connection = appToken ? overSocket(appToken, options) : overHttp(signingSecret, options);
  const app = new App({
    receiver: connection.receiver,
    // The bot checks the token itself. Given as `token`, Bolt would check it again and crash on a failure.
    authorize: async () => ({ botToken: options.botToken }),
    logger: clientOptions(options).logger,
    clientOptions: clientOptions(options),
    convoStore: false,
  });

  const handling = new Set<Promise<void>>();
  app.use(async ({ next }) => {
    const handled = next().catch((error) => context.observer.fault(error, 'handling a Slack payload'));
    handling.add(handled);
    await handled;
    handling.delete(handled);
  });
  for (const listen of [listenForCommands, listenForClicks, listenForForm, listenForHome, listenForShare])
    listen(app, services);

  /** Waits for everything that was acknowledged to be dealt with. */
  const drain = () => Promise.all(handling);
  return { ...connection, drain };
}
