import type { ActionsBlock, Button, ConfirmationDialog } from '@slack/types';
import { canCallOff } from '../../core/approval/endings.ts';
import { laterButtonsOf } from '../../core/buttons/offered.ts';
import type { Raise } from '../../core/buttons/raise.ts';
import { title } from '../../core/names.ts';
import { clip, listSome } from '../../core/phrase.ts';
import { offersEmergency, type Request } from '../../core/request/request.ts';
import { drainStepOf, nodeChoiceOf } from '../../core/scale-down/choose.ts';
import { assignments, plural } from '../../core/sizes.ts';
import { button, label } from '../text.ts';
import { removedBy } from './totals.ts';
import { describeUndrained } from './undrained.ts';

/** Cards already posted carry this format, so it must always be readable. */
const buttonValue = ({ id, revision }: Pick<Request, 'id' | 'revision'>) => `${id}:${revision}`;

export function readButtonValue(value = ''): Pick<Request, 'id' | 'revision'> {
  const [id = '', revision] = value.split(':');
  return { id, revision: Number(revision) };
}

const LONGEST_DIALOG_TEXT = 300;

function removalDialog(request: Request, removed: string): ConfirmationDialog {
  const names = request.changes
    .filter(({ preview }) => preview.removed)
    .map(({ resource }) => clip(title(resource), 70));
  const how = [
    request.changes.some(drainStepOf) && 'The nodes on the card are drained first.',
    describeUndrained(request),
  ]
    .filter(Boolean)
    .join(' ');
  // Long names are cut, so that what happens to the pods always fits.
  const what = clip(`This removes ${removed} from ${listSome(names, 2)}.`, LONGEST_DIALOG_TEXT - how.length - 1);
  return {
    title: label(`Remove ${removed}?`, 100),
    text: label(`${what} ${how}`, LONGEST_DIALOG_TEXT),
    confirm: label('Remove'),
    deny: label('Go back'),
    style: 'danger',
  };
}

function replacementDialog({ changes }: Request): ConfirmationDialog {
  const nodes = plural(changes.flatMap((change) => nodeChoiceOf(change)?.instances ?? []).length, 'node');
  return {
    title: label(`Replace ${nodes}?`, 100),
    text: label('The nodes on the card are drained and terminated one at a time, and AWS starts new ones.', 300),
    confirm: label('Replace'),
    deny: label('Go back'),
    style: 'danger',
  };
}

const needsApprovers = ({ approvalRules }: Request) => approvalRules.some(({ needs }) => needs > 0);

function revokeButtons(request: Request): Button[] {
  const value = buttonValue(request);
  // A card that only its requester confirms asks nothing of an approver, until it waits for its start.
  const isRejectable =
    request.state === 'pending'
      ? needsApprovers(request)
      : request.approvalRules.some(({ approvers }) => approvers.length);
  return [...(isRejectable ? [button('reject', 'Reject', value)] : []), button('cancel', 'Cancel', value)];
}

function pendingButtons(request: Request): Button[] {
  const value = buttonValue(request);
  const verb = needsApprovers(request) ? 'Approve' : 'Confirm';
  const removed = removedBy(request);
  if (request.verb === 'replace')
    return [
      button('approve_removal', `${verb} replacement`, value, { style: 'danger', confirm: replacementDialog(request) }),
      ...revokeButtons(request),
    ];
  return [
    removed
      ? button('approve_removal', `${verb} removal`, value, {
          style: 'danger',
          confirm: removalDialog(request, removed),
        })
      : button('approve', verb, value, { style: 'primary' }),
    // A phone shows only the first buttons without scrolling.
    ...(offersEmergency(request) ? [button('emergency', 'Emergency', value)] : []),
    ...revokeButtons(request),
  ];
}

export const extendButton = (request: Request) => button('extend', 'Extend', buttonValue(request));

export function raiseButton({ label: name, memoryUnit, ...raise }: Raise): Button {
  const { desired, max, limits } = raise;
  if (limits)
    return button('raise', `Raise to ${assignments(limits, { label: name, memoryUnit })}`, JSON.stringify(raise), {
      style: 'primary',
    });
  const sizes = [desired && 'desired', max && 'max'].filter(Boolean).join(' and ');
  return button('raise', `Raise ${sizes} to ${desired ?? max}`, JSON.stringify(raise), { style: 'primary' });
}

export const reapplyButton = (request: Request) => button('reapply', 'Reapply', buttonValue(request));

function laterButtons(request: Request): Button[] {
  if (canCallOff(request)) return revokeButtons(request);
  const buttons = {
    stop: button('stop', 'Stop', buttonValue(request), { style: 'danger' }),
    undo: button('undo', 'Undo', buttonValue(request)),
    extend: extendButton(request),
    reapply: reapplyButton(request),
  };
  return laterButtonsOf(request).map((name) => buttons[name]);
}

export function buttonsOf(request: Request): ActionsBlock[] {
  const elements = request.state === 'pending' ? pendingButtons(request) : laterButtons(request);
  return elements.length ? [{ type: 'actions', elements }] : [];
}
