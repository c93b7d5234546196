// What people do in Slack, turned into the payloads that Slack sends.
import { randomUUID } from 'node:crypto';
import type { InputBlock, KnownBlock } from '@slack/types';
import { initialValuesOf } from '../page/inputs.ts';
import type { FormValues, Modal, Posted } from '../page/protocol.ts';
import type { Deliver } from './delivery.ts';
import { nodesOf } from './limits.ts';
import { TEAM, type Workspace } from './workspace.ts';

export const buttonsIn = ({ blocks }: Pick<Posted, 'blocks'>) =>
  nodesOf(blocks).filter(({ type }) => type === 'button');

/** The state of an input: the value that was entered, or else its initial value. */
function inputState(element: InputBlock['element'], given: FormValues[string] | undefined) {
  const chosen = [given ?? initialValuesOf(element)].flat().filter(Boolean);
  const options = chosen.map((value) => ({ value }));
  switch (element.type) {
    case 'plain_text_input':
      return { value: chosen[0] ?? null };
    case 'datetimepicker':
      return { selected_date_time: chosen.map(Number)[0] ?? null };
    case 'static_select':
      return { selected_option: options[0] ?? null };
    default:
      return { selected_options: options };
  }
}

function stateOf(blocks: KnownBlock[], values: FormValues) {
  const inputs = blocks.flatMap((block) => (block.type === 'input' ? block : []));
  const entries = inputs.map(({ block_id = '', element }) => {
    const { type, action_id = '' } = element;
    return [block_id, { [action_id]: { type, ...inputState(element, values[block_id]) } }];
  });
  return { values: Object.fromEntries(entries) };
}

export function slackUserActions(workspace: Workspace, slackUrl: string, deliver: Deliver, command = '/nodegroup') {
  function triggerAndResponseUrl(user: string, channel: string, clicked?: Posted) {
    const trigger_id = randomUUID();
    workspace.triggers.set(trigger_id, { user, at: Date.now() });
    const index = workspace.responseUrls.push({ user, channel, clicked, uses: 0 }) - 1;
    return { trigger_id, response_url: `${slackUrl}/respond/${index}` };
  }
  const interact = (user: string, payload: object) =>
    deliver({ type: 'interactive', payload: { team: { id: TEAM }, user: { id: user, team_id: TEAM }, ...payload } });

  function modalOf(user: string): Modal {
    const modal = workspace.modals.get(user);
    if (!modal) throw new Error(`${user} has no form open`);
    return modal;
  }
  const filled = ({ id, hash, view }: Modal, values: FormValues) => ({
    ...view,
    id,
    hash,
    state: stateOf(view.blocks, values),
  });

  return {
    type: (user: string, channel: string, text: string) =>
      deliver({
        type: 'slash_commands',
        payload: {
          command,
          text,
          team_id: TEAM,
          user_id: user,
          channel_id: channel,
          ...triggerAndResponseUrl(user, channel),
        },
      }),

    /** With a `value`, clicks the button as an outdated screen showed it, even if the message no longer has it. */
    click(user: string, message: Posted, actionId: string, value?: string) {
      const found = buttonsIn(message).find((one) => one.action_id === actionId && one.value === (value ?? one.value));
      if (!found && value === undefined) throw new Error(`That message has no ${actionId} button`);
      const button = found ?? { type: 'button', action_id: actionId, value };
      const { channel, ts, only, threadTs } = message;
      return interact(user, {
        type: 'block_actions',
        channel: { id: channel },
        container: { type: 'message', channel_id: channel, message_ts: ts, is_ephemeral: only !== undefined },
        // Slack keeps no copy of an ephemeral message to send along.
        message: only ? undefined : { ts, thread_ts: threadTs },
        actions: [button],
        ...triggerAndResponseUrl(user, channel, message),
      });
    },

    /** Changes an input that dispatches an action. */
    pick(user: string, block_id: string, values: FormValues) {
      const view = filled(modalOf(user), values);
      const [action_id] = Object.keys(view.state.values[block_id] ?? {});
      return interact(user, {
        type: 'block_actions',
        container: { type: 'view' },
        view,
        actions: [{ block_id, action_id }],
      });
    },

    /** Returns the errors that keep the form open, if any. */
    async submit(user: string, values: FormValues) {
      const modal = modalOf(user);
      const { errors } = await interact(user, { type: 'view_submission', view: filled(modal, values) });
      if (errors) modal.errors = errors;
      else if (workspace.modals.get(user) === modal) workspace.modals.delete(user);
      return errors;
    },

    /** Picks a channel in a menu of the App Home. */
    pickChannel: (user: string, action_id: string, channel: string) =>
      interact(user, {
        type: 'block_actions',
        container: { type: 'view' },
        view: workspace.homes.get(user),
        actions: [{ type: 'conversations_select', action_id, selected_conversation: channel }],
      }),

    openHome: (user: string) =>
      deliver({
        type: 'events_api',
        payload: { type: 'event_callback', team_id: TEAM, event: { type: 'app_home_opened', user, tab: 'home' } },
      }),
  };
}

export type SlackUserActions = ReturnType<typeof slackUserActions>;
