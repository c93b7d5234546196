import type { ActionsBlock, Button } from '@slack/types';
import { holdsLock, isApproved, isUndoable, type Request } from '../../core/request/request.ts';
import { button, label } from '../text.ts';
import { machinesOf, total } from './totals.ts';

/** Cards already posted carry this format, so it must always be readable. */
const buttonValue = ({ id, revision }: Pick<Request, 'id' | 'revision'>) => `${id}:${revision}`;

export function readButtonValue(value = ''): Pick<Request, 'id' | 'revision'> {
  const [id = '', revision] = value.split(':');
  return { id, revision: Number(revision) };
}

function pendingButtons(request: Request): Button[] {
  const value = buttonValue(request);
  const { needs, responders, approvers } = request.terms;
  const verb = needs ? 'Approve' : 'Confirm';
  const removed = total(request, ({ preview }) => preview.removed);
  // The dialog's two buttons keep Slack's own labels, which are in the reader's language.
  const confirm = {
    title: label(`Remove ${removed}?`, 100),
    text: label(
      `This removes ${removed} from ${request.cluster}. AWS picks the ${machinesOf(request)} and ignores PodDisruptionBudgets.`,
      300,
    ),
    style: 'danger' as const,
  };
  return [
    removed
      ? button('approve_removal', `${verb} removal`, value, { style: 'danger', confirm })
      : button('approve', verb, value, { style: 'primary' }),
    ...(approvers.length ? [button('reject', 'Reject', value)] : []),
    button('cancel', 'Cancel', value),
    ...(responders.length ? [button('emergency', 'Emergency', value)] : []),
  ];
}

export const extendButton = (request: Request) => button('extend', 'Extend', buttonValue(request));

function finishedButtons(request: Request): Button[] {
  const { changes } = request;
  if (!isApproved(request) || changes.some(({ run }) => holdsLock(run))) return [];
  const standsStill = changes.some((change) => isUndoable(change) && change.restore?.owed.length !== 0);
  return [
    ...(standsStill ? [button('undo', 'Undo', buttonValue(request))] : []),
    ...(changes.some(({ restore }) => restore?.owed.length) ? [extendButton(request)] : []),
  ];
}

export function buttonsOf(request: Request): ActionsBlock[] {
  const elements = request.state === 'pending' ? pendingButtons(request) : finishedButtons(request);
  return elements.length ? [{ type: 'actions', elements }] : [];
}
