import { normalizePath } from "obsidian";

import type { Host } from "../host";
import { openNote } from "../notes";
import { place } from "../wording";

/** A folder, a missing copy or a file outside the vault cannot be opened, and is plain text. */
export function noteLink(
  parent: HTMLElement,
  { app }: Host,
  path: string,
  line: number | null = null,
): HTMLElement {
  const shown = { text: place(path, line), cls: "vaultkit-path" };
  if (!app.vault.getFileByPath(normalizePath(path))) return parent.createSpan(shown);
  const link = parent.createEl("a", { ...shown, href: "#" });
  link.addEventListener("click", (event) => {
    event.preventDefault();
    void openNote(app, path, line);
  });
  return link;
}
