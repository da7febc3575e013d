import { Keymap, type Modifier, SuggestModal } from "obsidian";

import type { Hit } from "../backend/replies";
import type { Host } from "../host";
import { openNote } from "../notes";
import { explain } from "../problem";

const TYPING_MS = 250;
// Written as in Obsidian's own search: kind:fact or project:"seed shop".
const FILTER = /(?:^|\s)(project|kind|since|until):(?:"([^"]+)"|(\S+))/g;
// With Enter, these open a hit in a new tab, to the right, and in a new window.
const OPENING_KEYS: Modifier[][] = [["Mod"], ["Mod", "Alt"], ["Mod", "Alt", "Shift"]];

export class Search extends SuggestModal<Hit> {
  private wanted = "";
  private searching: Promise<Hit[]> | null = null;

  constructor(private readonly host: Host) {
    super(host.app);
    this.setPlaceholder("Search notes, agent memory and handoffs");
    this.emptyStateText = "Type a question or a few words.";
    this.setInstructions([
      { command: "project:shop", purpose: "one project" },
      { command: "kind:fact", purpose: "or session, handoff, decision, note" },
      { command: "since:2030-01-31", purpose: "or until:" },
    ]);
    for (const modifiers of OPENING_KEYS) {
      this.scope.register(modifiers, "Enter", (event) => {
        this.selectActiveSuggestion(event);
        return false;
      });
    }
  }

  /** Keys typed during a search share its answer, which is always for the newest text. */
  override getSuggestions(query: string): Promise<Hit[]> {
    this.wanted = query.trim();
    this.searching ??= this.searchWhenSettled().finally(() => (this.searching = null));
    return this.searching;
  }

  override renderSuggestion(hit: Hit, row: HTMLElement): void {
    const labels = [
      hit.date ?? "undated",
      hit.superseded && "superseded",
      hit.stale && "stale",
      hit.archived && "archived",
    ];
    row.createDiv({ text: hit.path, cls: "vaultkit-path" });
    row.createDiv({ text: hit.snippet });
    row.createDiv({ text: labels.filter(Boolean).join(" · "), cls: "vaultkit-muted" });
  }

  override onChooseSuggestion(hit: Hit, event: MouseEvent | KeyboardEvent): void {
    void openNote(this.app, hit.path, hit.line, Keymap.isModEvent(event));
  }

  private async searchWhenSettled(): Promise<Hit[]> {
    for (;;) {
      const query = this.wanted;
      await sleep(TYPING_MS);
      if (query !== this.wanted) continue;
      const hits = query ? await this.searchFor(query) : [];
      if (query === this.wanted) return hits;
    }
  }

  private async searchFor(query: string): Promise<Hit[]> {
    try {
      const { hits } = await this.host.read<{ hits: Hit[] }>(searchArguments(query));
      this.emptyStateText = "Nothing matches.";
      return hits;
    } catch (error) {
      this.emptyStateText = explain(error);
      return [];
    }
  }
}

/** With filters and no words, the command lists the newest notes. */
function searchArguments(typed: string): string[] {
  const filters = [...typed.matchAll(FILTER)].map(
    ([, name, quoted, bare]) => `--${name}=${quoted ?? bare}`,
  );
  const words = typed.replace(FILTER, "").trim();
  return ["search", "--limit=20", ...filters, ...(words ? ["--", words] : [])];
}
