import type { Menu, MenuItem } from "obsidian";

import type { Host } from "../host";
import { dismiss, fixAll, isMendable, prune, recheck } from "../mending";
import { isSamePath } from "../notes";
import { reviewMemory } from "../review";

/** Add what vaultkit can do with a note to its menu, going by the last check. */
export function addNoteActions(menu: Menu, host: Host, path: string): void {
  const isThisNote = (other: { path: string | null }) => isSamePath(path, other.path);
  const findings = host.check.reply?.findings.filter(isThisNote) ?? [];
  const note = host.check.reply?.notes.find(isThisNote);
  const add = (title: string, icon: string, act: () => unknown, more?: (item: MenuItem) => void) =>
    menu.addItem((item) => {
      item.setTitle(title).setIcon(icon).setSection("vaultkit").onClick(act);
      more?.(item);
    });

  if (findings.some(isMendable)) {
    add("Fix all in this note…", "wrench", () => fixAll(host, findings));
  }
  if (note) {
    add("Review with your agent…", "bot", () => reviewMemory(host, { notes: [note.path] }));
  }
  if (note?.is_fact) add("Record a recheck…", "check", () => recheck(host, note.path));
  for (const finding of new Map(findings.map((one) => [one.code, one])).values()) {
    add(`Dismiss “${finding.title}”…`, "eye-off", () => dismiss(host, finding));
  }
  if (note?.is_fact) {
    const warn = (item: MenuItem) => item.setWarning(true);
    add("Prune this fact…", "archive", () => prune(host, note.path), warn);
  }
}
