import { Notice, type Plugin } from "obsidian";

import type { Host } from "../host";
import type { Tab } from "./position";
import { PANE, Pane } from "./view";

export function addPane(plugin: Plugin, host: Host): void {
  plugin.registerView(PANE, (leaf) => new Pane(leaf, host));
  const add = (id: string, name: string, tab: Tab) =>
    plugin.addCommand({
      id,
      name,
      callback: () =>
        host.attempt(
          tab === "overview" ? "Reading the overview" : "Checking the vault",
          async () => {
            const pane = await showPane(host, tab);
            if (pane) new Notice(pane.outcome());
          },
        ),
    });
  add("overview", "Show overview", "overview");
  add("check", "Check vault", "findings");
}

/** Reveal the pane, and wait for a fresh answer. Without `filter`, the one that is typed stays. */
export async function showPane(host: Host, tab: Tab, filter?: string): Promise<Pane | null> {
  const leaf = await host.app.workspace.ensureSideLeaf(PANE, "right", { reveal: true });
  // Since Obsidian 1.7 a hidden tab holds a placeholder until it is loaded.
  await leaf.loadIfDeferred();
  const pane = leaf.view instanceof Pane ? leaf.view : null;
  pane?.turnTo(tab, filter);
  await pane?.refresh();
  return pane;
}
