import { Modal } from "obsidian";

import type { Host } from "../host";
import { button, pagedList } from "./elements";

interface Question {
  title: string;
  /** What the user is agreeing to, by heading. */
  lists: Record<string, (string | HTMLElement)[]>;
  yes: string;
  onYes: () => Promise<void>;
}

export function ask(host: Host, { title, lists, yes, onYes }: Question): void {
  const modal = new Modal(host.app).setTitle(title);
  // Obsidian focuses a dialog's first control, and a stray key must not agree to anything.
  modal.titleEl.tabIndex = 0;
  const scroller = modal.contentEl.createDiv("vaultkit-scroll vaultkit-question");
  for (const [heading, items] of Object.entries(lists)) {
    if (items.length === 0) continue;
    scroller.createEl("h4", { text: heading });
    pagedList(scroller, items, (row, item) => row.append(item));
  }
  const buttons = modal.contentEl.createDiv("modal-button-container");
  button(buttons, yes, () => {
    modal.close();
    return onYes();
  }).addClass("mod-cta");
  button(buttons, "Cancel", () => modal.close());
  host.show(modal);
}
