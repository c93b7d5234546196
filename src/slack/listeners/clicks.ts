import type { App, BlockButtonAction, ViewOutput } from '@slack/bolt';
import type { ModalView } from '@slack/types';
import { DECISIONS } from '../../core/approval/clicks.ts';
import { oneLine } from '../../core/command/text.ts';
import { isReason } from '../../core/command/values.ts';
import { type ButtonClick, type ButtonHandler, onExtend, onUndo } from '../../workflow/commands/buttons.ts';
import { type CardClick, decide } from '../../workflow/commands/decide.ts';
import { onRaise } from '../../workflow/commands/raise.ts';
import { onReapply } from '../../workflow/commands/reapply.ts';
import { onReplace } from '../../workflow/commands/replace-button.ts';
import { stopRequest } from '../../workflow/commands/stop.ts';
import { onWakeButton } from '../../workflow/commands/wake.ts';
import { readButtonValue } from '../cards/buttons.ts';
import { reportFailure } from '../client.ts';
import { message } from '../text.ts';
import { BUTTON_REASON_FORM, INPUT, REASON_FORM, renderButtonReasonForm, renderReasonForm } from '../views/form.ts';
import { SLEEP_BUTTONS } from '../views/sleep.ts';
import { type Asker, answer, askerOf, decline, faultRefusal, reportOpened, type Services } from './answer.ts';

/** The buttons that make a new card, by action id. */
const BUTTONS = {
  undo: onUndo,
  extend: onExtend,
  raise: onRaise,
  reapply: onReapply,
  replace: onReplace,
} satisfies Record<string, ButtonHandler>;
type ButtonId = keyof typeof BUTTONS;

const handleDecision = (services: Services, click: CardClick) =>
  decide(services.context, click).catch((error) => faultRefusal(services, 'handling a click')(error).refusal);

const handleButton = (services: Services, id: ButtonId, press: ButtonClick) =>
  BUTTONS[id](services.context, press).catch(faultRefusal(services, 'handling a click'));

/** Opens the modal that asks for a reason, and returns whether it opened. */
const ask = ({ client, options }: Services, trigger_id: string, view: ModalView) =>
  client.views.open({ trigger_id, view }).then(
    () => true,
    (error) => !reportFailure(options, 'asking for a reason', error),
  );

const reasonIn = (view: ViewOutput) => [oneLine(view.state.values.reason?.[INPUT]?.value ?? '')].find(isReason);
const noReason = (reason: string) => ({ response_action: 'errors' as const, errors: { reason } });

function listenForDecisions(app: App, services: Services) {
  for (const action of DECISIONS) {
    app.action<BlockButtonAction>(action, async ({ ack, body, action: { value } }) => {
      await ack();
      const asker = askerOf(body);
      const click = { action, ...readButtonValue(value), user: asker.user, cardTs: body.message?.ts };
      const refusal = await handleDecision(services, click);
      const question = renderReasonForm(JSON.stringify({ asker, click }));
      if (refusal?.code === 'needs-reason' && (await ask(services, body.trigger_id, question))) return;
      if (refusal) await decline(services, asker, { refusal });
    });
  }

  app.action<BlockButtonAction>('stop', async ({ ack, body, action: { value } }) => {
    await ack();
    const asker = askerOf(body);
    const refused = await stopRequest(services.context, readButtonValue(value).id, asker.user).catch(
      faultRefusal(services, 'handling a click'),
    );
    if (refused) await decline(services, asker, refused);
  });

  app.view(REASON_FORM, async ({ ack, view, body }) => {
    const reason = reasonIn(view);
    if (!reason) return ack(noReason('Say why this cannot wait for an approver.'));
    await ack();
    const { asker, click }: { asker: Asker; click: CardClick } = JSON.parse(view.private_metadata);
    const refusal = await handleDecision(services, { ...click, user: body.user.id, reason });
    if (refusal) await decline(services, asker, { refusal });
  });
}

function listenForButtons(app: App, services: Services) {
  for (const id of Object.keys(BUTTONS) as ButtonId[]) {
    app.action<BlockButtonAction>(id, async ({ ack, body, action: { value = '' } }) => {
      await ack();
      const asker = askerOf(body);
      const result = await handleButton(services, id, { user: asker.user, channel: asker.channel, value });
      const isAsked = result.kind === 'refused' && result.refusal.code === 'ask-reason';
      if (
        isAsked &&
        (await ask(services, body.trigger_id, renderButtonReasonForm(JSON.stringify({ asker, id, value }))))
      )
        return;
      await reportOpened(services, asker, result);
    });
  }

  app.view(BUTTON_REASON_FORM, async ({ ack, view, body }) => {
    const reason = reasonIn(view);
    if (!reason) return ack(noReason('Say why the change is needed.'));
    await ack();
    const { asker, id, value }: { asker: Asker; id: ButtonId; value: string } = JSON.parse(view.private_metadata);
    await reportOpened(
      services,
      asker,
      await handleButton(services, id, { user: body.user.id, channel: asker.channel, value, reason }),
    );
  });
}

function listenForWakes(app: App, services: Services) {
  for (const id of Object.keys(SLEEP_BUTTONS)) {
    app.action<BlockButtonAction>(id, async ({ ack, body, action: { value = '' } }) => {
      await ack();
      const asker = askerOf(body);
      const click = { user: asker.user, channel: asker.channel, value };
      const result = await onWakeButton(services.context, click).catch(faultRefusal(services, 'handling a click'));
      if (result.kind === 'refused') await decline(services, asker, result);
      else await answer(services, asker, message(result.text, services.style));
    });
  }
}

export function listenForClicks(app: App, services: Services) {
  listenForWakes(app, services);
  listenForDecisions(app, services);
  listenForButtons(app, services);
}
