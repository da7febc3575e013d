import { type Menu, type Modal, setIcon } from "obsidian";

import "./elements.css";

const PAGE = 100;

export function button(parent: HTMLElement, text: string, act: () => unknown): HTMLButtonElement {
  const element = parent.createEl("button", { text, attr: { type: "button" } });
  element.addEventListener("click", act);
  return element;
}

export function iconButton(
  parent: HTMLElement,
  icon: string,
  label: string,
  act: (event: MouseEvent) => unknown,
): HTMLButtonElement {
  const attr = { type: "button", "aria-label": label };
  const element = parent.createEl("button", { cls: "clickable-icon", attr });
  setIcon(element, icon);
  element.addEventListener("click", act);
  return element;
}

export function showMenu(menu: Menu, event: MouseEvent): void {
  // A button that was pressed by a key has no pointer to put the menu at.
  if (event.type === "click" && event.detail === 0) {
    const target = event.target as Element;
    const { left, bottom } = target.getBoundingClientRect();
    menu.showAtPosition({ x: left, y: bottom }, target.doc);
  } else {
    menu.showAtMouseEvent(event);
  }
}

/** Closing a dialog a second time would take the focus from wherever the user has gone. */
export function closeIfOpen(dialog: Modal): void {
  if (dialog.containerEl.isConnected) dialog.close();
}

/** The backend's sentences mark commands with backticks. */
export function sentence(parent: HTMLElement, text: string, cls?: string): void {
  const line = parent.createDiv({ cls });
  text.split(/`([^`]+)`/).forEach((part, position) => {
    if (position % 2) line.createEl("code", { text: part });
    else line.appendText(part);
  });
}

/** A part of the pane that folds away under its title and count. */
export function group(
  parent: HTMLElement,
  title: string,
  count: number,
  severity: string,
): HTMLDetailsElement {
  const element = parent.createEl("details", `vaultkit-group vaultkit-${severity}`);
  element.dataset.anchor = title;
  const heading = element.createEl("summary", { attr: { "data-focus": title } });
  heading.createSpan({ text: title });
  heading.createSpan({ text: String(count), cls: "vaultkit-count" });
  return element;
}

export interface Paging {
  page?: number;
  /** How many items to draw at first, if more than a page. */
  first?: number;
  onMore?: (length: number) => void;
}

/** A list that draws a page at a time, so that thousands of rows do not freeze the window. */
export function pagedList<Item>(
  parent: HTMLElement,
  items: Item[],
  draw: (row: HTMLElement, item: Item) => unknown,
  { page = PAGE, first = page, onMore }: Paging = {},
): void {
  const list = parent.createEl("ul", { cls: "vaultkit-list" });
  const extend = (count: number) => {
    const shown = list.childElementCount;
    for (const item of items.slice(shown, shown + count)) draw(list.createEl("li"), item);
    const left = items.length - list.childElementCount;
    if (left) more.setText(`Show more (${left} left)`);
    else more.remove();
  };
  const more = button(parent, "", () => {
    extend(page);
    onMore?.(list.childElementCount);
  });
  extend(first);
}

export function problemBox(parent: HTMLElement, text = ""): HTMLElement {
  return parent.createDiv({ cls: "vaultkit-problem", text, attr: { role: "alert" } });
}
