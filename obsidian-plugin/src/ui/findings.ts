import type { Finding } from "../backend/replies";
import type { Host } from "../host";
import { mend, prune, recheck } from "../mending";
import { plural } from "../wording";
import { applyFix, link } from "../writes";
import { button, group, pagedList, sentence } from "./elements";
import { noteLink } from "./links";

export const UNLINKED = "unlinked-session";
// An index or an instruction file can be stale too, but is no fact to prune.
const NOT_A_FACT = /^~|^\/|^[A-Za-z]:|(^|\/)(MEMORY|CLAUDE|AGENTS)[.\w]*\.md$|^\.claude\//;
const SEVERITIES = { error: "error", warning: "warning", info: "hint" };

export function summarize(findings: Finding[]): string {
  const counts = Object.entries(SEVERITIES).flatMap(([severity, noun]) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count ? [plural(count, noun)] : [];
  });
  return counts.length ? `Found ${counts.join(", ")}.` : "The rules found nothing.";
}

/** One group for each code, the most severe first. */
export function drawFindings(parent: HTMLElement, host: Host, findings: Finding[]): void {
  for (const severity of Object.keys(SEVERITIES)) {
    const ofSeverity = findings.filter((finding) => finding.severity === severity);
    for (const code of new Set(ofSeverity.map((finding) => finding.code))) {
      const members = ofSeverity.filter((finding) => finding.code === code);
      const list = group(parent, members[0]?.title ?? code, members.length, severity);
      list.open = severity !== "info";
      list.createDiv({ text: code, cls: "vaultkit-muted" });
      if (code === UNLINKED && members.length > 1) button(list, "Link all", () => link(host));
      // A false claim has a replacement too, which is a reviewer's, and which `fix` never writes.
      const mendable = members.filter((one) => one.replacement && one.command?.[0] === "fix");
      if (mendable.length > 1) {
        button(list, "Fix all", () => mend(host, ["fix", `--only=${code}`]));
      }
      const fixes = new Set(members.map(({ fix, command }) => JSON.stringify([fix, command])));
      const shared = members.length > 1 && fixes.size === 1 ? members[0] : undefined;
      if (shared) drawFix(list, host, shared);
      pagedList(list, members, (row, finding) => {
        drawFinding(row, host, finding);
        if (!shared) drawFix(row, host, finding);
        if (finding.evidence || code === "needs-review") drawJudgement(row, host, finding);
      });
    }
  }
}

function drawFinding(row: HTMLElement, host: Host, finding: Finding): void {
  const { path, line, message } = finding;
  if (path) noteLink(row, host, path, line);
  sentence(row, message);
  drawProof(row, finding);
}

function drawProof(row: HTMLElement, { evidence, target, replacement }: Finding): void {
  if (evidence) {
    const proof = row.createDiv("vaultkit-proof");
    proof.appendText("Commit ");
    proof.createEl("code", { text: evidence.commit.slice(0, 8), title: evidence.commit });
    proof.appendText(` of ${evidence.date}`);
  }
  if (target && replacement) {
    const change = row.createDiv("vaultkit-proof");
    change.createEl("del", { text: target });
    change.appendText(" → ");
    change.createEl("ins", { text: replacement });
  }
}

/** What only a reader can decide. A recheck does not clear what git has proved. */
function drawJudgement(row: HTMLElement, host: Host, { code, path }: Finding): void {
  if (!path) return;
  if (code === "needs-review") button(row, "Recheck", () => recheck(host, path));
  if (!NOT_A_FACT.test(path)) button(row, "Prune", () => prune(host, path));
}

function drawFix(row: HTMLElement, host: Host, { code, fix, command }: Finding): void {
  // That advice is only the command that the button runs.
  if (code !== UNLINKED) sentence(row, fix, "vaultkit-muted");
  if (command?.[0]) {
    const name = code === "false-claim" ? "correct" : command[0];
    const label = name.replace(/^./, (letter) => letter.toUpperCase());
    button(row, label, () => (command[0] === "fix" ? mend : applyFix)(host, command));
  }
}
