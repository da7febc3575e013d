import type { Finding } from "../backend/replies";
import type { Host } from "../host";
import { plural } from "../wording";
import { applyFix, link } from "../writes";
import { button, noteLink, pagedList } from "./elements";

export const UNLINKED = "unlinked-session";
const SEVERITIES = { error: "error", warning: "warning", info: "hint" };

export function summarize(findings: Finding[]): string {
  const counts = Object.entries(SEVERITIES).flatMap(([severity, noun]) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count ? [plural(count, noun)] : [];
  });
  return counts.length ? `Found ${counts.join(", ")}.` : "Nothing found.";
}

/** One group for each code, the most severe first. */
export function drawFindings(parent: HTMLElement, host: Host, findings: Finding[]): void {
  for (const severity of Object.keys(SEVERITIES)) {
    const ofSeverity = findings.filter((finding) => finding.severity === severity);
    for (const code of new Set(ofSeverity.map((finding) => finding.code))) {
      const members = ofSeverity.filter((finding) => finding.code === code);
      const group = parent.createEl("details", `vaultkit-group vaultkit-${severity}`);
      group.open = severity !== "info";
      const heading = group.createEl("summary");
      heading.createSpan({ text: code });
      heading.createSpan({ text: String(members.length), cls: "vaultkit-count" });
      if (code === UNLINKED && members.length > 1) button(group, "Link all", () => link(host));
      pagedList(group, members, (row, finding) => drawFinding(row, host, finding));
    }
  }
}

function drawFinding(row: HTMLElement, host: Host, finding: Finding): void {
  const { path, line, message, fix, command } = finding;
  if (path) noteLink(row, host.app, path, line);
  row.createDiv({ text: message });
  // That advice is only the command that the button runs.
  if (finding.code !== UNLINKED) row.createDiv({ text: fix, cls: "vaultkit-muted" });
  if (command?.[0]) {
    const label = command[0].replace(/^./, (letter) => letter.toUpperCase());
    button(row, label, () => applyFix(host, command));
  }
}
