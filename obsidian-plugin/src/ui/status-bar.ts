import { Notice, type Plugin, setTooltip } from "obsidian";

import type { Status } from "../backend/replies";
import type { Host } from "../host";
import { showPane } from "../pane";
import { describeCoverage, plural } from "../wording";
import { applyFix, commitMyNotes, giveToAgent } from "../writes";
import { addConflicts, chooseConflict } from "./conflict";
import { UNLINKED } from "./findings";
import { ask } from "./question";
import "./status-bar.css";

/** Some words of the bar, what a click on them does, and their tooltip. */
type Part = [text: string, act: () => unknown, tip: string];

/** Show `vaultkit status`, which only reads. It does not even save editors. */
export function addStatusBar(plugin: Plugin, host: Host): void {
  const item = plugin.addStatusBarItem();
  item.addClass("vaultkit-status");
  addConflicts(plugin, host);
  plugin.registerEvent(host.status.on("answered", () => draw(item, host)));
  plugin.registerEvent(host.on("changed", () => void host.status.update()));
  plugin.app.workspace.onLayoutReady(() => void host.status.update());
}

function draw(item: HTMLElement, host: Host): void {
  const { reply, problem } = host.status;
  const everything = () => showPane(host, "findings", "");
  const { toUpgrade } = host.backend;
  const parts: Part[] = reply
    ? concerns(host, reply)
    : [[toUpgrade ? `upgrade the ${toUpgrade}` : "unavailable", everything, problem]];
  const alarms = parts.length;
  if (alarms === 0) parts.push(["in sync", everything, "Click to check the vault."]);
  // Unreviewed memory is counted, but is no alarm: nothing is known to be wrong with it.
  const coverage = reply?.coverage;
  if (coverage?.unreviewed) {
    const overview = () => showPane(host, "overview");
    parts.push([`${coverage.unreviewed} unreviewed`, overview, describeCoverage(coverage)]);
  }
  const focused = item.querySelector(":focus")?.textContent;
  item.setText("Vaultkit: ");
  parts.forEach(([text, act, tip], position) => {
    if (position) item.appendText(", ");
    const part = item.createSpan({ text, attr: { role: "button", tabindex: 0 } });
    part.toggleClass("vaultkit-attention", position < alarms);
    setTooltip(part, tip, { placement: "top" });
    part.addEventListener("click", act);
    part.addEventListener("keydown", ({ key }) => ["Enter", " "].includes(key) && act());
    if (text === focused) part.focus();
  });
}

function concerns(host: Host, status: Status): Part[] {
  const { conflicts, undelivered, outdated, queued, parked, unlinked, warnings, coverage } = status;
  const overview = () => showPane(host, "overview");
  const findings = (filter: string) => () => showPane(host, "findings", filter);
  const counted = (count: number, state: string) => (count > 0 ? `${count} ${state}` : "");
  const some = ({ length }: string[], noun: string) => (length ? plural(length, noun) : "");
  // Obsidian keeps rewriting its own hidden files, and the user cannot commit them from here.
  const visible = status.uncommitted.filter((path) => !/(^|\/)\./.test(path));
  const waiting = Object.values(status.waiting).reduce((sum, count) => sum + count, 0);
  const deliver = () => offerSync(host, status);
  const parts: Part[] = [
    [some(conflicts, "conflict"), () => chooseConflict(host), "Click to compare the versions."],
    [counted(waiting, "waiting"), overview, "Blocked threads, questions and proposals."],
    [
      undelivered.length ? `agent lacks ${some(undelivered, "change")}` : "",
      () => offerToGive(host, undelivered),
      "This machine's agent still loads an old text, or lacks a fact.",
    ],
    [
      counted(visible.length, "uncommitted"),
      () => commitMyNotes(host),
      "Click to list them, and to commit them if you agree.",
    ],
    [counted(queued.length + parked.length, "queued"), deliver, [...queued, ...parked].join("\n")],
    [notSent(status), overview, "The vault has work with no second copy."],
    [counted(status.behind, "behind"), overview, "Commits to pull, as of the last fetch."],
    [
      outdated.length ? "mirror outdated" : "",
      findings(outdated.length === 1 ? outdated.join() : ""),
      "Click for the cause.",
    ],
    [counted(coverage.false, "false"), findings("false-claim"), describeCoverage(coverage)],
    [counted(coverage.due, "due"), overview, describeCoverage(coverage)],
    [counted(unlinked.length, "unlinked"), findings(UNLINKED), "Sessions that the index lacks."],
    [some(warnings, "warning"), () => new Notice(warnings.join("\n\n"), 0), warnings.join("\n")],
  ];
  return parts.filter(([text]) => text);
}

function offerToGive(host: Host, paths: string[]): void {
  ask(host, {
    title: "Give these changes to this machine's agent?",
    lists: { "Your edits to these are also committed and pushed": paths },
    yes: "Save and give to agent",
    onYes: () => giveToAgent(host, paths),
  });
}

function offerSync(host: Host, { queued, parked }: Status): void {
  ask(host, {
    title: "Deliver what is queued?",
    lists: { Queued: [...queued, ...parked] },
    yes: "Sync",
    onYes: async () => applyFix(host, ["sync"]),
  });
}

function notSent({ is_git, branch, remote, unpushed }: Status): string {
  if (!is_git) return "not in git";
  if (branch === null) return "no branch";
  if (remote === null) return "no remote";
  return unpushed > 0 ? "not pushed" : "";
}
