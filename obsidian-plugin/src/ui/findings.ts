// A finding's card, as the pane and the editor show it.

import type { Finding } from "../backend/replies";
import type { Host } from "../host";
import { correct, drawChange, isMendable, mend } from "../mending";
import { plural } from "../wording";
import { applyFix, awaitsAgent, giveToAgent, link } from "../writes";
import { settleConflict } from "./conflict";
import { button, pagedList, sentence } from "./elements";
import "./findings.css";
import { noteLink } from "./links";

export const UNLINKED = "unlinked-session";
export const CONFLICT = "mirror-conflict";
export const SEVERITIES: Record<string, string> = {
  error: "error",
  warning: "warning",
  info: "hint",
};

/** Count findings by severity, as in "1 error, 2 hints". */
export function summarize(findings: Finding[]): string {
  const counts = Object.entries(SEVERITIES).flatMap(([severity, noun]) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count ? [plural(count, noun)] : [];
  });
  return counts.join(", ");
}

export function drawFindings(parent: HTMLElement, host: Host, findings: Finding[]): void {
  pagedList(parent, findings, (item, finding) => drawFinding(item, host, finding));
}

/**
 * What is wrong, its proof, and a button that fixes it or else the advice.
 * In a list that has a `heading` already, the card leaves out what would only repeat.
 */
export function drawFinding(
  parent: HTMLElement,
  host: Host,
  finding: Finding,
  heading?: string,
): void {
  const { title, severity, path, line, message, fix, evidence, target, replacement } = finding;
  const card = parent.createDiv("vaultkit-card");
  if (title !== heading) card.createDiv({ text: title, cls: `vaultkit-kind vaultkit-${severity}` });
  // A rename's message has the two paths and the commit, as the rest of its card does.
  const said = heading && evidence && isMendable(finding) ? "" : message;
  if (said) sentence(card, said);
  if (target && replacement !== undefined) {
    drawChange(card.createDiv("vaultkit-proof"), target, replacement);
  }
  const action = actionFor(host, finding);
  if (!action?.isAllOfTheAdvice) sentence(card, fix, "vaultkit-muted");

  const foot = card.createDiv("vaultkit-foot");
  if (action) button(foot, action.label, action.run);
  const commit = evidence?.commit.slice(0, 8);
  if (commit && !said.includes(commit)) {
    foot.createSpan({ text: `${commit}, ${evidence?.date}`, attr: { "aria-label": message } });
  }
  if (path && line) noteLink(foot, host, path, line).setText(`Line ${line}`);
}

interface Action {
  label: string;
  run: () => unknown;
  isAllOfTheAdvice?: boolean;
}

function actionFor(host: Host, finding: Finding): Action | null {
  const { code, path, command, replacement } = finding;
  if (code === CONFLICT) {
    const run = () => settleConflict(host, finding);
    return { label: "Compare versions", run, isAllOfTheAdvice: true };
  }
  if (path && awaitsAgent(finding)) {
    const run = () => giveToAgent(host, [path]);
    return { label: "Save and give to agent", run, isAllOfTheAdvice: true };
  }
  if (path && code === UNLINKED) {
    return { label: "Link", run: () => link(host, path), isAllOfTheAdvice: true };
  }
  // Pruning is in the note's menu.
  if (!command?.[0] || command[0] === "prune") return null;
  if (replacement !== undefined) {
    const label = isMendable(finding) ? "Fix" : "Correct";
    return { label, run: () => correct(host, command), isAllOfTheAdvice: true };
  }
  return {
    label: command[0].replace(/^./, (letter) => letter.toUpperCase()),
    run: () => (command[0] === "fix" ? mend : applyFix)(host, command),
  };
}
