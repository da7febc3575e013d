// Suggestions under a field of a dialog. Obsidian's own take no textarea, and take Enter for the
// first suggestion even where the user is typing a new name.

import { type App, type Modal, Scope, prepareFuzzySearch } from "obsidian";

import "./completion.css";

const MOST_SHOWN = 20;
const UNLINKABLE = /[#^[\]|]/;
// What stands before the caret in an unfinished link. `[[ ` starts a shell's test instead.
const LINK_START = /\[\[(?!\s)([^[\]|#^\n]*)$/;
// What stands after it in a finished one: the rest of the name, then a heading or alias.
const LINK_END = /^[^[\]|#\n]*([^[\]\n]*\]\])/;

type Field = HTMLInputElement | HTMLTextAreaElement;

interface Suggestion {
  title: string;
  detail?: string;
  insert: () => void;
}

export class Completion {
  private readonly listEl: HTMLElement;
  private readonly scope: Scope;
  private shown: Suggestion[] = [];
  private selected = -1;

  /** Unless `selectsFirst`, Enter and Tab do as they always do until an arrow has selected one. */
  constructor(
    private readonly dialog: Modal,
    private readonly field: Field,
    private readonly suggest: () => Suggestion[],
    private readonly selectsFirst: boolean,
  ) {
    const id = `vaultkit-completion-${field.name}`;
    this.listEl = createDiv({
      cls: "vaultkit-completion",
      attr: { id, role: "listbox", tabindex: -1 },
    });
    field.parentElement?.after(this.listEl);
    field.setAttrs({ autocomplete: "off", "aria-autocomplete": "list", "aria-controls": id });
    // The field keeps the focus while a suggestion is clicked.
    this.listEl.addEventListener("mousedown", (event) => event.preventDefault());
    field.addEventListener("input", () => this.update());
    field.addEventListener("blur", () => this.close());
    field.addEventListener("click", () => (selectsFirst ? this.close() : this.update()));

    // The dialog's own scope would take Escape first, so a listener on the field would not do.
    this.scope = new Scope(dialog.scope);
    const onKey = (key: string, act: () => boolean) =>
      this.scope.register([], key, (event) => event.isComposing || act());
    onKey("ArrowDown", () => this.select((this.selected + 1) % this.shown.length));
    onKey("ArrowUp", () =>
      this.select((this.selected > 0 ? this.selected : this.shown.length) - 1),
    );
    for (const key of ["Enter", "Tab"]) onKey(key, () => this.accept(this.selected));
    onKey("Escape", () => {
      this.close();
      return false;
    });
    for (const key of ["ArrowLeft", "ArrowRight", "Home", "End"]) onKey(key, () => this.accept(-1));
  }

  close(): void {
    this.show([]);
  }

  private update(): void {
    this.show(this.suggest().slice(0, MOST_SHOWN));
  }

  private show(suggestions: Suggestion[]): void {
    const { keymap } = this.dialog.app;
    if (suggestions.length && !this.shown.length) keymap.pushScope(this.scope);
    if (!suggestions.length && this.shown.length) keymap.popScope(this.scope);
    this.shown = suggestions;
    this.listEl.empty();
    suggestions.forEach(({ title, detail }, position) => {
      const attr = { id: `${this.listEl.id}-${position}`, role: "option" };
      const row = this.listEl.createDiv({ attr });
      row.createSpan({ text: title });
      if (detail) row.createSpan({ text: detail, cls: "vaultkit-muted" });
      row.addEventListener("click", () => this.accept(position));
    });
    this.select(this.selectsFirst ? 0 : -1);
  }

  /** Like each handler of a key, this returns whether the key should also have its usual effect. */
  private select(position: number): boolean {
    this.selected = position;
    const rows = Array.from(this.listEl.children);
    rows.forEach((row, other) => row.setAttribute("aria-selected", String(other === position)));
    this.field.setAttr("aria-activedescendant", rows[position]?.id ?? null);
    rows[position]?.scrollIntoView({ block: "nearest" });
    return false;
  }

  private accept(position: number): boolean {
    const chosen = this.shown[position];
    this.close();
    chosen?.insert();
    return !chosen;
  }
}

/** The notes that could finish the link at the caret: the best match first, and then the newest. */
export function linksFor({ vault, metadataCache }: App, field: Field): Suggestion[] {
  const typedIn = () => LINK_START.exec(field.value.slice(0, field.selectionEnd ?? 0))?.[1];
  const typed = typedIn();
  if (typed === undefined) return [];
  const notes = vault.getMarkdownFiles().filter(({ path }) => !UNLINKABLE.test(path));
  notes.sort((one, other) => other.stat.mtime - one.stat.mtime);
  const found = matching(typed, notes, (note) => (typed.includes("/") ? note.path : note.basename));
  return found.map((note) => ({
    title: note.basename,
    detail: note.path.slice(0, -note.name.length),
    insert() {
      const [name, caret] = [typedIn(), field.selectionEnd ?? 0];
      if (name === undefined) return;
      const [replaced = "", ending = "]]"] = LINK_END.exec(field.value.slice(caret)) ?? [];
      // The session's folder is not known yet. From the vault's top, no link is relative to it.
      const text = metadataCache.fileToLinktext(note, "", true) + ending;
      field.setRangeText(text, caret - name.length, caret + replaced.length, "end");
    },
  }));
}

export function namesFor(names: string[], field: Field): Suggestion[] {
  return matching(field.value.trim(), names, (name) => name).map((title) => ({
    title,
    insert: () => (field.value = title),
  }));
}

function matching<Item>(typed: string, items: Item[], textOf: (item: Item) => string): Item[] {
  if (!typed) return items;
  const search = prepareFuzzySearch(typed);
  return items
    .flatMap((item) => {
      const match = search(textOf(item));
      return match ? [{ item, score: match.score }] : [];
    })
    .sort((one, other) => other.score - one.score)
    .map(({ item }) => item);
}
