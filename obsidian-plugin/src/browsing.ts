// The commands that find and show notes.

import type { Plugin } from "obsidian";

import { showTables } from "./bases";
import type { Host } from "./host";
import { showBrief } from "./ui/brief";
import { showComparison } from "./ui/compare";
import { GRAPH, GraphView, showGraph } from "./ui/graph";
import { addLinkHabits } from "./ui/links";
import { Search } from "./ui/search";

export function addBrowsing(plugin: Plugin, host: Host): void {
  addLinkHabits(plugin, host);
  plugin.registerView(GRAPH, (leaf) => new GraphView(leaf, host));
  const add = (id: string, name: string, callback: () => unknown) =>
    plugin.addCommand({ id, name, callback });
  add("show-unlinked", "Show unlinked sessions", () => showGraph(host));
  add("show-tables", "Show tables of sessions and facts", () => showTables(host));
  add("compare-links", "Compare with Obsidian's links", () => showComparison(host));
  add("brief", "Show brief", () => showBrief(host));
  add("search", "Search", () => host.show(new Search(host)));
}
