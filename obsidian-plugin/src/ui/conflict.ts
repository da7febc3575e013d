// The versions of a fact side by side, with a button for each choice that `resolve` has.

import { FuzzySuggestModal, Modal, Notice, type Plugin } from "obsidian";

import type { Status, Written } from "../backend/replies";
import type { Host } from "../host";
import { isSamePath } from "../notes";
import { explain } from "../problem";
import "./conflict.css";
import { button, closeIfOpen, problemBox } from "./elements";

interface Version {
  keep: string;
  machines: string[];
  committed: string | null;
  is_text: boolean;
  lines: string[];
  /** Line numbers, from 1. */
  differing: number[];
  /** The words that differ in those lines, counted in code points. */
  words: [line: number, start: number, end: number][];
}

interface Conflict {
  path: string;
  id: string;
  /** This machine's name. */
  machine: string;
  versions: Version[];
  choices: string[];
  is_removed: boolean;
  reaches_agent: boolean;
}

interface Resolved extends Written {
  kept: string[];
  archived: string[];
}

export function addConflicts(plugin: Plugin, host: Host): void {
  plugin.addCommand({
    id: "settle-conflict",
    name: "Settle a conflict",
    callback: () => chooseConflict(host),
  });
  let offer: Notice | undefined;
  plugin.register(() => offer?.hide());
  plugin.registerEvent(
    host.app.workspace.on("file-open", (file) => {
      offer?.hide();
      const copies = host.status.reply?.conflict_copies;
      const path = copies?.find((copy) => isSamePath(copy, file?.path));
      if (!path) return;
      const text = createFragment();
      text.createDiv({ text: "This is one machine's version of a fact in conflict." });
      button(text.createDiv("vaultkit-offer"), "Compare versions", () =>
        settleConflict(host, { path }),
      );
      offer = new Notice(text, 0);
    }),
  );
}

/** Open the only conflict, or ask which. */
export function chooseConflict(host: Host): Promise<void> {
  return host.attempt("Looking for conflicts", async () => {
    const { conflicts } = await host.read<Status>(["status"]);
    const [path] = conflicts;
    if (!path) new Notice("No fact was in conflict at the last sync.");
    else if (conflicts.length === 1) await settleConflict(host, { path });
    else host.show(new ConflictPicker(host, conflicts));
  });
}

/** `path` is the fact's, or that of one of its conflict copies. */
export function settleConflict(host: Host, { path }: { path: string | null }): Promise<void> {
  return host.attempt("Reading the versions", async () => {
    if (path) host.show(new ConflictDialog(host, await readConflict(host, path)));
  });
}

async function readConflict(host: Host, path: string): Promise<Conflict> {
  const args = ["resolve", "--", host.backend.absolute(path)];
  return (await host.read<{ conflict: Conflict }>(args)).conflict;
}

class ConflictPicker extends FuzzySuggestModal<string> {
  constructor(
    private readonly host: Host,
    private readonly paths: string[],
  ) {
    super(host.app);
    this.setPlaceholder("Which conflict?");
  }

  override getItems(): string[] {
    return this.paths;
  }

  override getItemText(path: string): string {
    return path;
  }

  override onChooseItem(path: string): void {
    void settleConflict(this.host, { path });
  }
}

class ConflictDialog extends Modal {
  private readonly choicesEl: HTMLFieldSetElement;
  private readonly refusalEl: HTMLElement;

  constructor(
    private readonly host: Host,
    private conflict: Conflict,
  ) {
    super(host.app);
    this.setTitle("Which version should stay?");
    // Obsidian focuses a dialog's first control, which must not be one that settles.
    const pathEl = this.contentEl.createDiv({ cls: "vaultkit-muted", text: conflict.path });
    pathEl.tabIndex = 0;
    this.refusalEl = problemBox(this.contentEl);
    this.refusalEl.tabIndex = -1;
    this.choicesEl = this.contentEl.createEl("fieldset");
  }

  override onOpen(): void {
    this.modalEl.addClass("vaultkit-conflict");
    this.draw();
  }

  private draw(): void {
    const { versions, choices, is_removed, reaches_agent } = this.conflict;
    this.choicesEl.empty();
    const columns = this.choicesEl.createDiv("vaultkit-versions");
    for (const version of versions) this.drawVersion(columns, version);
    if (is_removed) {
      const column = drawColumn(columns, "Removed", "One side pruned or deleted this fact.");
      column.createDiv("vaultkit-lines").createDiv({ cls: "vaultkit-muted", text: "No text" });
      button(column, "Leave it removed", () => this.keep("mirror", "The fact stays removed."));
    }
    const agents = reaches_agent
      ? "This machine's agent gets the result now, and the others at their next restore."
      : "No agent here loads this project. The others get the result at their next restore.";
    const advice = [
      versions.length > 1 && "Marked lines differ.",
      "A text that you do not keep is archived.",
      agents,
    ];
    this.choicesEl.createEl("p", { cls: "vaultkit-muted", text: advice.filter(Boolean).join(" ") });
    const buttons = this.choicesEl.createDiv("modal-button-container");
    if (choices.includes("both")) {
      const label = `Keep ${versions.length > 2 ? "all" : "both"} as separate facts`;
      button(buttons, label, () => this.keep("both", "Kept each version as a fact of its own."));
    }
    button(buttons, "Cancel", () => this.close());
    for (const text of columns.querySelectorAll<HTMLElement>(".vaultkit-lines")) {
      const first = text.querySelector("mark")?.offsetTop ?? 0;
      if (first > text.clientHeight * 0.75) text.scrollTop = first - text.clientHeight / 4;
    }
  }

  private drawVersion(parent: HTMLElement, version: Version): void {
    const { keep, machines, committed, is_text, lines } = version;
    const names = machines.map((name) =>
      name === this.conflict.machine ? `${name} (this machine)` : name,
    );
    const title = names.join(", ") || "The vault (no agent has this text)";
    const style = { dateStyle: "medium", timeStyle: "short" } as const;
    const when = committed && `Committed ${new Date(committed).toLocaleString(undefined, style)}`;
    const column = drawColumn(parent, title, when ?? "");
    const text = column.createDiv({ cls: "vaultkit-lines", attr: { tabindex: 0 } });
    if (!is_text) text.createDiv({ cls: "vaultkit-muted", text: "This file is not text." });
    const differing = new Set(version.differing);
    lines.forEach((line, at) => {
      if (!differing.has(at + 1)) text.createDiv({ text: line });
      else
        drawDiffering(
          text,
          line,
          version.words.filter(([number]) => number === at + 1),
        );
    });
    const whose = `${machines.length ? keep : "the vault"}'s version`;
    button(column, `Keep ${whose}`, () => this.keep(keep, `Kept ${whose}.`));
  }

  private async keep(choice: string, done: string): Promise<void> {
    const { host, choicesEl, refusalEl } = this;
    const { path, id } = this.conflict;
    const args = [
      "resolve",
      `--keep=${choice}`,
      `--shown=${id}`,
      "--",
      host.backend.absolute(path),
    ];
    choicesEl.disabled = true;
    refusalEl.empty();
    try {
      const { kept, archived, warnings } = await host.write<Resolved>(args, ({ archived }) =>
        [done, ...archived.map((place) => `Archived ${place}.`)].join(" "),
      );
      if (kept.length + archived.length > 0) return closeIfOpen(this);
      refusalEl.setText(["The conflict is not settled.", ...(warnings ?? [])].join("\n"));
    } catch (error) {
      refusalEl.setText(explain(error));
    }
    // If they cannot be read again, the old versions stay in sight, and their id still guards them.
    this.conflict = await readConflict(host, path).catch(() => this.conflict);
    this.draw();
    choicesEl.disabled = false;
    refusalEl.focus();
  }
}

function drawColumn(parent: HTMLElement, title: string, detail: string): HTMLElement {
  const column = parent.createEl("section");
  const heading = column.createEl("header");
  heading.createEl("strong", { text: title });
  heading.createDiv({ cls: "vaultkit-muted", text: detail });
  return column;
}

function drawDiffering(parent: HTMLElement, line: string, words: Version["words"]): void {
  const [mark, characters] = [parent.createEl("mark"), [...line]];
  let done = 0;
  for (const [, start, end] of words) {
    mark.appendText(characters.slice(done, start).join(""));
    mark.createEl("b", { text: characters.slice(start, end).join("") });
    done = end;
  }
  mark.appendText(characters.slice(done).join(""));
}
