// What a review covers, and what the backend says of it.

import { isAbsolute } from "node:path";

import type { Written } from "../backend/replies";
import type { Host } from "../host";

/** With neither, it is all memory. `notes` are paths as findings give them. */
export interface Scope {
  notes?: string[];
  repo?: string;
}

export const CLIENTS = { claude: "Claude Code", codex: "Codex" };
export type Client = keyof typeof CLIENTS;

export type Spent = Partial<Record<"cost_usd" | "input_tokens" | "output_tokens", number>>;

export interface Reviewed extends Written {
  passages: { note: string; repo: string | null }[];
  waiting: number;
  accepted: number;
  rejected: { note: string; says: string; why: string }[];
  to_commit: string[];
  calls: number;
  spent: Spent;
  warnings: string[];
}

export interface Progress {
  text: string;
  done: number;
  total: number;
  accepted: number;
  rejected: number;
  spent: Spent;
}

export function argumentsFor(host: Host, { notes = [], repo }: Scope): string[] {
  // A note at the vault's top would otherwise be taken for the name of a fact.
  const whole = (path: string) =>
    path.startsWith("~/") || isAbsolute(path) ? path : host.backend.absolute(path);
  return [...(repo ? [`--repo=${repo}`] : []), ...notes.map(whole)];
}
