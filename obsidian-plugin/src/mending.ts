// The answers to a finding: mend it, vouch for the fact, archive it, or dismiss the finding.

import { Notice } from "obsidian";

import type { Finding, Fixed, Mended } from "./backend/replies";
import type { Host } from "./host";
import { askForText } from "./ui/answer";
import { ask } from "./ui/question";
import { leftToCommit, plural } from "./wording";

/** A false claim has a replacement too, which is a reviewer's, and which `fix` never writes. */
export function isMendable({ command, replacement }: Finding): boolean {
  return command?.[0] === "fix" && replacement !== undefined;
}

/** Offer to mend these findings. Notes and kinds that are not among them are left alone. */
export async function fixAll(host: Host, findings: Finding[]): Promise<void> {
  const mendable = findings.filter(isMendable);
  const codes = new Set(mendable.map(({ code }) => code));
  const paths = new Set(mendable.flatMap(({ path }) => path ?? []));
  // With no note named, `fix` would mend the whole vault.
  if (paths.size > 0) await mend(host, ["fix", `--only=${[...codes].join(",")}`, "--", ...paths]);
}

/** Run one finding's `fix` or `recheck --apply`. Its card shows the change, so nothing is asked. */
export function correct(host: Host, command: string[]): Promise<void> {
  const isSame = (other: Finding) => other.command?.join("\0") === command.join("\0");
  // The same words can be false twice in a note, and one card then shows half of the change.
  if (host.check.reply?.findings.filter(isSame)[1]) return mend(host, command);
  return host.attempt("Correcting", () => host.write(command, countChanges), command.join(" "));
}

/** Show what `fix` or `recheck --apply` would change, and run it if the user agrees. */
export function mend(host: Host, command: string[]): Promise<void> {
  return host.attempt("Looking for what can be mended", async () => {
    const plan = await host.read<Mended>([
      ...command.slice(0, 1),
      "--dry-run",
      ...command.slice(1),
    ]);
    const [fixed, { warnings }] = [plan.fixed ?? plan.corrected ?? [], plan];
    if (fixed.length === 0) {
      new Notice(["Nothing can be mended without judgement.", ...warnings].join("\n"));
      return;
    }
    ask(host, {
      title: `Make ${plural(fixed.length, "change")}?`,
      lists: { Warnings: warnings, ...byNote(fixed) },
      yes: "Fix",
      onYes: () =>
        host.attempt("Fixing", () => host.write(command, countChanges), command.join(" ")),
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

export function dismiss(host: Host, { code, title, path }: Finding): void {
  if (!path) return;
  ask(host, {
    title: `Dismiss “${title}” in this note?`,
    lists: { "Later findings of this kind are hidden too, until you edit vaultkit.toml": [path] },
    yes: "Dismiss",
    onYes: () =>
      host.attempt(`Dismissing ${code} in ${path}`, () =>
        host.write(["dismiss", "--", code, path], () => `Dismissed ${code} in ${path}.`),
      ),
  });
}

function countChanges({ fixed, corrected, to_commit = [] }: Mended): string {
  const { length } = fixed ?? corrected ?? [];
  if (length === 0) return "Nothing was changed.";
  return [`Made ${plural(length, "change")}.`, ...leftToCommit(to_commit)].join(" ");
}

export function drawChange(parent: HTMLElement, before: string, after: string): void {
  if (before) parent.createEl("del", { text: before });
  if (before && after) parent.appendText(" → ");
  if (after) parent.createEl("ins", { text: after });
}

function byNote(changes: Fixed[]): Record<string, HTMLElement[]> {
  const lists: Record<string, HTMLElement[]> = {};
  for (const { path, line, before, after } of changes) {
    const item = createDiv({ cls: "vaultkit-proof", text: line ? `Line ${line}: ` : "" });
    drawChange(item, before, after);
    (lists[path] ??= []).push(item);
  }
  return lists;
}
