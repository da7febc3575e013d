import { Modal } from "obsidian";

import { type Host, complain } from "../host";
import { button, closeIfOpen, problemBox } from "./elements";

interface Prompt {
  title: string;
  label: string;
  yes: string;
  onYes: (answer: string) => Promise<unknown>;
}

/** Ask for one line of text. If `onYes` fails, the dialog stays, with the text and the cause. */
export function askForText(host: Host, { title, label, yes, onYes }: Prompt): void {
  const modal = new Modal(host.app).setTitle(title);
  const field = modal.contentEl.createEl("label", { text: label, cls: "vaultkit-answer" });
  const input = field.createEl("input", { type: "text" });
  const refusal = problemBox(modal.contentEl);
  const buttons = modal.contentEl.createDiv("modal-button-container");
  const submit = button(buttons, yes, async () => {
    refusal.empty();
    submit.disabled = input.disabled = true;
    try {
      await onYes(input.value.trim());
      closeIfOpen(modal);
    } catch (error) {
      refusal.setText(complain(error));
      submit.disabled = input.disabled = false;
      input.focus();
    }
  });
  submit.addClass("mod-cta");
  submit.disabled = true;
  button(buttons, "Cancel", () => modal.close());
  input.addEventListener("input", () => (submit.disabled = !input.value.trim()));
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing) submit.click();
  });
  host.show(modal);
  input.focus();
}
