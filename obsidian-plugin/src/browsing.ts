// The commands that find and show notes.

import type { Plugin } from "obsidian";

import type { Host } from "./host";
import { showBrief } from "./ui/brief";
import { showComparison } from "./ui/compare";
import { addLinkHabits } from "./ui/links";
import { showPane } from "./ui/pane";
import { Search } from "./ui/search";

export function addBrowsing(plugin: Plugin, host: Host): void {
  addLinkHabits(plugin, host);
  const add = (id: string, name: string, callback: () => unknown) =>
    plugin.addCommand({ id, name, callback });
  add("show-unlinked", "Show unlinked sessions", () => showPane(host, "unlinked"));
  add("compare-links", "Compare with Obsidian's links", () => showComparison(host));
  add("brief", "Show brief", () => showBrief(host));
  add("search", "Search", () => host.show(new Search(host)));
}
