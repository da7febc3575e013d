import { ItemView, Scope, type WorkspaceLeaf, sanitizeHTMLToDom } from "obsidian";

import type { Host } from "../host";
import { Live } from "../live";
import { saveEditors } from "../notes";
import { plural } from "../wording";
import { applyFix, link } from "../writes";
import { button, iconButton, pagedList, problemBox } from "./elements";
import { actAsLink, noteLink } from "./links";
import "./graph.css";

export const GRAPH = "vaultkit-graph";
const ZOOM_STEP = 0.25;
const MOST_ZOOM = 3;

interface Unlinked {
  path: string;
  date: string | null;
  title: string;
  command: string[];
}

interface Report {
  svg: string;
  sessions: number;
  unlinked: Unlinked[];
  warnings: string[];
}

/** A tab with the sessions that the index lacks, and the report's picture of all of them. */
export class GraphView extends ItemView {
  private readonly report: Live<Report>;
  private readonly bar = this.contentEl.createDiv("vaultkit-graph-bar");
  private readonly summaryEl = this.bar.createDiv({ attr: { role: "status" } });
  private readonly problemEl = problemBox(this.contentEl);
  private readonly body = this.contentEl.createDiv("vaultkit-graph-body");
  private readonly listEl = this.body.createDiv("vaultkit-unlinked");
  private readonly pictureEl = this.body.createDiv({
    cls: "vaultkit-picture",
    attr: { tabindex: 0 },
  });
  private readonly linkAll = button(this.bar, "Link all", () => link(this.host));
  private drawn = "";
  private rowsShown: number | undefined;
  private zoom = 1;

  constructor(
    leaf: WorkspaceLeaf,
    private readonly host: Host,
  ) {
    super(leaf);
    // Obsidian would otherwise take Escape to mean going back to a note.
    this.scope = new Scope(this.app.scope);
    this.scope.register([], "Escape", () => false);
    this.report = new Live(host.backend, ["report", "--format=svg"]);
  }

  override getViewType(): string {
    return GRAPH;
  }

  override getDisplayText(): string {
    return "Unlinked sessions";
  }

  override getIcon(): string {
    return "git-fork";
  }

  override onOpen(): Promise<void> {
    this.contentEl.addClass("vaultkit-graph");
    this.summaryEl.setText("Reading the sessions…");
    this.linkAll.addClass("mod-cta");
    this.linkAll.hide();
    iconButton(this.bar, "zoom-out", "Zoom out", () => this.zoomBy(-ZOOM_STEP));
    iconButton(this.bar, "zoom-in", "Zoom in", () => this.zoomBy(ZOOM_STEP));
    iconButton(this.bar, "refresh-cw", "Refresh", () => this.refresh());
    this.registerEvent(this.report.on("answered", () => this.draw()));
    this.registerEvent(
      this.host.on("changed", () => {
        this.report.outdate();
        this.catchUp();
      }),
    );
    this.app.workspace.onLayoutReady(() => void this.report.update());
    return Promise.resolve();
  }

  /** Obsidian also calls this when the tab comes to the front. */
  override onResize(): void {
    this.catchUp();
  }

  async refresh(): Promise<void> {
    await saveEditors(this.app);
    await this.report.refresh();
  }

  /** A tab that is behind another starts no process. */
  private catchUp(): void {
    if (this.contentEl.isShown()) void this.report.update();
  }

  /** The picture is never drawn smaller than its labels were made for. */
  private zoomBy(step: number): void {
    this.zoom = Math.min(Math.max(this.zoom + step, 1), MOST_ZOOM);
    this.pictureEl.setCssProps({ "--vaultkit-zoom": String(this.zoom) });
  }

  private draw(): void {
    const { reply, problem } = this.report;
    const answer = JSON.stringify([reply, problem]);
    if (answer === this.drawn) return;
    this.drawn = answer;
    const hadFocus = this.body.contains(this.body.doc.activeElement);
    this.summaryEl.setText(reply ? summarize(reply) : "");
    this.problemEl.setText(reply ? reply.warnings.join("\n") : problem);
    this.linkAll.toggle(Boolean(reply?.unlinked.length));
    // The two frames stay, and so keep how far they are scrolled.
    this.listEl.replaceChildren(...(reply?.unlinked.length ? [this.listOf(reply.unlinked)] : []));
    this.pictureEl.replaceChildren(reply ? this.pictureOf(reply.svg) : "");
    if (hadFocus)
      (this.listEl.querySelector("button") ?? this.pictureEl).focus({ preventScroll: true });
  }

  private listOf(oldestFirst: Unlinked[]): HTMLElement {
    const list = createDiv();
    const drawRow = (row: HTMLElement, { path, date, title, command }: Unlinked) => {
      row.createSpan({ text: date ?? "undated", cls: "vaultkit-muted" });
      noteLink(row, this.host, path).setText(title);
      // A session whose index line is queued needs only a sync.
      if (command[0] === "sync") button(row, "Sync", () => applyFix(this.host, command));
      else button(row, "Link", () => link(this.host, path));
    };
    const paging = { first: this.rowsShown, onMore: (rows: number) => (this.rowsShown = rows) };
    pagedList(list, [...oldestFirst].reverse(), drawRow, paging);
    return list;
  }

  private pictureOf(svg: string): DocumentFragment {
    const picture = sanitizeHTMLToDom(svg);
    // Obsidian would make a tooltip of it, over the whole picture.
    picture.querySelector("svg")?.removeAttribute("aria-label");
    picture.querySelectorAll<SVGElement>("[data-path]").forEach((node) => {
      // The node's own address names the vault by its folder, which two vaults can share.
      node.setAttribute("href", "#");
      actAsLink(node, this.host, node.dataset.path ?? "");
    });
    return picture;
  }
}

function summarize({ sessions, unlinked: { length }, warnings }: Report): string {
  const all = plural(sessions, "session");
  if (length) {
    return `${length.toLocaleString("en")} of ${all} ${length === 1 ? "has" : "have"} no link from the index.`;
  }
  return warnings.length
    ? "Not everything was checked."
    : `Found no unlinked session among ${all}.`;
}

export async function showGraph({ app: { workspace } }: Host): Promise<void> {
  let [leaf] = workspace.getLeavesOfType(GRAPH);
  if (!leaf) {
    leaf = workspace.getLeaf("tab");
    await leaf.setViewState({ type: GRAPH, active: true });
  }
  await workspace.revealLeaf(leaf);
  if (leaf.view instanceof GraphView) await leaf.view.refresh();
}
