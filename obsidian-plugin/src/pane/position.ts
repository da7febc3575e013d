import type { App } from "obsidian";

import type { Paging } from "../ui/elements";

const KEY = "vaultkit-pane";
// A note that is gone leaves its entry behind, so only the latest entries are kept.
const MAX_ENTRIES = 500;
export const PAGE = 20;

export type Tab = "findings" | "overview";

interface Scroll {
  top: number;
  /** The rows that were in sight, the best anchor first, each with its distance from the top of the list. */
  rows: [string, number][];
}

interface Stored {
  format: 1;
  tab: Tab;
  filter: string;
  folds: [string, boolean][];
  lengths: [string, number][];
  scrolls: Partial<Record<Tab | "filtered", Scroll>>;
}

/**
 * Where the user is in the pane: its tab, filter, folds and scroll. It is kept in local storage,
 * because the workspace file may be pushed, and these name projects that are private.
 */
export class Position {
  tab: Tab;
  filter: string;
  /** Whether each group or row is open. */
  readonly folds: Map<string, boolean>;
  /** How many items each list shows, if "Show more" was pressed. */
  private readonly lengths: Map<string, number>;
  private readonly scrolls: Stored["scrolls"];

  constructor(private readonly app: App) {
    const found = app.loadLocalStorage(KEY) as Stored | null;
    const stored = found?.format === 1 ? found : null;
    this.tab = stored?.tab ?? "findings";
    this.filter = stored?.filter ?? "";
    this.folds = new Map(stored?.folds);
    this.lengths = new Map(stored?.lengths);
    this.scrolls = stored?.scrolls ?? {};
  }

  private get list(): Tab | "filtered" {
    return this.tab === "findings" && this.filter ? "filtered" : this.tab;
  }

  save(): void {
    const { tab, filter, scrolls } = this;
    const folds = [...this.folds].slice(-MAX_ENTRIES);
    const lengths = [...this.lengths].slice(-MAX_ENTRIES);
    const stored: Stored = { format: 1, tab, filter, folds, lengths, scrolls };
    this.app.saveLocalStorage(KEY, stored);
  }

  /** Open or close an element as the user left it, and remember what they do with it. */
  keepFold(element: HTMLDetailsElement, key: string, isOpenAtFirst: boolean): void {
    element.open = this.folds.get(key) ?? isOpenAtFirst;
    onFold(element, () => {
      this.folds.delete(key);
      this.folds.set(key, element.open);
      this.save();
    });
  }

  /** Give a list the length that the user left it at, or else `first`. */
  paging(key: string, first: number): Paging {
    const onMore = (length: number) => {
      this.lengths.set(key, length);
      this.save();
    };
    return { page: PAGE, first: this.lengths.get(key) ?? first, onMore };
  }

  recordScroll(list: HTMLElement): void {
    const { top, bottom } = list.getBoundingClientRect();
    // The row that is unfolded is the one being read, and a group is vaguer than its rows.
    const rank = (row: HTMLElement) =>
      row.querySelector("[data-anchor]") ? 2 : Number(!row.hasAttribute("open"));
    const ranked = [...anchors(list)].sort(([, one], [, other]) => rank(one) - rank(other));
    const rows = ranked.flatMap(([key, row]): Scroll["rows"] => {
      const box = row.getBoundingClientRect();
      const isInSight = box.height > 0 && box.bottom > top && box.top < bottom;
      return isInSight ? [[key, box.top - top]] : [];
    });
    this.scrolls[this.list] = { top: list.scrollTop, rows };
  }

  /** A new filter starts at the top, and clearing it returns to the place before. */
  setFilter(filter: string): void {
    if (filter !== this.filter) delete this.scrolls.filtered;
    this.filter = filter;
  }

  /** Put the first row that is still there where it was, whatever came or went above it. */
  restoreScroll(list: HTMLElement): void {
    const { top = 0, rows = [] } = this.scrolls[this.list] ?? {};
    const present = anchors(list);
    list.scrollTop = top;
    for (const [key, offset] of top > 0 ? rows : []) {
      const box = present.get(key)?.getBoundingClientRect();
      if (!box) continue;
      list.scrollTop += box.top - list.getBoundingClientRect().top - offset;
      return;
    }
  }
}

/** Call `act` as the element opens or closes. Its "toggle" event can come after a redraw. */
export function onFold(element: HTMLDetailsElement, act: () => unknown): void {
  new MutationObserver(act).observe(element, { attributeFilter: ["open"] });
}

function anchors(list: HTMLElement): Map<string, HTMLElement> {
  const rows = [...list.querySelectorAll<HTMLElement>("[data-anchor]")];
  // A browser gives a box even to what lies inside a closed group.
  const shown = rows.filter((row) => !row.parentElement?.closest("details:not([open])"));
  return new Map(shown.map((row) => [row.dataset.anchor ?? "", row]));
}
