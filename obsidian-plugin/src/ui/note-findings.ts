import { Component, MarkdownView, debounce } from "obsidian";

import type { Checked, Finding } from "../backend/replies";
import type { Host } from "../host";
import { drawFindings } from "./findings";

const QUIET_MS = 5000;
// A commit in a project makes a fact stale with no change in the vault, so an answer grows old.
const FRESH_MS = 60_000;

/** Shows the open note's own findings above its text. It only reads, and saves no editor. */
export class NoteFindings extends Component {
  private readonly bannerEl = createDiv("vaultkit-pane vaultkit-banner");
  private findings: Finding[] = [];
  private checkedAt = 0;
  private running = false;
  private active = false;
  private readonly soon = debounce(() => this.forget(), QUIET_MS, true);

  constructor(private readonly host: Host) {
    super();
  }

  override onload(): void {
    this.active = true;
    const { workspace, vault } = this.host.app;
    this.registerEvent(workspace.on("file-open", () => void this.refresh()));
    this.registerEvent(vault.on("modify", () => void this.soon()));
    this.registerEvent(this.host.on("wrote", () => this.forget()));
    void this.refresh();
  }

  override onunload(): void {
    this.active = false;
    this.soon.cancel();
    this.bannerEl.remove();
  }

  private forget(): void {
    this.checkedAt = 0;
    // A note that shows no finding is checked again when it is next opened, not at every pause.
    if (this.bannerEl.parentElement) void this.refresh();
  }

  /** One process at a time: a change that arrives meanwhile gets one more run. */
  private async refresh(): Promise<void> {
    this.draw();
    if (this.running) return;
    this.running = true;
    while (this.active && this.view() && Date.now() - this.checkedAt > FRESH_MS) {
      this.checkedAt = Date.now();
      // The status bar already says why the command fails.
      const reply = await this.host.backend.run<Checked>(["check"]).catch(() => null);
      this.findings = reply?.findings.filter(isWorthShowing) ?? [];
      this.draw();
    }
    this.running = false;
  }

  private draw(): void {
    const view = this.view();
    const own = this.findings.filter(({ path }) => path?.normalize() === view?.file?.path);
    this.bannerEl.remove();
    if (!view || !this.active || own.length === 0) return;
    this.bannerEl.empty();
    drawFindings(this.bannerEl, this.host, own);
    view.contentEl.before(this.bannerEl);
  }

  private view(): MarkdownView | null {
    const view = this.host.app.workspace.getMostRecentLeaf()?.view;
    return view instanceof MarkdownView && view.file ? view : null;
  }
}

/** Obsidian shows broken links itself, and a hint on every note would hide the real warnings. */
function isWorthShowing({ severity, code }: Finding): boolean {
  return severity !== "info" || code === "needs-review";
}
