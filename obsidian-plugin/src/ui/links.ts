// Links that behave as Obsidian's own: modifier clicks, hover previews and a context menu.

import {
  type HoverParent,
  Keymap,
  Menu,
  type PaneType,
  type Plugin,
  type TFile,
  normalizePath,
} from "obsidian";

import type { Host } from "../host";
import { openNote } from "../notes";
import { place } from "../wording";
import { showMenu } from "./elements";
import { addNoteActions } from "./note-actions";

const SOURCE = "vaultkit";
const MIDDLE_BUTTON = 1;
// Obsidian adds "Open in new window" itself.
const OPENINGS: [PaneType, title: string, icon: string][] = [
  ["tab", "Open in new tab", "file-plus"],
  ["split", "Open to the right", "separator-vertical"],
];
// With one parent for every link, a new preview replaces the last.
const hoverParent: HoverParent = { hoverPopover: null };

export function addLinkHabits(plugin: Plugin, host: Host): void {
  plugin.registerHoverLinkSource(SOURCE, { display: plugin.manifest.name, defaultMod: true });
  plugin.registerEvent(
    host.app.workspace.on("file-menu", (menu, { path }) => addNoteActions(menu, host, path)),
  );
}

/** A folder, a missing copy or a file outside the vault cannot be opened, and is plain text. */
export function noteLink(
  parent: HTMLElement,
  host: Host,
  path: string,
  line: number | null = null,
): HTMLElement {
  const shown = { text: place(path, line), cls: "vaultkit-path" };
  if (!fileAt(host, path)) return parent.createSpan(shown);
  const link = parent.createEl("a", { ...shown, href: "#" });
  actAsLink(link, host, path, line);
  return link;
}

/** Make any element open, preview and offer the menu of a note. */
export function actAsLink(
  element: HTMLElement | SVGElement,
  host: Host,
  path: string,
  line: number | null = null,
): void {
  const on = (type: string, act: (event: MouseEvent) => void) =>
    element.addEventListener(type, (event) => act(event as MouseEvent));
  const follow = (event: MouseEvent) => {
    event.preventDefault();
    open(element, host, path, line, Keymap.isModEvent(event));
  };
  on("click", follow);
  on("auxclick", (event) => event.button === MIDDLE_BUTTON && follow(event));
  // Otherwise the middle button starts to scroll, and gives no click.
  on("mousedown", (event) => event.button === MIDDLE_BUTTON && event.preventDefault());
  on("contextmenu", (event) => showNoteMenu(event, host, path, line));
  on("mouseover", (event) => {
    // In a link's text, # starts a heading, so the preview would be of another note.
    if (path.includes("#") || !fileAt(host, path)) return;
    if (element.closest(".modal")) return; // the preview would open behind the dialog
    host.app.workspace.trigger("hover-link", {
      event,
      source: SOURCE,
      hoverParent,
      targetEl: element,
      linktext: normalizePath(path),
      sourcePath: "",
      ...(line && { state: { scroll: line - 1 } }),
    });
  });
}

/** The ways to open a note, then what Obsidian and each plugin offer for it. */
export function showNoteMenu(
  event: MouseEvent,
  host: Host,
  path: string,
  line: number | null = null,
): void {
  event.preventDefault();
  const [menu, file, target] = [new Menu(), fileAt(host, path), event.target as Element];
  if (file) {
    for (const [where, title, icon] of OPENINGS) {
      menu.addItem((item) => {
        item.setSection("open").setTitle(title).setIcon(icon);
        item.onClick(() => open(target, host, path, line, where));
      });
    }
    host.app.workspace.trigger("file-menu", menu, file, "link-context-menu");
  } else {
    addNoteActions(menu, host, path);
  }
  showMenu(menu, event);
}

function open(
  from: Element,
  host: Host,
  path: string,
  line: number | null,
  where: PaneType | boolean,
): void {
  if (where !== "window") host.closeAround(from);
  void openNote(host.app, path, line, where);
}

function fileAt({ app }: Host, path: string): TFile | null {
  return app.vault.getFileByPath(normalizePath(path));
}
