// The three answers to a stale fact: mend it, vouch for it, or archive it.

import { Notice } from "obsidian";

import type { Fixed, Mended } from "./backend/replies";
import type { Host } from "./host";
import { askForText } from "./ui/answer";
import { ask } from "./ui/question";
import { place, plural } from "./wording";

/** Show what a `fix` command would change, and run it if the user agrees. */
export function mend(host: Host, command: string[]): Promise<void> {
  return host.attempt("Looking for what can be mended", async () => {
    const { fixed, warnings } = await host.read<Mended>([...command, "--dry-run"]);
    if (fixed.length === 0) {
      new Notice(["Nothing can be mended without judgement.", ...warnings].join("\n"));
      return;
    }
    const made = (reply: Mended) => `Made ${plural(reply.fixed.length, "change")}.`;
    ask(host, {
      title: `Make ${plural(fixed.length, "change")}?`,
      lists: { Changes: fixed.map(describe), Warnings: warnings },
      yes: "Mend",
      onYes: () => host.attempt("Mending", () => host.write<Mended>(command, made)),
    });
  });
}

export function recheck(host: Host, path: string): void {
  askForText(host, {
    title: `Is ${path} still true?`,
    label: "What did you hold it against?",
    yes: "Record",
    onYes: (how) =>
      host.write(["recheck", `--verified=${how}`, "--", path], () => `Rechecked ${path}.`),
  });
}

export function prune(host: Host, path: string): void {
  askForText(host, {
    title: `Move ${path} to the archive?`,
    label: "Why? The reason goes in the prune log.",
    yes: "Archive",
    onYes: (reason) =>
      host.write(["prune", `--reason=${reason}`, "--", path], () => `Pruned ${path}.`),
  });
}

function describe({ path, line, before, after }: Fixed): string {
  return `${place(path, line)}: ${before ? `${before} → ${after}` : after}`;
}
