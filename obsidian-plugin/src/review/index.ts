import type { Plugin } from "obsidian";

import type { Host } from "../host";
import { reviewDecisions } from "../ui/decisions";

export function addReviewCommands(plugin: Plugin, host: Host): void {
  plugin.addCommand({
    id: "review-decisions",
    name: "Review proposed decisions",
    callback: () => reviewDecisions(host),
  });
}
