// The handover command, and Share, which posts a handover in a channel.
import type { App, BlockAction } from '@slack/bolt';
import { type Refused, refuse, say } from '../../core/phrase.ts';
import { parseTyped } from '../../workflow/commands/bare-group.ts';
import { rateLimitRefusal } from '../../workflow/commands/rate-limit.ts';
import { type HandoverCommand, handover } from '../../workflow/handover/handover.ts';
import { admitMember, type Caller } from '../../workflow/roles.ts';
import { reportFailure } from '../client.ts';
import { NO_PREVIEWS } from '../messenger.ts';
import { renderHandover, renderSharedHandover, SHARE } from '../views/handover.ts';
import { type Asker, answer, askerOf, decline, faultRefusal, type Services } from './answer.ts';
import { publishHome } from './home.ts';

async function loadFor({ context }: Services, user: string, command: HandoverCommand) {
  const member = await admitMember(context, user);
  return member.kind === 'refused' ? member : handover(context, command);
}

export async function showHandover(services: Services, asker: Asker, command: HandoverCommand) {
  const found = await loadFor(services, asker.user, command);
  if (found.kind === 'refused') return found;
  await answer(services, asker, renderHandover(found, { style: services.style, now: services.context.clock.now() }));
  return undefined;
}

/** Reads everything again, since the private answer may be hours old. `text` is the command that made that answer. */
async function share(services: Services, { user, channel }: Caller, text = 'handover'): Promise<Refused | undefined> {
  const { context, client, style, options } = services;
  const parsed = (await rateLimitRefusal(context, user)) ?? parseTyped(context, text);
  if (parsed.kind === 'refused') return parsed;
  if (parsed.command.verb !== 'handover') return undefined;
  const checkpoint = context.store.checkpoint();
  const found = await loadFor(services, user, parsed.command);
  if (found.kind === 'refused') return found;
  const content = renderSharedHandover(found, { style, now: context.clock.now() }, user);
  if (found.records) await checkpoint?.replicated();
  try {
    await client.chat.postMessage({ channel, ...content, ...NO_PREVIEWS });
    return undefined;
  } catch (error) {
    const failure = reportFailure(options, 'sharing a handover', error);
    const advice = failure.kind === 'barred' ? 'Invite me there, and share again.' : 'If it is not there, share again.';
    return refuse(
      'not-shared',
      say`Slack did not confirm the handover in ${{ channel }} (${failure.error}). ${advice}`,
    );
  }
}

export function listenForShare(app: App, services: Services) {
  const onFault = faultRefusal(services, 'sharing a handover');
  app.action<BlockAction>(SHARE, async ({ ack, body, action }) => {
    await ack();
    if (action.type === 'button') {
      const asker = askerOf(body);
      const refused = await share(services, asker, action.value).catch(onFault);
      if (refused) await decline(services, asker, refused);
    } else if (action.type === 'conversations_select') {
      const caller = { user: body.user.id, channel: action.selected_conversation };
      const refused = await share(services, caller).catch(onFault);
      const outcome = refused?.refusal.text ?? say`I posted the handover in ${{ channel: caller.channel }}.`;
      await publishHome(services, caller.user, outcome);
    }
  });
}
