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

const drawn = new WeakMap<Element, string>();

/** Redraws only when `data` has changed, so that focus and selections survive the polling. Returns whether it did. */
export function redraw(element: Element, data: unknown, draw: () => Node[]): boolean {
  const key = JSON.stringify(data);
  if (drawn.get(element) === key) return false;
  drawn.set(element, key);
  element.replaceChildren(...draw());
  return true;
}
