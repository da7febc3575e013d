// A finding's card, as the pane and the editor show it.

import type { Finding } from "../backend/replies";
import type { Host } from "../host";
import { correct, isMendable, mend } from "../mending";
import { plural } from "../wording";
import { applyFix, awaitsAgent, giveToAgent } from "../writes";
import { settleConflict } from "./conflict";
import { button, pagedList, sentence } from "./elements";
import "./findings.css";
import { noteLink } from "./links";

export const UNLINKED = "unlinked-session";
const SEVERITIES = { error: "error", warning: "warning", info: "hint" };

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

/** What is wrong, its proof, and a button that fixes it or else the advice. */
export function drawFinding(parent: HTMLElement, host: Host, finding: Finding): void {
  const { title, severity, path, line, message, fix } = finding;
  const card = parent.createDiv("vaultkit-card");
  const heading = card.createDiv(`vaultkit-kind vaultkit-${severity}`);
  heading.createSpan({ text: title });
  if (path && line) noteLink(heading, host, path, line).setText(`Line ${line}`);
  sentence(card, message);
  drawProof(card, finding);
  const action = actionFor(host, finding);
  if (!action?.isAllOfTheAdvice) sentence(card, fix, "vaultkit-muted");
  if (action) button(card, action.label, action.run);
}

function drawProof(card: HTMLElement, { evidence, message, target, replacement }: Finding): void {
  // Most messages name their commit themselves.
  if (evidence && !message.includes(evidence.commit.slice(0, 8))) {
    const proof = card.createDiv("vaultkit-proof");
    proof.appendText("Commit ");
    proof.createEl("code", { text: evidence.commit.slice(0, 8), title: evidence.commit });
    proof.appendText(` of ${evidence.date}`);
  }
  if (target && replacement !== undefined) {
    const change = card.createDiv("vaultkit-proof");
    change.createEl("del", { text: target });
    if (replacement) change.appendText(" → ");
    if (replacement) change.createEl("ins", { text: replacement });
  }
}

interface Action {
  label: string;
  run: () => unknown;
  isAllOfTheAdvice?: boolean;
}

function actionFor(host: Host, finding: Finding): Action | null {
  const { code, path, command, replacement } = finding;
  if (code === "mirror-conflict") {
    const run = () => settleConflict(host, finding);
    return { label: "Compare versions", run, isAllOfTheAdvice: true };
  }
  if (path && awaitsAgent(finding)) {
    const run = () => giveToAgent(host, [path]);
    return { label: "Save and give to agent", run, isAllOfTheAdvice: true };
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
    isAllOfTheAdvice: code === UNLINKED,
  };
}
