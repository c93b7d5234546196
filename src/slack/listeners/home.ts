import type { App } from '@slack/bolt';
import { home } from '../../workflow/commands/home.ts';
import { admitMember } from '../../workflow/roles.ts';
import { reportFailure } from '../client.ts';
import { message } from '../text.ts';
import { renderHome } from '../views/home.ts';
import { faultRefusal, type Services } from './answer.ts';

export function listenForHome(app: App, services: Services) {
  const { context, client, style, options } = services;
  app.event('app_home_opened', async ({ event: { user, tab } }) => {
    if (tab !== 'home') return;
    const member = await admitMember(context, user);
    const found =
      member.kind === 'refused'
        ? member
        : await home(context, user).catch(faultRefusal(services, 'drawing the App Home'));
    const view =
      'refusal' in found
        ? { type: 'home' as const, blocks: message(found.refusal.text, style).blocks }
        : renderHome(found, style, context.clock.now());
    await client.views
      .publish({ user_id: user, view })
      .catch((error) => reportFailure(options, 'publishing the App Home', error));
  });
}
