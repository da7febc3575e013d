import { Component, MarkdownView } from "obsidian";

import type { Finding } from "../backend/replies";
import type { Host } from "../host";
import { drawFindings } from "../ui/findings";
import "./banner.css";

/** Shows the open note's own findings above its text. It only reads, and saves no editor. */
export class NoteFindings extends Component {
  private readonly bannerEl = createDiv("vaultkit-pane vaultkit-banner");

  constructor(private readonly host: Host) {
    super();
  }

  override onload(): void {
    const { app, check } = this.host;
    this.registerEvent(app.workspace.on("file-open", () => this.refresh()));
    this.registerEvent(check.on("answered", () => this.draw()));
    // A note that shows no finding is checked again when it is next opened, not at every pause.
    this.registerEvent(
      this.host.on("changed", () => this.bannerEl.parentElement && this.refresh()),
    );
    this.refresh();
  }

  override onunload(): void {
    this.bannerEl.remove();
  }

  private refresh(): void {
    this.draw();
    if (this.view()) void this.host.check.update();
  }

  private draw(): void {
    const view = this.view();
    const findings = this.host.check.reply?.findings.filter(isWorthShowing) ?? [];
    const own = findings.filter(({ path }) => path?.normalize() === view?.file?.path);
    this.bannerEl.remove();
    if (!view || own.length === 0) return;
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
