// What each finding code means, in the words that head its group.

const HEADINGS: Record<string, string> = {
  "secret-in-vault": "Secrets in committed notes",
  "unlinked-session": "Sessions missing from the index",
  "mirror-source-missing": "Agent memory that cannot be found",
  "mirror-withheld": "Facts kept out of the vault",
  "unreadable-note": "Notes that cannot be read",
  "not-checked": "What could not be checked",
  "mirror-stale": "Copies that are out of date",
  "mirror-missing": "Facts not yet in the vault",
  "mirror-orphan": "Copies that no agent has",
  "mirror-silent": "Machines that have stopped syncing",
  "mirror-conflict": "Facts with two versions",
  "memory-behind": "Changes that this agent lacks",
  "memory-retracted": "Facts deleted on another machine",
  "memory-unindexed": "Facts missing from the memory index",
  "memory-dead-entry": "Index entries for missing facts",
  "over-budget": "A memory index too long to load",
  expired: "Expired facts",
  "stale-reference": "Names that the code has lost",
  "stale-status": "Open work that was merged",
  "dead-path": "Paths that do not exist",
  "foreign-home": "Paths in another machine's home",
  "wrong-remote": "Outdated remotes",
  "missing-command": "Commands that do not exist",
  superseded: "Notes that a later one replaced",
  "incomplete-handoff": "Incomplete handoffs",
  "setup-broken": "Agent set-up that no longer runs",
  "conflict-markers": "Unfinished merge conflicts",
  "sync-copy": "Copies left by a sync tool",
  "name-clash": "Names that another computer cannot hold",
  unpushed: "Work that is not pushed",
  behind: "Changes not yet pulled",
  "needs-review": "Facts worth checking again",
  orphan: "Notes that nothing links to",
  "broken-link": "Links to missing notes",
  "broken-anchor": "Links to missing headings",
  "ambiguous-link": "Links that fit several notes",
  "undated-session": "Sessions with no date",
  "bad-frontmatter": "Properties that cannot be read",
  "relative-date": "Dates such as “yesterday”",
  graduate: "Topics that keep coming back",
};

/** A newer vaultkit may report a code that this plugin does not know. */
export function headingOf(code: string): string {
  return HEADINGS[code] ?? code;
}
