import { Component, debounce } from "obsidian";

import type { Host } from "./host";

const QUIET_MS = 3000;
// A commit or push made elsewhere changes no note, so no event tells of it.
const POLL_MS = 5 * 60_000;

/** Tells the host that the vault may have changed, once the user has paused. */
export class ChangeWatcher extends Component {
  private readonly paths = new Set<string>();
  private readonly soon = debounce(() => this.report(), QUIET_MS, true);

  constructor(private readonly host: Host) {
    super();
  }

  override onload(): void {
    const { vault } = this.host.app;
    const changed = ({ path }: { path: string }) => this.note(path);
    this.registerEvent(vault.on("create", changed));
    this.registerEvent(vault.on("modify", changed));
    this.registerEvent(vault.on("delete", changed));
    this.registerEvent(vault.on("rename", changed));
    this.registerDomEvent(window, "focus", () => this.note());
    this.registerInterval(window.setInterval(() => this.note(), POLL_MS));
  }

  override onunload(): void {
    this.soon.cancel();
  }

  private note(path?: string): void {
    if (path) this.paths.add(path);
    this.host.outdate();
    this.soon();
  }

  private report(): void {
    const paths = [...this.paths];
    this.paths.clear();
    this.host.trigger("changed", paths);
  }
}
