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
  mirror_stale: boolean;
  warnings: string[];
}

export interface Finding {
  code: string;
  severity: string;
  path: string | null;
  line: number | null;
  message: string;
  fix: string;
  command: string[] | null;
}

export interface Checked {
  findings: Finding[];
  warnings: string[];
}

export interface Graph {
  notes: string[];
  links: { source: string; target: string | null; line: number | null }[];
}

export interface Hit {
  path: string;
  date: string | null;
  snippet: string;
  superseded: boolean;
  archived: boolean;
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
