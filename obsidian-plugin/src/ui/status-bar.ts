import { Component, debounce, setTooltip } from "obsidian";

import type { Status } from "../backend/replies";
import type { Host } from "../host";
import { explain } from "../problem";
import { describeCoverage, plural } from "../wording";

const QUIET_MS = 3000;
// A commit or push made elsewhere changes no note, so no event tells of it.
const POLL_MS = 5 * 60_000;

/** Shows `vaultkit status`, which only reads. It does not even save editors. */
export class StatusBar extends Component {
  private active = false;
  private running = false;
  private outdated = false;
  private readonly soon = debounce(() => void this.refresh(), QUIET_MS, true);

  constructor(
    private readonly host: Host,
    private readonly item: HTMLElement,
  ) {
    super();
  }

  override onload(): void {
    this.active = true;
    const { vault } = this.host.app;
    const changed = () => void this.soon();
    this.registerEvent(vault.on("create", changed));
    this.registerEvent(vault.on("modify", changed));
    this.registerEvent(vault.on("delete", changed));
    this.registerEvent(vault.on("rename", changed));
    this.registerDomEvent(window, "focus", changed);
    this.registerInterval(window.setInterval(changed, POLL_MS));
    this.registerEvent(this.host.on("wrote", () => void this.refresh()));
    void this.refresh();
  }

  override onunload(): void {
    this.active = false;
    this.soon.cancel();
  }

  /** One process at a time: requests that arrive meanwhile share one more run. */
  async refresh(): Promise<void> {
    this.outdated = true;
    if (this.running) return;
    this.running = true;
    while (this.outdated && this.active) {
      this.outdated = false;
      try {
        const status = await this.host.backend.run<Status>(["status"]);
        const details = [...status.queued, ...status.warnings, describeCoverage(status.coverage)];
        const tooltip = [...details.filter(Boolean), "Click to check the vault."].join("\n");
        this.show(concerns(status), tooltip, status.coverage?.unreviewed);
      } catch (error) {
        this.show(["unavailable"], explain(error));
      }
    }
    this.running = false;
  }

  /** Unreviewed memory is counted, but is no alarm: nothing is known to be wrong with it. */
  private show(states: string[], details: string, unreviewed = 0): void {
    const unread = unreviewed ? `, ${unreviewed} unreviewed` : "";
    this.item.setText(`Vaultkit: ${states.join(", ") || "in sync"}${unread}`);
    this.item.toggleClass("vaultkit-attention", states.length > 0);
    setTooltip(this.item, details, { placement: "top" });
  }
}

function concerns(status: Status): string[] {
  const counted = (count: number, state: string) => count > 0 && `${count} ${state}`;
  // Obsidian keeps rewriting its own hidden files, and the user cannot commit them from here.
  const visible = status.uncommitted.filter((path) => !/(^|\/)\./.test(path));
  const waiting = Object.values(status.waiting ?? {}).reduce((sum, count) => sum + count, 0);
  return [
    counted(waiting, "waiting"),
    counted(visible.length, "uncommitted"),
    counted(status.queued.length + status.parked.length, "queued"),
    notSent(status),
    counted(status.behind, "behind"),
    status.mirror_stale && "mirror stale",
    counted(status.coverage?.false ?? 0, "false"),
    counted(status.coverage?.due ?? 0, "due"),
    counted(status.unlinked.length, "unlinked"),
    status.warnings.length > 0 && plural(status.warnings.length, "warning"),
  ].filter((state) => state !== false);
}

function notSent({ is_git, branch, remote, unpushed }: Status): string | false {
  if (!is_git) return "not in git";
  if (branch === null) return "no branch";
  return remote === null ? "no remote" : unpushed > 0 && "not pushed";
}
