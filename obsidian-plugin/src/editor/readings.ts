import { Component, Events, MarkdownView, type TAbstractFile, TFile } from "obsidian";

import type { Finding, MemoryNote } from "../backend/replies";
import type { Host } from "../host";
import { isSamePath } from "../notes";

const ORDINARY_MS = 60_000;

/** A note's findings, with the very text that `check` read. */
export interface Reading {
  text: string;
  findings: Finding[];
}

/**
 * Keeps `check`'s answer fresh for the open notes, and pairs it with the text that it is about.
 * It only reads, and saves no editor. `events` emits "changed".
 */
export class Readings extends Component {
  readonly events = new Events();
  private readonly readings = new WeakMap<TAbstractFile, Reading>();
  private readonly changedAt = new WeakMap<TAbstractFile, number>();
  private open = new Set<TFile>();

  constructor(private readonly host: Host) {
    super();
  }

  override onload(): void {
    const { app, check } = this.host;
    this.registerEvent(app.workspace.on("file-open", () => this.followViews(true)));
    this.registerEvent(app.workspace.on("layout-change", () => this.followViews()));
    this.registerEvent(app.vault.on("create", (file) => this.noteChange(file)));
    this.registerEvent(app.vault.on("modify", (file) => this.noteChange(file)));
    this.registerEvent(app.vault.on("rename", (file) => this.noteRename(file)));
    this.registerEvent(check.on("answered", () => void this.read()));
    this.registerEvent(this.host.on("changed", (paths) => this.checkAgain(paths as string[])));
    this.followViews();
  }

  views(): MarkdownView[] {
    const views = this.host.app.workspace.getLeavesOfType("markdown").map(({ view }) => view);
    return views.filter((view) => view instanceof MarkdownView);
  }

  /** An answer that may have read another text gives no reading, so the one before it stays. */
  of(file: TFile | null | undefined): Reading | undefined {
    return file ? this.readings.get(file) : undefined;
  }

  findings(file: TFile): Finding[] {
    const all = this.host.check.reply?.findings ?? [];
    return all.filter((finding) => isSamePath(file.path, finding.path) && isWorthShowing(finding));
  }

  /** Undefined unless an agent loads this note. */
  memory(file: TFile): MemoryNote | undefined {
    return this.host.check.reply?.notes?.find((note) => isSamePath(file.path, note.path));
  }

  /** Whether the file has stayed as it was since the latest answer was asked for. */
  isAnswered(file: TFile): boolean {
    return (this.changedAt.get(file) ?? 0) <= this.host.check.answersFor;
  }

  private isOpen(file: TAbstractFile): boolean {
    return file instanceof TFile && this.open.has(file);
  }

  private followViews(isOpening = false): void {
    const before = this.open;
    this.open = new Set(this.views().flatMap(({ file }) => file ?? []));
    if ([...this.open].some((file) => isOpening || !before.has(file))) {
      void this.host.check.update();
    }
    void this.read();
  }

  private noteChange(file: TAbstractFile): void {
    this.changedAt.set(file, Date.now());
    if (this.isOpen(file)) this.events.trigger("changed");
  }

  /** The buttons of its findings name the old path. */
  private noteRename(file: TAbstractFile): void {
    this.readings.delete(file);
    this.noteChange(file);
    this.host.outdate();
    if (this.isOpen(file)) void this.host.check.update();
  }

  /** A pause in an ordinary note starts a check only if it has findings, and once a minute. */
  private checkAgain(paths: string[]): void {
    const { check } = this.host;
    const isDue = paths.length === 0 || Date.now() - check.answersFor > ORDINARY_MS;
    const isWanted = (file: TFile) =>
      this.memory(file)
        ? isDue || paths.includes(file.path)
        : isDue && (!check.reply || this.findings(file).length > 0);
    // The first answer, still on its way, will not know of this change.
    const isFirst = check.isRunning && check.answersFor === 0 && this.open.size > 0;
    if (isFirst || [...this.open].some(isWanted)) void check.update();
  }

  private async read(): Promise<void> {
    const { app, check } = this.host;
    for (const file of this.open) {
      // A note can be deleted while it is open.
      const text = await app.vault.read(file).catch(() => null);
      if (text === null || !check.reply || !this.isAnswered(file)) continue;
      const reading = { text: plain(text), findings: this.findings(file) };
      const isNew = JSON.stringify(reading) !== JSON.stringify(this.readings.get(file));
      if (isNew) this.readings.set(file, reading);
    }
    this.events.trigger("changed");
  }
}

/** The text as an editor holds it. */
export function plain(text: string): string {
  return text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}

/** Obsidian shows broken links itself, and a hint on every note would hide the real warnings. */
function isWorthShowing({ severity, code }: Finding): boolean {
  return severity !== "info" || code === "needs-review";
}
