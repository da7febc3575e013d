import { type App, Modal } from "obsidian";

import { button } from "./elements";

interface Prompt {
  title: string;
  label: string;
  yes: string;
  onYes: (answer: string) => Promise<void>;
}

/** Ask for one line of text. The button stays disabled while it is blank. */
export function askForText(app: App, { title, label, yes, onYes }: Prompt): void {
  const modal = new Modal(app).setTitle(title);
  const field = modal.contentEl.createEl("label", { text: label, cls: "vaultkit-answer" });
  const input = field.createEl("input", { type: "text" });
  const buttons = modal.contentEl.createDiv("modal-button-container");
  const submit = button(buttons, yes, () => {
    modal.close();
    return onYes(input.value.trim());
  });
  submit.addClass("mod-cta");
  submit.disabled = true;
  button(buttons, "Cancel", () => modal.close());
  input.addEventListener("input", () => (submit.disabled = !input.value.trim()));
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing) submit.click();
  });
  modal.open();
  input.focus();
}
