// What people do in Slack, turned into the payloads that Slack sends.
import { randomUUID } from 'node:crypto';
import type { KnownBlock } from '@slack/types';
import type { FormValues, Modal, Posted } from '../page/protocol.ts';
import type { Deliver } from './delivery.ts';
import { nodesOf } from './limits.ts';
import { TEAM, type Workspace } from './workspace.ts';

export const buttonsIn = ({ blocks }: Pick<Posted, 'blocks'>) =>
  nodesOf(blocks).filter(({ type }) => type === 'button');

function stateOf(blocks: KnownBlock[], values: FormValues) {
  const inputs = blocks.flatMap((block) => (block.type === 'input' ? block : []));
  const entries = inputs.map(({ block_id = '', element }) => {
    const { type, action_id = '' } = element;
    const initial = type === 'static_select' ? element.initial_option?.value : undefined;
    const chosen = [values[block_id] ?? initial ?? []].flat().filter(Boolean);
    const options = chosen.map((value) => ({ value }));
    if (type === 'plain_text_input') return [block_id, { [action_id]: { type, value: chosen[0] ?? null } }];
    const state = type === 'static_select' ? { selected_option: options[0] ?? null } : { selected_options: options };
    return [block_id, { [action_id]: { type, ...state } }];
  });
  return { values: Object.fromEntries(entries) };
}

export function slackHands(workspace: Workspace, slackUrl: string, deliver: Deliver, command = '/nodegroup') {
  function handles(user: string, channel: string, clicked?: Posted) {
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
  const filled = ({ id, view }: Modal, values: FormValues) => ({ ...view, id, state: stateOf(view.blocks, values) });

  return {
    type: (user: string, channel: string, text: string) =>
      deliver({
        type: 'slash_commands',
        payload: { command, text, team_id: TEAM, user_id: user, channel_id: channel, ...handles(user, channel) },
      }),

    click(user: string, message: Posted, actionId: string) {
      const button = buttonsIn(message).find(({ action_id }) => action_id === actionId);
      if (!button) throw new Error(`That message has no ${actionId} button`);
      const { channel, ts } = message;
      return interact(user, {
        type: 'block_actions',
        channel: { id: channel },
        container: { type: 'message', channel_id: channel, message_ts: ts },
        message: { ts },
        actions: [button],
        ...handles(user, channel, message),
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
      else workspace.modals.delete(user);
      return errors;
    },

    openHome: (user: string) =>
      deliver({
        type: 'events_api',
        payload: { type: 'event_callback', team_id: TEAM, event: { type: 'app_home_opened', user, tab: 'home' } },
      }),
  };
}

export type Hands = ReturnType<typeof slackHands>;
