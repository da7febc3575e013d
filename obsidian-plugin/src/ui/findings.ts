import { normalizePath } from "obsidian";

import type { Finding } from "../backend/replies";
import type { Host } from "../host";
import { place, plural } from "../wording";
import { applyFix, link } from "../writes";
import { button, noteLink, pagedList, sentence } from "./elements";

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
      const fixes = new Set(members.map(({ fix, command }) => JSON.stringify([fix, command])));
      const shared = members.length > 1 && fixes.size === 1 ? members[0] : undefined;
      if (shared) drawFix(group, host, shared);
      pagedList(group, members, (row, finding) => {
        drawFinding(row, host, finding);
        if (!shared) drawFix(row, host, finding);
      });
    }
  }
}

function drawFinding(row: HTMLElement, { app }: Host, { path, line, message }: Finding): void {
  // A finding can be about a folder, a missing copy, or a file outside the vault.
  if (path && app.vault.getFileByPath(normalizePath(path))) noteLink(row, app, path, line);
  else if (path) row.createSpan({ text: place(path, line), cls: "vaultkit-path" });
  sentence(row, message);
}

function drawFix(row: HTMLElement, host: Host, { code, fix, command }: Finding): void {
  // That advice is only the command that the button runs.
  if (code !== UNLINKED) sentence(row, fix, "vaultkit-muted");
  if (command?.[0]) {
    const label = command[0].replace(/^./, (letter) => letter.toUpperCase());
    button(row, label, () => applyFix(host, command));
  }
}
