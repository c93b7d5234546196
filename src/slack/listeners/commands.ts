import type { App } from '@slack/bolt';
import type { Command } from '../../core/command/command.ts';
import { parseCommand } from '../../core/command/parse.ts';
import type { Refused } from '../../core/phrase.ts';
import { changeFreeze } from '../../workflow/freeze.ts';
import { history } from '../../workflow/history.ts';
import { paceRefusal } from '../../workflow/pace.ts';
import { scale } from '../../workflow/propose.ts';
import { undo } from '../../workflow/revisit.ts';
import { admitMember } from '../../workflow/roles.ts';
import { status } from '../../workflow/status.ts';
import { message } from '../text.ts';
import { renderHelp } from '../views/help.ts';
import { renderHistory } from '../views/history.ts';
import { renderStatus } from '../views/status.ts';
import { type Asker, answer, apology, type Desk, decline } from './answer.ts';
import { openForm } from './form.ts';

async function look(desk: Desk, asker: Asker, command: Extract<Command, { verb: 'status' | 'history' }>) {
  const { context, style } = desk;
  const member = await admitMember(context, asker.user);
  if (member.kind === 'refused') return member;
  const found = await (command.verb === 'status' ? status : history)(context, command.target);
  if (found.kind === 'refused') return found;
  await answer(desk, asker, found.kind === 'history' ? renderHistory(found, style) : renderStatus(found, style));
  return undefined;
}

async function run(desk: Desk, asker: Asker, text: string, triggerId: string): Promise<Refused | undefined> {
  const { context, style } = desk;
  const caller = { user: asker.user, channel: asker.channel };
  const typedAt = context.clock.now();
  const parsed = (await paceRefusal(context, asker.user)) ?? parseCommand(text);
  if (parsed.kind === 'refused') return parsed;

  const { command } = parsed;
  switch (command.verb) {
    case 'help':
      return void (await answer(desk, asker, renderHelp(style)));
    case 'form':
      return openForm(desk, asker, triggerId);
    case 'status':
    case 'history':
      return look(desk, asker, command);
    case 'freeze':
    case 'unfreeze': {
      const result = await changeFreeze(context, caller, command);
      if (result.kind === 'refused') return result;
      return result.unannounced && void (await answer(desk, asker, message(result.unannounced, style), 'in_channel'));
    }
    case 'scale':
    case 'undo': {
      const result = await (command.verb === 'scale'
        ? scale(context, caller, command)
        : undo(context, caller, command));
      return result.kind === 'refused' ? result : void desk.cardPosted(context.clock.now() - typedAt);
    }
  }
}

export function listenForCommands(app: App, desk: Desk) {
  app.command(desk.style.command, async ({ ack, command }) => {
    await ack();
    const asker = { user: command.user_id, channel: command.channel_id, responseUrl: command.response_url };
    const refused = await run(desk, asker, command.text ?? '', command.trigger_id).catch(
      apology(desk, 'handling a command'),
    );
    if (refused) await decline(desk, asker, refused);
  });
}
