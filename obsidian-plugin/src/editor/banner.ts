import { Component, type MarkdownView, type TFile, setIcon } from "obsidian";

import type { Finding } from "../backend/replies";
import type { Host } from "../host";
import { fixAll, isMendable } from "../mending";
import { button } from "../ui/elements";
import { settleConflict } from "../ui/conflict";
import { CONFLICT, drawFindings, summarize } from "../ui/findings";
import { awaitsAgent, giveToAgent } from "../writes";
import "./banner.css";
import { type Readings, plain } from "./readings";
import { describeReview } from "./verified";

/** Gives each open Markdown view its banner. */
export class Banners extends Component {
  private readonly banners = new Map<MarkdownView, Banner>();

  constructor(
    private readonly host: Host,
    private readonly readings: Readings,
  ) {
    super();
  }

  override onload(): void {
    const { workspace } = this.host.app;
    this.registerEvent(this.readings.events.on("changed", () => this.draw()));
    this.registerEvent(workspace.on("file-open", () => this.draw()));
    this.registerEvent(
      workspace.on("editor-change", (editor, { file }) => {
        // Another view of the note gets this text a moment later.
        for (const [view, banner] of this.banners)
          if (view.file === file) banner.drawReview(editor.getValue());
      }),
    );
  }

  override onunload(): void {
    this.keep([]);
  }

  private draw(): void {
    const views = this.readings.views();
    this.keep(views);
    for (const view of views) {
      const banner = this.banners.get(view) ?? new Banner(view, this.host, this.readings);
      this.banners.set(view, banner);
      banner.draw();
    }
  }

  private keep(views: MarkdownView[]): void {
    for (const [view, banner] of this.banners) {
      if (views.includes(view)) continue;
      banner.element.remove();
      this.banners.delete(view);
    }
  }
}

/** One line above a note: its findings' counts, which unfold to their cards, and its last review. */
class Banner {
  readonly element = createDiv("vaultkit-banner");
  private readonly lineEl = this.element.createDiv("vaultkit-banner-line");
  private readonly toggleEl = button(this.lineEl, "", () => this.unfold(!this.isUnfolded));
  private readonly actionsEl = this.lineEl.createSpan("vaultkit-banner-actions");
  private readonly reviewEl = this.lineEl.createSpan("vaultkit-banner-review");
  private readonly cardsEl = this.element.createDiv("vaultkit-banner-cards");
  private file: TFile | null = null;
  private findings: Finding[] = [];
  private isUnfolded = false;

  constructor(
    private readonly view: MarkdownView,
    private readonly host: Host,
    private readonly readings: Readings,
  ) {}

  draw(): void {
    const { file, contentEl } = this.view;
    const isSame = file === this.file;
    const findings = file ? this.readings.findings(file) : [];
    // A banner whose check has failed stays to say so.
    const hasFailed = isSame && this.element.parentElement && this.host.check.problem;
    // Drawing the same cards again would lose the reader's place and focus.
    if (!isSame || JSON.stringify(findings) !== JSON.stringify(this.findings)) {
      [this.file, this.findings] = [file, findings];
      this.drawCounts();
      this.unfold(isSame && this.isUnfolded);
    }
    this.drawReview(this.view.getViewData());
    if (!(file && (findings.length || this.readings.memory(file) || hasFailed))) {
      this.element.remove();
    } else if (!this.element.parentElement) {
      contentEl.before(this.element);
    }
  }

  drawReview(text: string): void {
    this.reviewEl.setText(this.file ? this.review(this.file, text) : "");
  }

  private review(file: TFile, text: string): string {
    const { problem } = this.host.check;
    if (problem) return `Not checked. ${problem}`;
    const note = this.readings.memory(file);
    if (!note) return "";
    const isAsChecked =
      this.readings.isAnswered(file) && this.readings.of(file)?.text === plain(text);
    if (!isAsChecked) return "Changed since the last check";
    return describeReview(
      note,
      this.findings.some(({ places }) => places?.length),
    );
  }

  private drawCounts(): void {
    const { toggleEl, actionsEl, host, findings } = this;
    const isError = findings.some(({ severity }) => severity === "error");
    toggleEl.className = `clickable-icon vaultkit-banner-toggle${isError ? " is-error" : ""}`;
    // An edit that waits for the agent has its button, and is no further fault of the note.
    const faults = findings.filter((one) => !awaitsAgent(one));
    toggleEl.toggle(findings.length > 0);
    toggleEl.empty();
    setIcon(toggleEl, "chevron-right");
    toggleEl.createSpan({ text: summarize(faults) || "The agent lacks this text" });
    actionsEl.empty();
    const conflict = findings.find(({ code }) => code === CONFLICT);
    if (conflict) {
      button(actionsEl, "Compare versions", () => settleConflict(host, conflict)).addClass(
        "mod-cta",
      );
    }
    const path = findings.find(awaitsAgent)?.path;
    if (path) {
      button(actionsEl, "Save and give to agent", () => giveToAgent(host, [path])).addClass(
        "mod-cta",
      );
    }
    if (findings.some(isMendable)) {
      button(actionsEl, "Fix all in this note", () => fixAll(host, findings));
    }
  }

  private unfold(isUnfolded: boolean): void {
    const { cardsEl, findings } = this;
    const { scrollTop } = cardsEl;
    const hadFocus = cardsEl.contains(cardsEl.doc.activeElement);
    this.isUnfolded = isUnfolded && findings.length > 0;
    this.toggleEl.setAttr("aria-expanded", String(this.isUnfolded));
    cardsEl.empty();
    if (this.isUnfolded) drawFindings(cardsEl, this.host, findings);
    cardsEl.scrollTop = scrollTop;
    if (hadFocus) this.toggleEl.focus();
  }
}
