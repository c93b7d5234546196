type Child = Node | string | false | undefined;

/** Strings become text nodes, so nothing that anyone typed is ever parsed as HTML. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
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
    control.getAttribute('name'),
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
