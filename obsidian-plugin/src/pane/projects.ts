// The findings tab: a group for each project, and in it a row for each note.

import type { Checked, Coverage, Finding } from "../backend/replies";
import type { Host } from "../host";
import { fixAll, isMendable } from "../mending";
import { reviewMemory } from "../review";
import { button, iconButton, pagedList } from "../ui/elements";
import { UNLINKED, drawFinding, summarize } from "../ui/findings";
import { noteLink, showNoteMenu } from "../ui/links";
import { describeCoverage } from "../wording";
import { link } from "../writes";
import { type Group, type Row, Urgency, findingsOf, groupFindings, isUrgent } from "./grouping";
import { PAGE, type Position, onFold } from "./position";

const OPEN_GROUPS = 3;
const STATES = ["verified", "false", "due", "unreviewed", "uncheckable"] as const;

export class ProjectList {
  private readonly urgency = new Urgency();

  constructor(
    private readonly host: Host,
    private readonly position: Position,
  ) {}

  draw(parent: HTMLElement, checked: Checked): void {
    const { filter } = this.position;
    const groups = groupFindings(checked, filter);
    this.urgency.sort(groups, checked);
    groups.forEach((group, index) => this.drawGroup(parent, group, index < OPEN_GROUPS));
    if (groups.length === 0 && filter.trim()) {
      parent.createDiv({ text: "Nothing matches the filter.", cls: "vaultkit-empty" });
    }
  }

  private drawGroup(parent: HTMLElement, group: Group, isAmongFirst: boolean): void {
    const { project, memory, rows } = group;
    const findings = findingsOf(group);
    const element = parent.createEl("details", "vaultkit-project");
    const heading = element.createEl("summary", { attr: { "data-focus": project } });
    const line = heading.createDiv("vaultkit-heading");
    line.createSpan({ text: project || "Vault", cls: "vaultkit-name" });
    drawCounts(line, findings);
    if (memory) drawCoverage(heading, memory.coverage);

    // A filter has folds of its own, so that it shows its matches and disturbs nothing.
    const key = JSON.stringify([this.position.filter.trim(), project]);
    const { folds } = this.position;
    if (isAmongFirst && rows.length > 0 && !folds.has(key) && !this.position.filter) {
      folds.set(key, true); // it stays open when another project becomes more urgent
    }
    this.whenOpen(element, key, isAmongFirst && rows.length > 0, (body) => {
      if (rows.length === 0) {
        body.createDiv({ text: "The rules found nothing.", cls: "vaultkit-empty" });
      }
      const tools = body.createDiv("vaultkit-row vaultkit-tools");
      this.drawFixAll(
        tools,
        findings,
        project && !this.position.filter ? "in this project" : "in these notes",
      );
      if (memory?.repo && memory.coverage.due + memory.coverage.unreviewed > 0) {
        const { repo } = memory;
        button(tools, "Review…", () => reviewMemory(this.host, { repo }));
      }
      if (!this.position.filter && findings.filter(({ code }) => code === UNLINKED).length > 1) {
        button(tools, "Link all", () => link(this.host));
      }
      const draw = (item: HTMLElement, row: Row) => this.drawRow(item, row, rows);
      pagedList(body, rows, draw, this.position.paging(key, PAGE));
    });
  }

  private drawRow(item: HTMLElement, { key, path, findings }: Row, rows: Row[]): void {
    const [first] = findings;
    // A row that moves, because its most urgent kind was mended, must not take the view along.
    const anchor = { "data-anchor": `${key} ${first.code}` };
    const element = item.createEl("details", { cls: "vaultkit-note", attr: anchor });
    const heading = element.createEl("summary", { attr: { "data-focus": key } });
    const line = heading.createDiv("vaultkit-heading");
    const name = line.createSpan("vaultkit-name");
    const { title } = first;
    if (path) {
      const shown = noteLink(name, this.host, path, first.line);
      const hasTwin = rows.some(
        (row) => row.key !== key && ending(row.path, 1) === ending(path, 1),
      );
      shown.setText(ending(path, hasTwin ? 2 : 1));
      name.createSpan({ text: title, cls: "vaultkit-reason" });
    } else {
      name.createSpan({ text: title, cls: "vaultkit-path" });
    }
    drawCounts(line, findings);
    if (path) {
      iconButton(line, "more-horizontal", "More actions", (event) =>
        showNoteMenu(event, this.host, path, first.line),
      );
    }
    this.whenOpen(element, key, false, (body) => {
      if (path) body.createDiv({ text: path, cls: "vaultkit-muted vaultkit-whole-path" });
      this.drawFixAll(body.createDiv("vaultkit-row vaultkit-tools"), findings, "in this note");
      const draw = (card: HTMLElement, one: Finding) => {
        if (one.path && !path) noteLink(card, this.host, one.path).setText(ending(one.path, 1));
        drawFinding(card, this.host, one, title);
      };
      // Hints wait behind "Show more" while there is anything worse.
      const shown = Math.min(findings.filter(isUrgent).length || PAGE, PAGE);
      pagedList(body, findings, draw, this.position.paging(key, shown));
    });
  }

  private drawFixAll(parent: HTMLElement, findings: Finding[], where: string): void {
    if (findings.filter(isMendable).length < 2) return;
    button(parent, `Fix all ${where}`, () => fixAll(this.host, findings));
  }

  /** What is folded is not drawn, so thousands of findings cost no more than a screen of them. */
  private whenOpen(
    element: HTMLDetailsElement,
    key: string,
    isOpenAtFirst: boolean,
    draw: (body: HTMLElement) => void,
  ): void {
    const body = element.createDiv("vaultkit-body");
    const fill = () => element.open && body.childElementCount === 0 && draw(body);
    this.position.keepFold(element, key, isOpenAtFirst);
    onFold(element, fill);
    fill();
  }
}

/** The last parts of a note's path, without its extension. */
function ending(path: string | null, parts: number): string {
  return path?.replace(/\.md$/, "").split("/").slice(-parts).join("/") ?? "";
}

/** Counts the errors and warnings, or the hints if there are only those. */
function drawCounts(parent: HTMLElement, findings: Finding[]): void {
  const severity = findings[0]?.severity;
  if (!severity) return;
  const urgent = findings.filter(isUrgent);
  parent.createSpan({
    text: (urgent.length || findings.length).toLocaleString("en"),
    cls: `vaultkit-badge vaultkit-${severity}`,
    attr: { "aria-label": summarize(findings) },
  });
}

function drawCoverage(parent: HTMLElement, coverage: Coverage): void {
  const states = STATES.filter((state) => coverage[state] > 0);
  if (states.length === 0) return;
  const line = parent.createDiv("vaultkit-coverage");
  const bar = line.createDiv({
    cls: "vaultkit-bar",
    attr: { role: "img", "aria-label": describeCoverage(coverage) },
  });
  for (const state of states) {
    bar.createSpan(`vaultkit-bar-${state}`).setCssProps({ "--count": String(coverage[state]) });
  }
  const counts = states.map((state) => `${coverage[state].toLocaleString("en")}\u00a0${state}`);
  line.createSpan({ text: counts.join(", ") });
}
