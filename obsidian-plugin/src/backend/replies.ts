// The parts of `vaultkit … --json` that the plugin reads.

export interface Written {
  commit?: string | null;
  pushed?: boolean;
  finished?: boolean;
  warnings?: string[];
}

export interface Updated extends Written {
  note: string;
  landed: boolean;
}

export interface Linked extends Written {
  linked: string[];
}

export interface Planned {
  changed: string[];
  included: string[];
  warnings: string[];
}

/** How many passages of memory are in each state. */
export type Coverage = Record<"verified" | "false" | "due" | "unreviewed" | "uncheckable", number>;

export interface Layout {
  sessions: string;
  mirror: string;
  everywhere: string;
  archive: string;
  /** The indexes and the template. */
  lists: string[];
}

export interface Status {
  is_git: boolean;
  branch: string | null;
  remote: string | null;
  uncommitted: string[];
  unpushed: number;
  behind: number;
  queued: string[];
  parked: string[];
  unlinked: string[];
  /** The facts in conflict, and the files that hold their other versions. */
  conflicts: string[];
  conflict_copies: string[];
  undelivered: string[];
  outdated: string[];
  project_names: string[];
  layout: Layout;
  waiting: Record<string, number>;
  coverage: Coverage;
  warnings: string[];
}

export interface Finding {
  code: string;
  title: string;
  severity: string;
  path: string | null;
  line: number | null;
  message: string;
  fix: string;
  command: string[] | null;
  target: string | null;
  evidence?: { commit: string; date: string };
  replacement?: string;
  project?: string;
  places?: Place[];
  /** The rest of a false claim's sentence, before and after its words. */
  around?: [string, string];
}

/** Where a finding's words stand in its note. Both count from 1, and `column` counts code points. */
export interface Place {
  line: number;
  column: number;
  text: string;
}

/** A note that an agent loads. */
export interface MemoryNote {
  path: string;
  project: string;
  is_fact: boolean;
  coverage: Coverage;
  /** Its oldest review that still counts. */
  reviewed: { date: string; commit: string | null } | null;
}

export interface Fixed {
  path: string;
  line: number | null;
  before: string;
  after: string;
}

/** The reply of `fix` has `fixed`, and that of `recheck` has the other two. */
export interface Mended extends Written {
  fixed?: Fixed[];
  corrected?: Fixed[];
  to_commit?: string[];
  warnings: string[];
}

export interface Checked {
  findings: Finding[];
  coverage: Coverage | null;
  notes: MemoryNote[];
  memory: ProjectCoverage[];
  warnings: string[];
}

export interface Graph {
  notes: string[];
  links: { source: string; target: string | null; line: number | null }[];
}

export interface Hit {
  path: string;
  line: number;
  date: string | null;
  snippet: string;
  superseded: boolean;
  archived: boolean;
  stale: string | null;
}

export interface Brief {
  text: string;
  warnings: string[];
}

export interface Proposal {
  id: string;
  title: string;
  why: string;
  consequence: string;
  date: string | null;
  project: string;
  repo: string;
}

export interface Proposals {
  proposals: Proposal[];
  warnings: string[];
}

export interface Confirmed extends Written {
  path: string;
}

export interface Thread {
  project: string;
  path: string;
  task: string;
  date: string;
  branch: string;
  machine: string;
  next: string;
  blockers: string;
  is_blocked: boolean;
  /** Later commits that probably did its next step, each as its id and subject. */
  overtaken_by: string[];
  /** Later commits that touch what its next step names, but may hold only its own work. */
  maybe_overtaken_by: string[];
}

export interface OpenQuestion {
  project: string;
  repo: string;
  id: string;
  text: string;
  date: string | null;
  machine: string;
}

export interface Session {
  project: string;
  path: string;
  title: string;
  date: string;
}

export interface Health {
  project: string;
  findings: Finding[];
}

export interface ProjectCoverage {
  project: string;
  repo: string | null;
  coverage: Coverage;
}

/** A checkout on one machine, or a branch there that is unpushed and checked out nowhere. */
export interface Work {
  project: string;
  machine: string;
  branch: string;
  /** Null if git cannot count them, or they are kept local. */
  unpushed: number | null;
  uncommitted: number;
  seen: string;
  committed: string | null;
  path: string;
  has_remote: boolean;
  is_here: boolean;
  is_checked_out: boolean;
  is_kept_local: boolean;
}

export interface RepeatedFact {
  title: string;
  projects: string[];
  notes: string[];
  command: string;
  taken_from: string;
}

export interface Overview {
  repositories: Work[];
  repeated: RepeatedFact[];
  threads: Thread[];
  questions: OpenQuestion[];
  proposals: Proposal[];
  sessions: Session[];
  projects: Health[];
  findings: Finding[];
  memory: ProjectCoverage[];
  coverage: Coverage;
  warnings: string[];
}
