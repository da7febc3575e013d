import { type Plugin, setTooltip } from "obsidian";

import type { Status } from "../backend/replies";
import type { Host } from "../host";
import { describeCoverage, plural } from "../wording";
import { showPane } from "./pane";
import "./status-bar.css";

/** Show `vaultkit status`, which only reads. It does not even save editors. */
export function addStatusBar(plugin: Plugin, host: Host): void {
  const item = plugin.addStatusBarItem();
  item.addClass("mod-clickable");
  plugin.registerDomEvent(item, "click", () => showPane(host, "everything"));
  plugin.registerEvent(host.status.on("answered", () => draw(item, host)));
  plugin.registerEvent(host.on("changed", () => void host.status.update()));
  plugin.app.workspace.onLayoutReady(() => void host.status.update());
}

function draw(item: HTMLElement, { status: { reply, problem } }: Host): void {
  const states = reply ? concerns(reply) : ["unavailable"];
  const details = reply
    ? [
        ...reply.queued,
        ...reply.warnings,
        describeCoverage(reply.coverage),
        "Click to check the vault.",
      ]
    : [problem];
  // Unreviewed memory is counted, but is no alarm: nothing is known to be wrong with it.
  const unread = reply?.coverage?.unreviewed ? `, ${reply.coverage.unreviewed} unreviewed` : "";
  item.setText(`Vaultkit: ${states.join(", ") || "in sync"}${unread}`);
  item.toggleClass("vaultkit-attention", states.length > 0);
  setTooltip(item, details.filter(Boolean).join("\n"), { placement: "top" });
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
