import type { App } from '@slack/bolt';
import type { HomeView } from '@slack/types';
import type { Phrase } from '../../core/phrase.ts';
import { home } from '../../workflow/commands/home.ts';
import { handover } from '../../workflow/handover/handover.ts';
import { admitMember } from '../../workflow/roles.ts';
import { reportFailure } from '../client.ts';
import { message } from '../text.ts';
import { renderHome } from '../views/home.ts';
import { faultRefusal, type Services } from './answer.ts';

async function drawHome({ context, style }: Services, user: string, shareOutcome?: Phrase) {
  const member = await admitMember(context, user);
  if (member.kind === 'refused') return member;
  const [own, leftBehind] = await Promise.all([home(context, user), handover(context, { verb: 'handover' })]);
  if (leftBehind.kind === 'refused') return leftBehind;
  return renderHome(own, leftBehind, { style, now: context.clock.now() }, shareOutcome);
}

/** `shareOutcome` says what became of a Share, since the App Home has no other place for an answer. */
export async function publishHome(services: Services, user: string, shareOutcome?: Phrase) {
  const { client, style, options } = services;
  const drawn = await drawHome(services, user, shareOutcome).catch(faultRefusal(services, 'drawing the App Home'));
  const view: HomeView =
    'refusal' in drawn ? { type: 'home', blocks: message(drawn.refusal.text, style).blocks } : drawn;
  await client.views
    .publish({ user_id: user, view })
    .catch((error) => reportFailure(options, 'publishing the App Home', error));
}

export function listenForHome(app: App, services: Services) {
  app.event('app_home_opened', async ({ event: { user, tab } }) => {
    if (tab === 'home') await publishHome(services, user);
  });
}
