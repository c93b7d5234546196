import type { ActionsBlock, Button, ConfirmationDialog } from '@slack/types';
import { isRevocable } from '../../core/approval/endings.ts';
import { isUnderWay } from '../../core/attempt/attempt.ts';
import type { Raise } from '../../core/buttons/raise.ts';
import { title } from '../../core/node-group/group.ts';
import { clip, listSome } from '../../core/phrase.ts';
import { canStop } from '../../core/removal/turns.ts';
import { isStarted, isUndoable, type Request } from '../../core/request/request.ts';
import { isAllLost, wasLostEarly } from '../../core/watch/changed-since.ts';
import { button, label } from '../text.ts';
import { machinesOf, removedBy } from './totals.ts';

/** Cards already posted carry this format, so it must always be readable. */
const buttonValue = ({ id, revision }: Pick<Request, 'id' | 'revision'>) => `${id}:${revision}`;

export function readButtonValue(value = ''): Pick<Request, 'id' | 'revision'> {
  const [id = '', revision] = value.split(':');
  return { id, revision: Number(revision) };
}

function removalDialog(request: Request, removed: string): ConfirmationDialog {
  const names = request.changes.filter(({ preview }) => preview.removed).map(({ group }) => clip(title(group), 70));
  const how = request.changes.some(({ removal }) => removal)
    ? 'The nodes on the card are drained first.'
    : `AWS picks the ${machinesOf(request)} and ignores PodDisruptionBudgets.`;
  return {
    title: label(`Remove ${removed}?`, 100),
    text: label(`This removes ${removed} from ${listSome(names, 2)}. ${how}`, 300),
    confirm: label('Remove'),
    deny: label('Go back'),
    style: 'danger',
  };
}

const needsApprovers = ({ terms }: Request) => terms.some(({ needs }) => needs > 0);

function revokeButtons(request: Request): Button[] {
  const value = buttonValue(request);
  // A card that only its requester confirms asks nothing of an approver, until it waits for its start.
  const isRejectable =
    request.state === 'pending' ? needsApprovers(request) : request.terms.some(({ approvers }) => approvers.length);
  return [...(isRejectable ? [button('reject', 'Reject', value)] : []), button('cancel', 'Cancel', value)];
}

function pendingButtons(request: Request): Button[] {
  const value = buttonValue(request);
  const verb = needsApprovers(request) ? 'Approve' : 'Confirm';
  const removed = removedBy(request);
  return [
    removed
      ? button('approve_removal', `${verb} removal`, value, {
          style: 'danger',
          confirm: removalDialog(request, removed),
        })
      : button('approve', verb, value, { style: 'primary' }),
    ...revokeButtons(request),
    ...(request.terms.some(({ responders }) => responders.length) ? [button('emergency', 'Emergency', value)] : []),
  ];
}

export const extendButton = (request: Request) => button('extend', 'Extend', buttonValue(request));

export const raiseButton = ({ cluster, group, max, why }: Raise) =>
  button('raise', `Raise max to ${max}`, JSON.stringify({ cluster, group, max, why }), { style: 'primary' });

export const reapplyButton = (request: Request) => button('reapply', 'Reapply', buttonValue(request));

function laterButtons(request: Request): Button[] {
  const { changes } = request;
  if (isRevocable(request)) return revokeButtons(request);
  if (isStarted(request) && changes.some(canStop))
    return [button('stop', 'Stop', buttonValue(request), { style: 'danger' })];
  if (!isStarted(request) || changes.some(({ attempt }) => isUnderWay(attempt))) return [];
  const holding = changes.filter((change) => !isAllLost(change));
  const standing = holding.filter((change) => isUndoable(change) && change.restore?.owed.length !== 0);
  const isRefused =
    standing.every(({ isIrreversible }) => isIrreversible) || standing.some(({ isUndoBarred }) => isUndoBarred);
  return [
    ...(isRefused ? [] : [button('undo', 'Undo', buttonValue(request))]),
    ...(holding.some(({ restore }) => restore?.owed.length) ? [extendButton(request)] : []),
    ...(changes.some(wasLostEarly) ? [reapplyButton(request)] : []),
  ];
}

export function buttonsOf(request: Request): ActionsBlock[] {
  const elements = request.state === 'pending' ? pendingButtons(request) : laterButtons(request);
  return elements.length ? [{ type: 'actions', elements }] : [];
}
