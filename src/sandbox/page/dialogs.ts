// Slack's two kinds of dialog: a button's confirmation, and a modal with inputs.
import type { ConfirmationDialog, InputBlock, PlainTextOption } from '@slack/types';
import { drawBlock } from './blocks.ts';
import { byId, h, keepFocus, redraw } from './dom.ts';
import type { FormValues, Modal, PageAction } from './protocol.ts';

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

function valuesIn(dialog: HTMLDialogElement): FormValues {
  const data = new FormData(dialog.querySelector('form') ?? undefined);
  for (const { name, value } of dialog.querySelectorAll<HTMLInputElement>('[type="datetime-local"]')) {
    data.set(name, value && String(new Date(value).getTime() / 1000));
  }
  return Object.fromEntries([...data.keys()].map((name) => [name, data.getAll(name).map(String)]));
}

/** Formats a time as the browser's picker does: in the local zone, to the minute. */
function localTime(seconds: number): string {
  const date = new Date(seconds * 1000);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function drawControl({ block_id: name = '', element, label, optional }: InputBlock, values: FormValues): HTMLElement {
  const chosen = [values[name] ?? []].flat();
  const common = { name, ariaLabel: label.text, required: !optional };
  if (element.type === 'plain_text_input') {
    return h('input', {
      ...common,
      value: chosen[0] ?? element.initial_value ?? '',
      placeholder: element.placeholder?.text ?? '',
      autocomplete: 'off',
    });
  }
  if (element.type === 'datetimepicker') {
    const seconds = Number(chosen[0] ?? element.initial_date_time);
    return h('input', { ...common, type: 'datetime-local', value: seconds ? localTime(seconds) : '' });
  }
  const options = (('options' in element && element.options) || []) as PlainTextOption[];
  if (element.type === 'static_select') {
    const current = chosen[0] ?? element.initial_option?.value;
    const items = options.map(({ text, value }) => h('option', { value, selected: value === current }, text.text));
    return h('select', common, h('option', { value: '' }, 'Select an item'), ...items);
  }
  const box = ({ text, value = '' }: PlainTextOption) =>
    h('label', {}, h('input', { type: 'checkbox', name, value, checked: chosen.includes(value) }), text.text);
  return h('div', { className: 'choices' }, ...options.map(box));
}

/** Opens, updates or closes the modal, keeping what has been filled in. */
export function showModal(
  modal: Modal | undefined,
  names: Record<string, string>,
  act: (pageAction: PageAction) => void,
) {
  const dialog = byId('modal', HTMLDialogElement);
  const values = valuesIn(dialog);

  function drawInput(block: InputBlock) {
    const { block_id: blockId = '', label, hint, dispatch_action } = block;
    const error = modal?.errors?.[blockId];
    const onchange = () => dispatch_action && act({ act: 'pick', blockId, values: valuesIn(dialog) });
    const note = error ? h('p', { className: 'error', role: 'alert' }, error) : hint && h('p', {}, hint.text);
    return h('fieldset', { onchange }, h('legend', {}, label.text), drawControl(block, values), note);
  }
  function drawForm({ view }: Modal) {
    const onsubmit = (event: Event) => {
      event.preventDefault();
      act({ act: 'submit', values: valuesIn(dialog) });
    };
    const blocks = view.blocks.map((block) =>
      block.type === 'input' ? drawInput(block) : drawBlock(block, { names }),
    );
    const submit = h('button', { className: 'primary' }, view.submit?.text);
    return h('form', { onsubmit }, h('h2', {}, view.title?.text), ...blocks, footer(dialog, submit));
  }

  if (!redraw(dialog, modal ?? null, () => (modal ? [drawForm(modal)] : []))) return;
  dialog.onclose = modal ? () => act({ act: 'dismiss' }) : null;
  if (!modal) dialog.close();
  else if (!dialog.open) dialog.showModal();
  dialog.querySelector('.error')?.scrollIntoView({ block: 'center' });
}
