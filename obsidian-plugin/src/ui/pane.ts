import { ItemView, Notice, type WorkspaceLeaf } from "obsidian";

import type { Checked, Finding, Overview } from "../backend/replies";
import { type Host, complain } from "../host";
import { explain } from "../problem";
import { describeCoverage, plural } from "../wording";
import { button, problemBox } from "./elements";
import { UNLINKED, drawFindings, summarize } from "./findings";
import { drawOverview, summarizeOverview } from "./overview";
import { drawPicture } from "./picture";

export const PANE = "vaultkit-findings";
type Subject = "overview" | "everything" | "unlinked";

interface Answer {
  summary: string;
  warnings: string[];
  draw: (parent: HTMLElement) => void;
}

/** The side pane: the overview, or findings and then the report's picture of the graph. */
export class Pane extends ItemView {
  private readonly summaryEl = createEl("p", {
    text: "Not checked yet.",
    attr: { role: "status" },
  });
  private readonly findingsEl = createDiv();
  private readonly pictureEl = createDiv();
  private subject: Subject | null = null;
  private latestRequest = 0;

  constructor(
    leaf: WorkspaceLeaf,
    private readonly host: Host,
  ) {
    super(leaf);
  }

  override getViewType(): string {
    return PANE;
  }

  override getDisplayText(): string {
    return "Vaultkit";
  }

  override getIcon(): string {
    return "list-checks";
  }

  override onOpen(): Promise<void> {
    this.contentEl.addClass("vaultkit-pane");
    const toolbar = this.contentEl.createDiv("vaultkit-row");
    button(toolbar, "Overview", () => this.check("overview"));
    button(toolbar, "Check vault", () => this.check("everything"));
    button(toolbar, "Unlinked sessions", () => this.check("unlinked"));
    this.contentEl.append(this.summaryEl, this.findingsEl, this.pictureEl);
    this.registerEvent(this.host.on("changed", () => this.subject && this.check(this.subject)));
    return Promise.resolve();
  }

  /** Returns the summary, or null if the check failed or a newer one has replaced it. */
  async check(subject: Subject): Promise<string | null> {
    const request = ++this.latestRequest;
    this.subject = subject;
    this.summaryEl.setText("Checking…");
    try {
      const { summary, warnings, draw } = await this.ask(subject);
      if (request !== this.latestRequest) return null;
      this.summaryEl.setText(summary);
      this.findingsEl.empty();
      problemBox(this.findingsEl, warnings.join("\n"));
      draw(this.findingsEl);
      if (subject === "overview") this.pictureEl.empty();
      else void this.loadPicture(request);
      return [summary, ...warnings].join("\n");
    } catch (error) {
      if (request !== this.latestRequest) return null;
      for (const part of [this.summaryEl, this.findingsEl, this.pictureEl]) part.empty();
      problemBox(this.findingsEl, complain(error));
      return null;
    }
  }

  private async ask(subject: Subject): Promise<Answer> {
    if (subject === "overview") {
      const overview = await this.host.read<Overview>(["overview"]);
      const draw = (parent: HTMLElement) => drawOverview(parent, this.host, overview);
      const summary = `${summarizeOverview(overview)} ${describeCoverage(overview.coverage)}`;
      return { summary: summary.trim(), warnings: overview.warnings, draw };
    }
    const only = subject === "unlinked" ? [`--only=${UNLINKED}`] : [];
    const { findings, warnings, coverage } = await this.host.read<Checked>(["check", ...only]);
    const found = subject === "unlinked" ? countUnlinked(findings) : summarize(findings);
    const isUnsure = findings.length === 0 && warnings.length > 0;
    const verdict = isUnsure ? "Not everything was checked. Nothing was found in the rest." : found;
    const summary = `${verdict} ${subject === "unlinked" ? "" : describeCoverage(coverage)}`.trim();
    return { summary, warnings, draw: (parent) => drawFindings(parent, this.host, findings) };
  }

  private async loadPicture(request: number): Promise<void> {
    const picture = createDiv();
    try {
      const { svg } = await this.host.backend.run<{ svg: string }>(["report", "--format=html"]);
      drawPicture(picture, this.app, svg);
    } catch (error) {
      problemBox(picture, explain(error));
    }
    if (request === this.latestRequest) this.pictureEl.replaceChildren(picture);
  }
}

function countUnlinked({ length }: Finding[]): string {
  return length ? `Found ${plural(length, "unlinked session")}.` : "Found no unlinked session.";
}

export async function showPane(host: Host, subject: Subject): Promise<void> {
  const { workspace } = host.app;
  const leaf = await workspace.ensureSideLeaf(PANE, "right", { reveal: true });
  // Since Obsidian 1.7 a hidden tab holds a placeholder until it is loaded.
  await leaf.loadIfDeferred();
  const summary = leaf.view instanceof Pane && (await leaf.view.check(subject));
  if (summary) new Notice(summary);
}
