import type { Checked, Finding, ProjectCoverage } from "../backend/replies";
import { SEVERITIES, UNLINKED } from "../ui/findings";

// More unlinked sessions than this share one row, or they would push memory out of sight.
const FEW = 3;

export interface Row {
  key: string;
  /** Null for findings that are about no file, which have a row for each code, and for many unlinked sessions. */
  path: string | null;
  findings: [Finding, ...Finding[]];
}

export interface Group {
  /** Empty for the vault's own notes. */
  project: string;
  /** Its folder and coverage, if it has memory. */
  memory?: ProjectCoverage;
  rows: Row[];
}

/** A row for each note that matches the filter, and a group for each project. */
export function groupFindings({ findings, memory }: Checked, filter: string): Group[] {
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
  const isShared = !words.length && findings.filter(({ code }) => code === UNLINKED).length > FEW;
  for (const finding of findings) {
    const { project = "", code, title, severity, message, target } = finding;
    const texts = [project, finding.path, code, title, SEVERITIES[severity], message, target];
    if (words.length && !matches(...texts)) continue;
    const path = isShared && code === UNLINKED ? null : finding.path;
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
  for (const one of memory) {
    if (groups.has(one.project) || matches(one.project)) groupOf(one.project).memory = one;
  }
  return [...groups.values()];
}

/**
 * Puts the most urgent first: by the backend's order of kinds, then by the number of errors and
 * warnings. It goes by the highest number seen, so a row stays put while it is being mended.
 */
export class Urgency {
  private readonly highest = new Map<string, number>();

  sort(groups: Group[], { findings }: Checked): void {
    const kindOf = (one?: Finding) => (one ? `${one.severity} ${one.code}` : "");
    const kinds = [...new Set([...findings.map(kindOf), ""])];
    const sort = <Item>(
      items: Item[],
      keyOf: (item: Item) => string,
      of: (item: Item) => Finding[],
    ) => {
      const ranked = items.map((item) => {
        const [key, own] = [keyOf(item), of(item)];
        const urgent = own.filter(isUrgent).length;
        const count = Math.max(urgent, this.highest.get(key) ?? 0);
        this.highest.set(key, count);
        return { item, kind: kinds.indexOf(kindOf(own[0])), count };
      });
      ranked.sort((one, other) => one.kind - other.kind || other.count - one.count);
      ranked.forEach(({ item }, index) => (items[index] = item));
    };
    sort(groups, ({ project }) => project, findingsOf);
    for (const { rows } of groups)
      sort(
        rows,
        ({ key }) => key,
        (row) => row.findings,
      );
  }
}

export function isUrgent({ severity }: Finding): boolean {
  return severity !== "info";
}

export function findingsOf({ rows }: Group): Finding[] {
  return rows.flatMap((row) => row.findings);
}

function fold(text: string): string {
  return text.normalize().toLowerCase();
}
