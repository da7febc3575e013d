import type { Coverage } from "./backend/replies";

const MOST_NAMED = 3;

/** Says how much of memory has been held against the code, or "" if there is no memory. */
export function describeCoverage(coverage: Coverage | null | undefined): string {
  const states = Object.entries(coverage ?? {}).filter(([, count]) => count > 0);
  if (!coverage || states.length === 0) return "";
  const total = states.reduce((sum, [, count]) => sum + count, 0);
  const counts = states.map(([state, count]) => `${count.toLocaleString("en")} ${state}`);
  return `Memory has ${plural(total, "passage")}: ${counts.join(", ")}.`;
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function place(path: string, line: number | null): string {
  return line && line > 1 ? `${path}:${line}` : path;
}

export function leftToCommit(paths: string[]): string[] {
  if (paths.length === 0) return [];
  return [`Changed in the project, and left for you to commit: ${some(paths)}.`];
}

/** Name the first few, and count the rest. */
export function some(names: string[]): string {
  const more = names.length - MOST_NAMED;
  const rest = more > 0 ? ` and ${more.toLocaleString("en")} more` : "";
  return names.slice(0, MOST_NAMED).join(", ") + rest;
}
