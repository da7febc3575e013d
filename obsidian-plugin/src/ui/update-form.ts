import { Modal } from "obsidian";

import type { Updated } from "../backend/replies";
import { type Host, complain } from "../host";
import { openNote } from "../notes";
import { Completion, linksFor, namesFor } from "./completion";
import { button, problemBox } from "./elements";
import "./update-form.css";

/**
 * One form serves the whole run of the app and is cleared only once its note is saved, so text
 * survives a refusal or a stray Escape. It is never stored: it may hold the refused secret.
 */
export class UpdateForm extends Modal {
  private readonly form = createEl("form", "vaultkit-form");
  private readonly fieldset = this.form.createEl("fieldset");
  private readonly inputs = {
    title: this.addField("Title", "input", "title", "What the session did"),
    body: this.addField(
      "Body",
      "textarea",
      "body",
      "What changed, why, and what comes next. [[ links a note",
    ),
    project: this.addField("Project", "input", "project", "Optional"),
    verified: this.addField("How it was verified", "input", "verified", "Empty means unchecked"),
  };
  private readonly refusal = problemBox(this.fieldset);
  private readonly completions: Completion[];
  private onScreen = false;

  constructor(private readonly host: Host) {
    super(host.app);
    this.setTitle("Update second brain");
    this.inputs.title.required = true;
    const { body, project } = this.inputs;
    const projects = () => host.status.reply?.project_names ?? [];
    this.completions = [
      new Completion(this, body, () => linksFor(this.app, body), true),
      new Completion(this, project, () => namesFor(projects(), project), false),
    ];
    const buttons = this.fieldset.createDiv("modal-button-container");
    buttons.createEl("button", { text: "Save and push", cls: "mod-cta", type: "submit" });
    button(buttons, "Close", () => this.close());
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.closeCompletions();
      void host.attempt("Updating the second brain", () => this.saveNote());
    });
    this.scope.register(["Mod"], "Enter", () => {
      this.form.requestSubmit();
      return false;
    });
  }

  openWith(selected: string): void {
    const { body } = this.inputs;
    if (!this.fieldset.disabled && !body.value.includes(selected)) {
      body.value = body.value ? `${body.value}\n\n${selected}` : selected;
    }
    if (!this.onScreen) this.host.show(this);
  }

  override onOpen(): void {
    this.onScreen = true;
    this.contentEl.append(this.form);
    this.inputs.title.focus();
    if (!this.host.status.reply) void this.host.status.update();
  }

  override onClose(): void {
    this.onScreen = false;
    this.closeCompletions();
  }

  private closeCompletions(): void {
    for (const completion of this.completions) completion.close();
  }

  private addField<Tag extends "input" | "textarea">(
    text: string,
    tag: Tag,
    name: string,
    placeholder: string,
  ): HTMLElementTagNameMap[Tag] {
    const attr = { name, placeholder, ...(tag === "input" && { type: "text" }) };
    return this.fieldset.createEl("label", { text }).createEl(tag, { attr });
  }

  private async saveNote(): Promise<void> {
    const { title, body, project, verified } = this.inputs;
    const flags = [project, verified]
      .filter((input) => input.value.trim())
      .map((input) => `--${input.name}=${input.value.trim()}`);
    const args = ["update", "--file=-", ...flags, "--", title.value];
    this.refusal.empty();
    this.fieldset.disabled = true;
    let saved: Updated;
    try {
      saved = await this.host.write<Updated>(args, ({ note }) => `Saved ${note}.`, body.value);
    } catch (error) {
      this.refusal.setText(complain(error));
      return;
    } finally {
      this.fieldset.disabled = false;
    }
    this.form.reset();
    if (this.onScreen) this.close();
    if (saved.landed) await openNote(this.app, saved.note);
  }
}
