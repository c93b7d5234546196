import type { App } from '@slack/bolt';
import { changesSomething, isFirstDelivery } from '../../workflow/commands/deliveries.ts';
import { decline, faultRefusal, type Services } from './answer.ts';

/** Lets only the first delivery of a command that changes something reach its listener. */
export function dropReplays(app: App, services: Services) {
  const { context, options, style } = services;
  app.use(async (args) => {
    if (!('command' in args)) return args.next();
    const { command, text = '', trigger_id, user_id, channel_id, response_url } = args.command;
    if (command !== style.command || !trigger_id || !changesSomething(context, text)) return args.next();
    // The store may take longer than the 3 s that Slack waits for an acknowledgement.
    await args.ack();
    const isFirst = await isFirstDelivery(context, trigger_id).catch(faultRefusal(services, 'handling a command'));
    if (isFirst === true) return args.next();
    if (isFirst === false) return options.warn(`A command from ${user_id} was delivered again, and is ignored`);
    await decline(services, { user: user_id, channel: channel_id, responseUrl: response_url }, isFirst);
  });
}
