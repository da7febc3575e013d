import type { Checked, Coverage, Finding } from "../backend/replies";

export interface Row {
  key: string;
  /** Null for findings that are about no file, which have a row for each code. */
  path: string | null;
  findings: [Finding, ...Finding[]];
}

export interface Group {
  /** Empty for the vault's own notes. */
  project: string;
  coverage?: Coverage;
  rows: Row[];
}

/**
 * A row for each note, and a group for each project. Both follow the backend's order, so the most
 * urgent comes first, and a row stays where it is while its findings are mended one by one.
 */
export function groupFindings({ findings, memory = [] }: Checked, filter: string): Group[] {
  const words = fold(filter).split(/\s+/).filter(Boolean);
  const matches = (...parts: (string | null | undefined)[]) => {
    const text = fold(parts.join("\n"));
    return words.every((word) => text.includes(word));
  };
  const groups = new Map<string, Group>();
  const groupOf = (project: string) => {
    const group = groups.get(project) ?? { project, rows: [] };
    groups.set(project, group);
    return group;
  };
  const rows = new Map<string, Row>();
  for (const finding of findings) {
    const { project = "", path, code, title, severity, message, target } = finding;
    if (words.length && !matches(project, path, code, title, severity, message, target)) continue;
    const key = JSON.stringify([project, path ?? code]);
    const known = rows.get(key);
    if (known) {
      known.findings.push(finding);
    } else {
      const row: Row = { key, path, findings: [finding] };
      rows.set(key, row);
      groupOf(project).rows.push(row);
    }
  }
  for (const { project, coverage } of memory) {
    if (groups.has(project) || matches(project)) groupOf(project).coverage = coverage;
  }
  return [...groups.values()];
}

function fold(text: string): string {
  return text.normalize().toLowerCase();
}
