import type { Graph } from "./backend/replies";

export interface Difference {
  source: string;
  target: string;
  line: number | null;
  ours: number;
  theirs: number;
}

export interface Comparison {
  /** Pairs of files that both sides link the same number of times. */
  agreed: number;
  differences: Difference[];
  /** Notes that only one side read, so their links are not compared. */
  onlyOurs: string[];
  onlyTheirs: string[];
}

/** Set the backend's graph against Obsidian's `resolvedLinks`. */
export function compare(
  graph: Graph,
  resolved: Record<string, Record<string, number>>,
): Comparison {
  const links = graph.links.map((link) => ({ ...link, source: canonical(link.source) }));
  const ours = new Set([...graph.notes.map(canonical), ...links.map((link) => link.source)]);
  const theirs = new Set(Object.keys(resolved).map(canonical));

  const pairs = new Map<string, Difference>();
  const pair = (source: string, target: string, line: number | null) => {
    const key = `${source}\0${target}`;
    const found = pairs.get(key) ?? { source, target, line, ours: 0, theirs: 0 };
    pairs.set(key, found);
    return found;
  };
  for (const { source, target, line } of links) {
    if (target !== null && theirs.has(source)) pair(source, canonical(target), line).ours++;
  }
  for (const [source, targets] of Object.entries(resolved)) {
    if (!ours.has(canonical(source))) continue;
    for (const [target, count] of Object.entries(targets)) {
      pair(canonical(source), canonical(target), null).theirs = count;
    }
  }

  const differences = [...pairs.values()].filter((found) => found.ours !== found.theirs);
  // Whether Obsidian lists a canvas depends on its version.
  const notesMissingFrom = (other: Set<string>, side: Set<string>) =>
    [...side].filter((path) => !other.has(path) && /\.md$/i.test(path));
  return {
    agreed: pairs.size - differences.length,
    differences,
    onlyOurs: notesMissingFrom(theirs, ours),
    onlyTheirs: notesMissingFrom(ours, theirs),
  };
}

/** Obsidian may spell a path differently from the disk. */
function canonical(path: string): string {
  return path.normalize("NFC").replace(/[\u00a0\u202f]/g, " ");
}
