// The commands that commit, apart from the update form.

import { Notice, type Plugin } from "obsidian";

import type { Finding, Linked, Planned, Written } from "./backend/replies";
import type { Host } from "./host";
import { isSamePath } from "./notes";
import { settleConflict } from "./ui/conflict";
import { ask } from "./ui/question";
import { plural, some } from "./wording";

// Windows allows 32,767 characters in a command line.
const MAX_ARGUMENT_CHARS = 24_000;

interface Synced extends Written {
  included: string[];
  restored: string[];
  retired: string[];
  /** The facts whose changes this machine's agent still lacks. */
  undelivered: string[];
  conflicts: string[];
}

export function addSavingCommands(plugin: Plugin, host: Host): void {
  plugin.addCommand({ id: "sync", name: "Sync", callback: () => sync(host) });
  plugin.addCommand({
    id: "commit-my-notes",
    name: "Commit and push my notes",
    callback: () => commitMyNotes(host),
  });
  plugin.addCommand({
    id: "give-to-agent",
    name: "Save this fact and give it to the agent",
    checkCallback: (checking) => {
      const path = host.app.workspace.getActiveFile()?.path;
      const status = host.status.reply;
      if (!status || !path?.startsWith(`${status.layout.mirror}/`)) return false;
      if (!checking) void giveToAgent(host, [path]);
      return true;
    },
  });
  plugin.addCommand({
    id: "link-this",
    name: "Link this session from the index",
    checkCallback: (checking) => {
      const file = host.app.workspace.getActiveFile();
      if (file?.extension !== "md") return false;
      if (!checking) void link(host, file.path);
      return true;
    },
  });
  plugin.addCommand({
    id: "link-all",
    name: "Link all unlinked sessions",
    callback: () => link(host),
  });
}

function sync(host: Host): Promise<void> {
  return host.attempt("Syncing", () =>
    host.write<Synced>(["sync"], (reply) => lacking(reply) || "Synced."),
  );
}

/** Whether a finding is about a note whose text the agent lacks, which `giveToAgent` settles. */
export function awaitsAgent({ code, command }: Finding): boolean {
  return code === "memory-behind" || (command ?? []).includes("--give");
}

/** Commit and push these facts, and give just them to this machine's agent. */
export function giveToAgent(host: Host, paths: string[]): Promise<void> {
  return host.attempt(`Giving ${named(paths)} to the agent`, () =>
    commit(host, paths, ({ included, warnings }) => {
      if (included.length) return `Saved ${named(included)}.`;
      return warnings?.length ? "" : "There was no edit to save.";
    }),
  );
}

function given({ restored, retired }: Synced): string {
  const paths = [...restored, ...retired];
  return paths.length ? `The agent now has the changes to ${named(paths)}.` : "";
}

/** Say what keeps the agent and the vault apart, if anything does. */
function lacking({ undelivered, conflicts }: Synced): string {
  const step = "“Save and give to agent”, in the note or under Check vault";
  const sentences = [
    undelivered.length &&
      `The agent still lacks the changes to ${named(undelivered)}. Use ${step}.`,
    conflicts.length && `There are two versions of ${named(conflicts)}. Use “Settle a conflict”.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

function named(paths: string[]): string {
  return some(paths.map((path) => path.slice(path.lastIndexOf("/") + 1)));
}

/** With no path, every unlinked session. */
export function link(host: Host, path?: string): Promise<void> {
  return host.attempt(`Linking ${path ?? "sessions"}`, () =>
    host.write<Linked>(["link", ...(path ? [host.backend.absolute(path)] : [])], ({ linked }) => {
      if (linked.length) return `Linked ${plural(linked.length, "session")} from the index.`;
      return `The index already links ${path ?? "every session"}.`;
    }),
  );
}

export function commitMyNotes(host: Host): Promise<void> {
  return host.attempt("Looking for changed notes", async () => {
    const plan = await host.read<Planned & Synced>(["sync", "--all", "--give", "--dry-run"]);
    const { included, changed, restored, retired, warnings } = plan;
    if (included.length === 0) {
      new Notice(
        ["Found no changed note to commit.", lacking(plan), ...warnings].filter(Boolean).join("\n"),
      );
      return;
    }
    const mine = new Set(included);
    const others = changed.filter((path) => !mine.has(path));
    ask(host, {
      title: `Commit and push ${plural(included.length, "file")}?`,
      lists: {
        Warnings: warnings,
        "The agent also gets the changes to": [...restored, ...retired],
        "Your changes": included,
        "Vaultkit also writes": others,
      },
      yes: "Commit and push",
      onYes: () =>
        host.attempt("Committing", () =>
          commit(host, included, (reply) => `Committed ${plural(reply.included.length, "file")}.`),
        ),
    });
  });
}

/** Named one by one, so that a file changed since the list was shown stays out. */
async function commit(
  host: Host,
  paths: string[],
  describe: (reply: Synced) => string,
): Promise<void> {
  for (const batch of batches(paths.map((path) => `--include=${host.backend.absolute(path)}`))) {
    const { conflicts } = await host.write<Synced>(["sync", "--give", ...batch], (reply) =>
      [describe(reply), given(reply), lacking(reply)].filter(Boolean).join(" "),
    );
    const path = conflicts.find((one) => paths.some((saved) => isSamePath(one, saved)));
    if (path) await settleConflict(host, { path });
  }
}

function* batches(args: string[]): Generator<string[]> {
  let batch: string[] = [];
  let size = 0;
  for (const arg of args) {
    size += arg.length;
    batch.push(arg);
    if (size > MAX_ARGUMENT_CHARS) {
      yield batch;
      [batch, size] = [[], 0];
    }
  }
  if (batch.length) yield batch;
}

/** Run the command that a finding offers. Only linking and syncing go ahead unasked. */
export function applyFix(host: Host, command: string[]): void {
  const shown = ["vaultkit", ...command.map(quoted)].join(" ");
  const run = () =>
    host.attempt(`Running ${shown}`, () => host.write(command, () => `Ran ${shown}.`));
  if (command.join(" ") === "sync") void sync(host);
  else if (command[0] === "link" || command[0] === "sync") void run();
  else ask(host, { title: "Run this fix?", lists: { Command: [shown] }, yes: "Run", onYes: run });
}

function quoted(arg: string): string {
  return /^[\w./=-]+$/.test(arg) ? arg : JSON.stringify(arg);
}
