type Child = Node | string | false | undefined;

/**
 * A control's `name` or `id` becomes a property of its form, where one called `remove` would hide `form.remove()`. So no
 * element has a name, and a control has no ID. `key` takes their place, and is kept as `data-key`.
 */
type Properties<Tag extends keyof HTMLElementTagNameMap> = Partial<HTMLElementTagNameMap[Tag]> & {
  key?: string;
  name?: never;
  id?: Tag extends 'article' | 'section' ? string : never;
};

/** Strings become text nodes, so nothing that anyone typed is ever parsed as HTML. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Properties<Tag> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const { key, ...others } = properties;
  const element = Object.assign(document.createElement(tag), others);
  if (key !== undefined) element.dataset.key = key;
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

export function byId<T extends HTMLElement>(id: string, type: new () => T): T {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new Error(`The page has no #${id}`);
}

/** A key that distinguishes a control from its neighbours, and stays the same across redraws. */
const identityOf = (control: Element) =>
  [
    control.closest('[id]')?.id,
    control.tagName,
    control.closest('[data-key]')?.getAttribute('data-key'),
    control.ariaLabel ?? (control.closest('label') ?? control).textContent,
  ].join();

/**
 * Remembers the keyboard focus, and returns a function that restores it. If that control is gone, the focus goes to its
 * message or group, and never to the button that took its place.
 */
export function keepFocus(): () => void {
  const old = document.activeElement;
  if (!old) return () => {};
  const [identity, home] = [identityOf(old), old.closest('[id]')?.id ?? ''];
  const [from, to] = old instanceof HTMLInputElement ? [old.selectionStart, old.selectionEnd] : [null, null];
  return () => {
    if (old.isConnected) return;
    const around = document.getElementById(home);
    const controls = [...(around?.querySelectorAll<HTMLElement>('a, button:enabled, input, select') ?? [])];
    const same = controls.find((control) => identityOf(control) === identity);
    if (around && !same) around.tabIndex = -1;
    (same ?? around)?.focus({ preventScroll: true });
    if (same instanceof HTMLInputElement && from !== null) same.setSelectionRange(from, to);
  };
}

const drawn = new WeakMap<Element, string>();

/** Redraws when `data` has changed, and returns whether it did. Children that look the same stay, as does the focus. */
export function redraw(element: Element, data: unknown, draw: () => Node[]): boolean {
  const key = JSON.stringify(data);
  if (drawn.get(element) === key) return false;
  drawn.set(element, key);
  const refocus = keepFocus();
  const children = draw();
  for (const [at, child] of children.entries()) {
    const old = element.childNodes[at];
    if (!old) element.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  }
  while (element.childNodes.length > children.length) element.lastChild?.remove();
  refocus();
  return true;
}
