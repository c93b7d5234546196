import type { App } from '@slack/bolt';
import type { Command } from '../../core/command/command.ts';
import { locate } from '../../core/names.ts';
import type { Refused } from '../../core/phrase.ts';
import { readTyped } from '../../workflow/commands/bare-group.ts';
import { isReplay } from '../../workflow/commands/deliveries.ts';
import { changeFreeze } from '../../workflow/commands/freeze.ts';
import { history } from '../../workflow/commands/history.ts';
import { withWorkingOffers } from '../../workflow/commands/offers.ts';
import { proposeTyped } from '../../workflow/commands/propose.ts';
import { rateLimitRefusal } from '../../workflow/commands/rate-limit.ts';
import { explainDrain, proposeReplacement } from '../../workflow/commands/replace.ts';
import { wakeOrSleep } from '../../workflow/commands/wake.ts';
import { admitMember } from '../../workflow/roles.ts';
import { status } from '../../workflow/status/status.ts';
import { message } from '../text.ts';
import { renderHelp } from '../views/help.ts';
import { renderHistory } from '../views/history.ts';
import { renderStatus } from '../views/status.ts';
import { type Asker, answer, decline, faultRefusal, reportOpened, type Services } from './answer.ts';
import { backlogWaiter } from './backlog.ts';
import { openForm } from './form.ts';
import { showHandover } from './handover.ts';

async function showStatusOrHistory(
  services: Services,
  asker: Asker,
  command: Extract<Command, { verb: 'status' | 'history' }>,
) {
  const { context, style } = services;
  const member = await admitMember(context, asker.user);
  if (member.kind === 'refused') return member;
  const found = await (command.verb === 'status' ? status : history)(context, command.target);
  if (found.kind === 'refused') return found;
  const now = context.clock.now();
  await answer(
    services,
    asker,
    found.kind === 'history' ? renderHistory(found, style, now) : renderStatus(found, style, now),
  );
  return undefined;
}

/** Help must answer when nothing else does, so it names a group only if one is known already, and only to a member. */
async function help(services: Services, asker: Asker) {
  const { context, style } = services;
  const isMember = (await admitMember(context, asker.user)).kind === 'admitted';
  const { clusters } = context.config;
  const cluster = isMember ? (clusters.find(({ policy }) => !policy.readOnly) ?? clusters[0]) : undefined;
  const entries = (cluster && context.fleet.remembered(cluster)) ?? [];
  const group = entries.map((entry) => locate(entries, entry).label).find((label) => /^[\w-]{1,63}$/.test(label));
  await answer(services, asker, renderHelp(cluster?.alias ?? 'CLUSTER', group ?? 'GROUP', style));
}

async function run(services: Services, asker: Asker, text: string, triggerId: string): Promise<Refused | undefined> {
  const { context, style } = services;
  const caller = { user: asker.user, channel: asker.channel };
  const typedAt = context.clock.now();
  const parsed = (await rateLimitRefusal(context, asker.user)) ?? (await readTyped(context, caller, text));
  if (parsed.kind === 'refused') return withWorkingOffers(context, caller, parsed);

  const { command } = parsed;
  if (await isReplay(context, command, triggerId))
    return void services.options.warn(`A command from ${asker.user} was delivered again, and is ignored`);
  switch (command.verb) {
    case 'help':
      return void (await help(services, asker));
    case 'form':
      return openForm(services, asker, triggerId);
    case 'status':
    case 'history':
      return showStatusOrHistory(services, asker, command);
    case 'handover':
      return showHandover(services, asker, command);
    case 'freeze':
    case 'unfreeze': {
      const result = await changeFreeze(context, caller, command);
      if (result.kind === 'refused') return result;
      return (
        result.unannounced && void (await answer(services, asker, message(result.unannounced, style), 'in_channel'))
      );
    }
    case 'wake':
    case 'sleep': {
      const result = await wakeOrSleep(context, caller, command);
      return result.kind === 'refused' ? result : void (await answer(services, asker, message(result.text, style)));
    }
    case 'drain':
      return explainDrain(context, caller, command);
    case 'scale':
    case 'undo':
    case 'replace': {
      const result = await (command.verb === 'replace'
        ? proposeReplacement(context, caller, command)
        : proposeTyped(context, caller, command));
      if (result.kind === 'opened' && !result.isQueued) services.cardPosted(context.clock.now() - typedAt);
      return void (await reportOpened(services, asker, result));
    }
  }
}

export function listenForCommands(app: App, services: Services) {
  const afterBacklog = backlogWaiter();
  app.command(services.style.command, async ({ ack, command }) => {
    await ack();
    await afterBacklog();
    const asker = { user: command.user_id, channel: command.channel_id, responseUrl: command.response_url };
    const refused = await run(services, asker, command.text ?? '', command.trigger_id).catch(
      faultRefusal(services, 'handling a command'),
    );
    if (refused) await decline(services, asker, refused);
  });
}
