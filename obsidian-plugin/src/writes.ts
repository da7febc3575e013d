// The commands that commit, apart from the update form.

import { Notice, type Plugin } from "obsidian";

import type { Linked, Planned } from "./backend/replies";
import type { Host } from "./host";
import { ask } from "./ui/question";
import { plural } from "./wording";

// Windows allows 32,767 characters in a command line.
const MAX_ARGUMENT_CHARS = 24_000;

export function addSavingCommands(plugin: Plugin, host: Host): void {
  plugin.addCommand({ id: "sync", name: "Sync", callback: () => sync(host) });
  plugin.addCommand({
    id: "commit-my-notes",
    name: "Commit and push my notes",
    callback: () => commitMyNotes(host),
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
  return host.attempt("Syncing", () => host.write(["sync"], () => "Synced."));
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

function commitMyNotes(host: Host): Promise<void> {
  return host.attempt("Looking for changed notes", async () => {
    const { included, changed, warnings } = await host.read<Planned>([
      "sync",
      "--all",
      "--dry-run",
    ]);
    if (included.length === 0) {
      new Notice(["Found no changed note to commit.", ...warnings].join("\n"));
      return;
    }
    const mine = new Set(included);
    const others = changed.filter((path) => !mine.has(path));
    ask(host, {
      title: `Commit and push ${plural(included.length, "file")}?`,
      lists: { "Your changes": included, "Vaultkit also writes": others, Warnings: warnings },
      yes: "Commit and push",
      onYes: () => host.attempt("Committing", () => commit(host, included)),
    });
  });
}

/** Named one by one, so that a file changed since the list was shown stays out. */
async function commit(host: Host, paths: string[]): Promise<void> {
  for (const batch of batches(paths.map((path) => `--include=${host.backend.absolute(path)}`))) {
    await host.write(["sync", ...batch], () => `Committed ${plural(batch.length, "file")}.`);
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
  if (command[0] === "link" || command[0] === "sync") void run();
  else ask(host, { title: "Run this fix?", lists: { Command: [shown] }, yes: "Run", onYes: run });
}

function quoted(arg: string): string {
  return /^[\w./=-]+$/.test(arg) ? arg : JSON.stringify(arg);
}
