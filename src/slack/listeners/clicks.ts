import type { App, BlockButtonAction } from '@slack/bolt';
import { oneLine } from '../../core/command/tidy.ts';
import { DECISIONS } from '../../core/request/decisions.ts';
import { type Click, decide } from '../../workflow/decide.ts';
import { revisit } from '../../workflow/revisit.ts';
import { readButtonValue } from '../cards/buttons.ts';
import { reportFailure } from '../client.ts';
import { INPUT, REASON_FORM, renderReasonForm } from '../views/form.ts';
import { type Asker, apology, type Desk, decline } from './answer.ts';

const askerOf = ({ user, channel, container, response_url }: BlockButtonAction): Asker => ({
  user: user.id,
  channel: channel?.id ?? container.channel_id,
  responseUrl: response_url,
});

const decided = (desk: Desk, click: Click) =>
  decide(desk.context, click).catch((error) => apology(desk, 'handling a click')(error).refusal);

function askForReason({ client, options }: Desk, asker: Asker, click: Click, trigger_id: string): Promise<boolean> {
  return client.views.open({ trigger_id, view: renderReasonForm(JSON.stringify({ asker, click })) }).then(
    () => true,
    (error) => !reportFailure(options, 'asking for a reason', error),
  );
}

export function listenForClicks(app: App, desk: Desk) {
  for (const action of DECISIONS) {
    app.action<BlockButtonAction>(action, async ({ ack, body, action: { value } }) => {
      await ack();
      const asker = askerOf(body);
      const click = { action, ...readButtonValue(value), user: asker.user, cardTs: body.message?.ts };
      const refusal = await decided(desk, click);
      if (refusal?.code === 'needs-reason' && (await askForReason(desk, asker, click, body.trigger_id))) return;
      if (refusal) await decline(desk, asker, { refusal });
    });
  }

  for (const verb of ['undo', 'extend'] as const) {
    app.action<BlockButtonAction>(verb, async ({ ack, body, action: { value } }) => {
      await ack();
      const asker = askerOf(body);
      const result = await revisit(desk.context, asker, verb, readButtonValue(value).id).catch(
        apology(desk, 'handling a click'),
      );
      if (result.kind === 'refused') await decline(desk, asker, result);
    });
  }

  app.view(REASON_FORM, async ({ ack, view, body }) => {
    const reason = oneLine(view.state.values.reason?.[INPUT]?.value ?? '');
    if (!reason)
      return ack({ response_action: 'errors', errors: { reason: 'Say why this cannot wait for an approver.' } });
    await ack();
    const { asker, click }: { asker: Asker; click: Click } = JSON.parse(view.private_metadata);
    const refusal = await decided(desk, { ...click, user: body.user.id, reason });
    if (refusal) await decline(desk, asker, { refusal });
  });
}
