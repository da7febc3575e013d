import { ItemView, Menu, type WorkspaceLeaf, debounce } from "obsidian";

import type { Checked } from "../backend/replies";
import type { Host } from "../host";
import { mend } from "../mending";
import { saveEditors } from "../notes";
import { reviewMemory } from "../review";
import { button, iconButton, problemBox, showMenu } from "../ui/elements";
import { summarize } from "../ui/findings";
import { showGraph } from "../ui/graph";
import { drawOverview, summarizeOverview } from "../ui/overview";
import { describeCoverage } from "../wording";
import "./pane.css";
import { Position, type Tab } from "./position";
import { ProjectList } from "./projects";

export const PANE = "vaultkit-findings";
const TABS = { findings: "Findings", overview: "Overview" };
const SAVE_MS = 300;

/** The side pane, with a tab for the findings and one for the overview. */
export class Pane extends ItemView {
  private readonly position: Position;
  private readonly projects: ProjectList;
  private readonly tabEls = new Map<Tab, HTMLElement>();
  private readonly summaryEl = createDiv({ cls: "vaultkit-summary", attr: { role: "status" } });
  private readonly filterEl = createEl("input", {
    type: "search",
    attr: { placeholder: "Filter by note, project or words", "aria-label": "Filter" },
  });
  private readonly listEl = createDiv("vaultkit-scroller");
  private readonly saveSoon = debounce(() => this.position.save(), SAVE_MS, true);
  /** What the list was drawn from. An equal answer leaves it, and the user's selection, alone. */
  private drawn = "";
  private wasShown = false;

  constructor(
    leaf: WorkspaceLeaf,
    private readonly host: Host,
  ) {
    super(leaf);
    this.position = new Position(host.app);
    this.projects = new ProjectList(host, this.position);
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
    const { host, position, filterEl, listEl } = this;
    this.contentEl.addClass("vaultkit-pane");
    const header = this.contentEl.createDiv("vaultkit-header");
    this.drawToolbar(header.createDiv("vaultkit-toolbar"));
    header.append(this.summaryEl, filterEl);
    this.contentEl.append(listEl);
    filterEl.value = position.filter;
    this.registerDomEvent(filterEl, "input", () => this.turnTo("findings", filterEl.value));
    this.registerDomEvent(listEl, "scroll", () => this.recordScroll());
    for (const live of [host.check, host.overview]) {
      this.registerEvent(live.on("asked", () => this.contentEl.addClass("vaultkit-busy")));
      this.registerEvent(
        live.on("answered", () => {
          this.keepPlace();
          this.draw();
        }),
      );
    }
    this.registerEvent(host.on("changed", () => this.follow()));
    this.draw();
    this.app.workspace.onLayoutReady(() => this.follow());
    return Promise.resolve();
  }

  override onClose(): Promise<void> {
    this.keepPlace();
    this.saveSoon.cancel();
    this.position.save();
    return Promise.resolve();
  }

  /** Obsidian calls this when a hidden pane comes into sight, by when it has lost its scroll. */
  override onResize(): void {
    const isShown = this.contentEl.isShown();
    if (isShown && !this.wasShown) {
      this.position.restoreScroll(this.listEl);
      this.app.workspace.onLayoutReady(() => this.follow());
    }
    this.wasShown = isShown;
  }

  turnTo(tab: Tab, filter = this.position.filter): void {
    const { position } = this;
    this.keepPlace();
    position.tab = tab;
    position.setFilter(filter);
    this.filterEl.value = filter;
    this.saveSoon();
    this.draw();
  }

  async refresh(): Promise<void> {
    await saveEditors(this.app);
    await this.live().refresh();
  }

  /** The summary with its warnings, or why there is none. */
  outcome(): string {
    const { reply, problem } = this.live();
    return reply ? [this.summary(), ...reply.warnings].join("\n") : problem;
  }

  private live() {
    return this.position.tab === "overview" ? this.host.overview : this.host.check;
  }

  private follow(): void {
    if (this.contentEl.isShown()) void this.live().update();
  }

  private drawToolbar(toolbar: HTMLElement): void {
    for (const tab of ["findings", "overview"] as const) {
      const element = button(toolbar, TABS[tab], () => {
        this.turnTo(tab);
        this.follow();
      });
      element.addClass("vaultkit-tab");
      this.tabEls.set(tab, element);
    }
    iconButton(toolbar, "refresh-cw", "Check again", () => this.refresh()).addClass(
      "vaultkit-again",
    );
    iconButton(toolbar, "more-horizontal", "More actions", (event) => {
      const menu = new Menu();
      const add = (title: string, icon: string, act: () => unknown) =>
        menu.addItem((item) => item.setTitle(title).setIcon(icon).onClick(act));
      add("Review memory with your agent…", "bot", () => reviewMemory(this.host, {}));
      add("Show unlinked sessions", "git-fork", () => showGraph(this.host));
      add("Fix all in the vault…", "wrench", () => mend(this.host, ["fix"]));
      add("Fold all", "chevrons-down-up", () => {
        for (const element of this.listEl.querySelectorAll("details")) element.open = false;
      });
      showMenu(menu, event);
    });
  }

  private summary(): string {
    const { check, overview } = this.host;
    const isOverview = this.position.tab === "overview";
    const verdict = isOverview
      ? overview.reply && summarizeOverview(overview.reply)
      : check.reply && summarizeCheck(check.reply);
    if (!verdict) return this.live().problem ? "" : "Checking…";
    return `${verdict} ${describeCoverage(this.live().reply?.coverage)}`.trim();
  }

  private draw(): void {
    const { host, position, listEl } = this;
    const { reply, problem, isRunning } = this.live();
    for (const [tab, element] of this.tabEls) element.setAttr("aria-pressed", tab === position.tab);
    this.contentEl.toggleClass("vaultkit-busy", isRunning);
    this.filterEl.hidden = position.tab !== "findings";
    const source = JSON.stringify([position.tab, position.filter, reply, problem]);
    if (source === this.drawn) return;
    this.drawn = source;

    const focused = listEl.ownerDocument.activeElement?.closest(".vaultkit-scroller details");
    const focus = focused?.querySelector("summary")?.dataset.focus;
    this.summaryEl.setText(this.summary());
    listEl.empty();
    problemBox(listEl, reply?.warnings.join("\n") ?? problem);
    if (position.tab === "findings") {
      if (host.check.reply) this.projects.draw(listEl, host.check.reply);
    } else if (host.overview.reply) {
      drawOverview(listEl, host, host.overview.reply, (key, first) => position.paging(key, first));
      for (const group of listEl.querySelectorAll<HTMLDetailsElement>("details[data-anchor]")) {
        position.keepFold(group, group.dataset.anchor ?? "", group.open);
      }
    }
    position.restoreScroll(listEl);
    for (const heading of focus === undefined ? [] : listEl.querySelectorAll("summary")) {
      if (heading.dataset.focus === focus) heading.focus({ preventScroll: true });
    }
  }

  /** Call before the list goes. A scroll is reported a frame late, and a fold moves rows too. */
  private keepPlace(): void {
    if (this.listEl.scrollTop > 0) this.recordScroll();
  }

  /** A list that is hidden, or empty for the moment, scrolls to its top by itself. */
  private recordScroll(): void {
    if (!this.live().reply || !this.contentEl.isShown()) return;
    this.position.recordScroll(this.listEl);
    this.saveSoon();
  }
}

function summarizeCheck({ findings, warnings }: Checked): string {
  if (findings.length > 0) return `Found ${summarize(findings)}.`;
  if (warnings.length > 0) return "Not everything was checked. Nothing was found in the rest.";
  return "The rules found nothing.";
}
