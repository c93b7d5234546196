// Slack's two kinds of dialog: a button's confirmation, and a modal with inputs.
import type { ConfirmationDialog, InputBlock, Option } from '@slack/types';
import { drawBlock } from './blocks.ts';
import { byId, h, keepFocus, redraw } from './dom.ts';
import { initialValuesOf } from './inputs.ts';
import type { Modal, PageAction } from './protocol.ts';

const footer = (dialog: HTMLDialogElement, submit: HTMLButtonElement, cancel = 'Cancel') =>
  h('footer', {}, h('button', { type: 'button', onclick: () => dialog.close() }, cancel), submit);

export function confirmFirst({ title, text, style, confirm, deny }: ConfirmationDialog, go: () => void) {
  const dialog = byId('confirm', HTMLDialogElement);
  const yes = h('button', { className: style ?? 'primary', onclick: go }, confirm?.text ?? 'Yes');
  dialog.replaceChildren(
    h('form', { method: 'dialog' }, h('h2', {}, title?.text), h('p', {}, text.text), footer(dialog, yes, deny?.text)),
  );
  // The card may be drawn again behind the dialog.
  dialog.onclose = keepFocus();
  dialog.showModal();
}

/** What each input holds, by block ID. */
type Entered = Map<string, string[]>;

function valuesOf(control: HTMLInputElement | HTMLSelectElement): string[] {
  const { type, value } = control;
  if (type === 'checkbox') return control.matches(':checked') ? [value] : [];
  return [type === 'datetime-local' && value ? String(new Date(value).getTime() / 1000) : value];
}

function enteredIn(dialog: HTMLDialogElement): Entered {
  return new Map(
    [...dialog.querySelectorAll('fieldset')].map((field) => [
      field.dataset.key ?? '',
      [...field.querySelectorAll<HTMLInputElement | HTMLSelectElement>('input, select')].flatMap(valuesOf),
    ]),
  );
}

/** Formats a time as the browser's picker does: in the local zone, to the minute. */
function localTime(seconds: number): string {
  const date = new Date(seconds * 1000);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function optionsOf(element: InputBlock['element']): Option[] {
  if ('option_groups' in element && element.option_groups)
    return element.option_groups.flatMap(({ options }) => options);
  return ('options' in element && element.options) || [];
}

function drawControl({ element, label, optional }: InputBlock, chosen: string[]): HTMLElement {
  const [current = ''] = chosen;
  const common = { ariaLabel: label.text, required: !optional };
  if (element.type === 'plain_text_input')
    return h('input', { ...common, value: current, placeholder: element.placeholder?.text ?? '', autocomplete: 'off' });
  if (element.type === 'datetimepicker')
    return h('input', { ...common, type: 'datetime-local', value: current && localTime(Number(current)) });
  const options = optionsOf(element);
  if (element.type === 'static_select') {
    const items = options.map(({ text, value }) => h('option', { value, selected: value === current }, text.text));
    return h('select', common, h('option', { value: '' }, 'Select an item'), ...items);
  }
  const box = ({ text, value = '' }: Option) =>
    h('label', {}, h('input', { type: 'checkbox', value, checked: chosen.includes(value) }), text.text);
  return h('div', { className: 'choices' }, ...options.map(box));
}

/** Opens, updates or closes the modal, keeping what has been filled in for as long as it is the same modal. */
export function showModal(
  modal: Modal | undefined,
  names: Record<string, string>,
  act: (pageAction: PageAction) => void,
) {
  const dialog = byId('modal', HTMLDialogElement);
  const isSame = dialog.querySelector('form')?.dataset.key === modal?.id;
  const entered: Entered = isSame ? enteredIn(dialog) : new Map();
  const errors = new Map(Object.entries(modal?.errors ?? {}));
  const values = () => Object.fromEntries(enteredIn(dialog));

  function drawInput(block: InputBlock) {
    const { block_id: blockId = '', element, label, hint, dispatch_action } = block;
    const error = errors.get(blockId);
    const onchange = () => dispatch_action && act({ act: 'pick', blockId, values: values() });
    const note = error ? h('p', { className: 'error', role: 'alert' }, error) : hint && h('p', {}, hint.text);
    const control = drawControl(block, entered.get(blockId) ?? initialValuesOf(element));
    return h('fieldset', { key: blockId, onchange }, h('legend', {}, label.text), control, note);
  }
  function drawForm({ id, view }: Modal) {
    const onsubmit = (event: Event) => {
      event.preventDefault();
      act({ act: 'submit', values: values() });
    };
    const blocks = view.blocks.map((block) =>
      block.type === 'input' ? drawInput(block) : drawBlock(block, { names }),
    );
    const submit = h('button', { className: 'primary' }, view.submit?.text);
    return h('form', { key: id, onsubmit }, h('h2', {}, view.title?.text), ...blocks, footer(dialog, submit));
  }

  if (!redraw(dialog, modal ?? null, () => (modal ? [drawForm(modal)] : []))) return;
  dialog.onclose = modal ? () => act({ act: 'dismiss' }) : null;
  if (!modal) dialog.close();
  else if (!dialog.open) dialog.showModal();
  dialog.querySelector('.error')?.scrollIntoView({ block: 'center' });
}
