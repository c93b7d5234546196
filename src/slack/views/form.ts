// The modals: the scale form, and the question for a reason.

import type { ActionsBlock, InputBlock, KnownBlock, ModalView, PlainTextOption } from '@slack/types';
import type { Cluster } from '../../core/cluster/cluster.ts';
import { LIMITS } from '../../core/command/command.ts';
import type { FormValues } from '../../core/suggestion.ts';
import { button, escaped, label, section, sections } from '../text.ts';

export const FORM = 'scale_form';
export const REASON_FORM = 'emergency_reason';
export const BUTTON_REASON_FORM = 'button_reason';
/** The action id of every input. Only the two pickers dispatch it. */
export const INPUT = 'input';

export const FORM_BUTTON = 'form';

const LONGEST_BUTTON_VALUE = 2000;
const OPTIONS_PER_LIST = 100;
const LONGEST_VALUE = 150;

/** `lines` are mrkdwn: live sizes, freezes, or why there are no groups to pick. */
export type FormState = { clusters: Cluster[]; cluster?: string; labels?: string[]; lines?: string[] };

/** The button that opens the form with `values`. If Slack cannot hold them all, the form shows only the typed text. */
export function formButton(values: FormValues): ActionsBlock {
  const fitting = [values, { typed: values.typed, cluster: values.cluster }].map((one) => JSON.stringify(one));
  const value = fitting.find(({ length }) => length <= LONGEST_BUTTON_VALUE) ?? '{}';
  return { type: 'actions', elements: [button(FORM_BUTTON, 'Open the form', value)] };
}

/** By block id, which is also the command's key. */
export const LABELS = {
  min: 'Min',
  desired: 'Desired',
  max: 'Max',
  cpu: 'CPU limit',
  memory: 'Memory limit',
  gpu: 'GPU limit',
  remove: 'Nodes to remove',
  drain: 'Draining',
  replace: 'Nodes to replace',
  at: 'Start',
  for: 'For how long',
  until: 'End',
  reason: 'Reason',
};

/** Slack keeps a field's value while its block id stays, so each cluster's group picker has its own. */
export const groupsBlockId = (cluster: string) => `groups:${cluster}`;

const option = (value: string): PlainTextOption => ({ text: label(value), value });

function choices(values: string[]) {
  const options = values.filter((value) => value.length <= LONGEST_VALUE).map(option);
  if (options.length <= OPTIONS_PER_LIST) return { options };
  const lists = Array.from({ length: Math.ceil(options.length / OPTIONS_PER_LIST) }, (_, i) =>
    options.slice(i * OPTIONS_PER_LIST, (i + 1) * OPTIONS_PER_LIST),
  );
  return { option_groups: lists.map((list) => ({ label: label(`From ${list[0]?.value}`), options: list })) };
}

const input = (
  block_id: string,
  text: string,
  element: InputBlock['element'],
  rest: Partial<InputBlock> = {},
): InputBlock => ({
  type: 'input',
  block_id,
  label: label(text),
  optional: true,
  element: { ...element, action_id: INPUT },
  ...rest,
});

const textInput = (id: string, text: string, example: string, rest?: Partial<InputBlock>) =>
  input(id, text, { type: 'plain_text_input', placeholder: label(example), max_length: LIMITS.reason }, rest);

function groupBlocks({ cluster, labels = [], lines = [] }: FormState): KnownBlock[] {
  const picker = { type: 'multi_static_select' as const, max_selected_items: LIMITS.groups, ...choices(labels) };
  const hasChoices = picker.options?.length !== 0;
  return [
    ...(cluster && hasChoices ? [input(groupsBlockId(cluster), 'Groups', picker, { dispatch_action: true })] : []),
    ...sections(lines),
  ];
}

const modal = (
  callback_id: string,
  title: string,
  submit: string,
  private_metadata: string,
  blocks: KnownBlock[],
): ModalView => ({
  type: 'modal',
  callback_id,
  private_metadata,
  title: label(title),
  submit: label(submit),
  close: label('Close'),
  blocks,
});

const limitBlocks = () => [
  textInput('cpu', LABELS.cpu, '200, +50 or +25%', { hint: label('The three limits are for NodePools.') }),
  textInput('memory', LABELS.memory, '400Gi, or +100Gi'),
  textInput('gpu', LABELS.gpu, '8, or +2'),
];

const drainBlocks = () => [
  textInput('remove', LABELS.remove, 'ip-10-0-1-5, i-0abc…'),
  input('drain', LABELS.drain, {
    type: 'checkboxes',
    options: [{ text: label('Do not drain: AWS picks the nodes'), value: 'no' }],
  }),
];

const replaceBlock = () =>
  textInput('replace', LABELS.replace, 'ip-10-0-1-5, i-0abc…', {
    hint: label('Instead of resizing. They are drained, and AWS starts new ones.'),
  });

/** Gives a field the value that the form opens with. */
function withInitialValue(block: KnownBlock, { labels = [] }: FormState, values: FormValues): KnownBlock {
  if (block.type !== 'input') return block;
  const { element, block_id: id = '' } = block;
  const text = values.texts?.[id];
  if (element.type === 'plain_text_input' && text)
    return { ...block, element: { ...element, initial_value: text.slice(0, LIMITS.reason) } };
  const time = id === 'at' || id === 'until' ? values.times?.[id] : undefined;
  if (element.type === 'datetimepicker' && time)
    return { ...block, element: { ...element, initial_date_time: Math.floor(time / 1000) } };
  if (element.type === 'checkboxes' && values.ticked?.includes(id))
    return { ...block, element: { ...element, initial_options: element.options } };
  const groups = values.groups?.filter((group) => labels.includes(group) && group.length <= LONGEST_VALUE) ?? [];
  if (element.type === 'multi_static_select' && id === groupsBlockId(values.cluster ?? '') && groups.length)
    return { ...block, element: { ...element, initial_options: groups.map(option) } };
  return block;
}

export function renderForm(state: FormState, metadata: string, values: FormValues = {}): ModalView {
  const aliases = state.clusters.map(({ alias }) => alias);
  const initial_option = state.cluster ? option(state.cluster) : undefined;
  const policy = state.clusters.find(({ alias }) => alias === state.cluster)?.policy;
  const blocks = [
    ...(values.typed
      ? [section(`You typed: ${escaped(values.typed)}\nCheck each field: I did not understand all of it.`)]
      : []),
    input(
      'cluster',
      'Cluster',
      { type: 'static_select', initial_option, ...choices(aliases) },
      { dispatch_action: true, optional: false },
    ),
    ...groupBlocks(state),
    textInput('pattern', 'Groups by pattern', 'web-*'),
    textInput('min', LABELS.min, '2, +2 or +50%', { hint: label('Fill in only what should change.') }),
    textInput('desired', LABELS.desired, 'Empty leaves it to the autoscaler'),
    textInput('max', LABELS.max, '8, or +2'),
    ...(policy?.nodePools ? limitBlocks() : []),
    ...(policy?.kubernetes === 'drain' ? drainBlocks() : []),
    input('at', LABELS.at, { type: 'datetimepicker' }, { hint: label('Empty means as soon as it is approved.') }),
    textInput('for', LABELS.for, '6h; empty means for good'),
    input('until', LABELS.until, { type: 'datetimepicker' }, { hint: label('In place of how long.') }),
    textInput('reason', LABELS.reason, 'Pods are pending'),
    ...(policy?.kubernetes === 'drain' ? [replaceBlock()] : []),
    input('undo', 'Instead', { type: 'checkboxes', options: [{ text: label('Undo the last change'), value: 'undo' }] }),
  ];
  return modal(
    FORM,
    'Scale a node group',
    'Preview',
    metadata,
    blocks.map((block) => withInitialValue(block, state, values)),
  );
}

export const renderReasonForm = (metadata: string) =>
  modal(REASON_FORM, 'Emergency approval', 'Approve alone', metadata, [
    section('You are approving this alone. The approvers are told, and your reason goes into the audit.'),
    textInput('reason', 'Reason', 'Pods are pending', { optional: false }),
  ]);

export const renderButtonReasonForm = (metadata: string) =>
  modal(BUTTON_REASON_FORM, 'Give a reason', 'Make the card', metadata, [
    textInput('reason', 'Reason', 'Pods are pending', {
      optional: false,
      hint: label('This cluster needs one for every change.'),
    }),
  ]);
