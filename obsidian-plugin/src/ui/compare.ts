import { Modal } from "obsidian";

import type { Graph } from "../backend/replies";
import { compare } from "../comparison";
import type { Host } from "../host";
import { plural } from "../wording";
import { pagedList } from "./elements";
import { noteLink } from "./links";

export function showComparison(host: Host): Promise<void> {
  return host.attempt("Comparing links", async () => {
    const { app } = host;
    const graph = await host.read<Graph>(["graph", "--format=json"]);
    const result = compare(graph, app.metadataCache.resolvedLinks);
    const modal = new Modal(app).setTitle("Links compared with Obsidian's");
    const content = modal.contentEl;
    const count = result.differences.length + result.onlyOurs.length + result.onlyTheirs.length;
    content.createEl("p", {
      text: `Both agree on ${plural(result.agreed, "link")}. ${plural(count, "difference")}.`,
    });
    pagedList(content, result.differences, (row, { source, target, line, ours, theirs }) => {
      noteLink(row, host, source, line);
      row.createDiv({ text: `To ${target}: vaultkit counts ${ours}, Obsidian ${theirs}.` });
    });
    const oneSided = { vaultkit: result.onlyOurs, Obsidian: result.onlyTheirs };
    for (const [reader, paths] of Object.entries(oneSided)) {
      if (paths.length === 0) continue;
      content.createEl("h4", { text: `Notes that only ${reader} read` });
      pagedList(content, paths, (row, text) => row.createSpan({ text, cls: "vaultkit-path" }));
    }
    if (count) {
      const text = "If Obsidian is still indexing, compare again when it has finished.";
      content.createEl("p", { text, cls: "vaultkit-muted" });
    }
    host.show(modal);
  });
}
