import { type App, Modal } from "obsidian";

import type { Brief } from "../backend/replies";
import type { Host } from "../host";
import { problemBox } from "./elements";

export function showBrief(host: Host): Promise<void> {
  const modal = new Modal(host.app).setTitle("Brief");
  const form = modal.contentEl.createEl("form", "vaultkit-row");
  const project = form.createEl("input", {
    type: "text",
    value: projectOfOpenNote(host.app),
    attr: { placeholder: "Project", "aria-label": "Project" },
  });
  form.createEl("button", { text: "Show", type: "submit" });
  const result = modal.contentEl.createDiv();

  const load = (then?: () => void) =>
    host.attempt("Reading the brief", async () => {
      const name = project.value.trim();
      result.empty();
      const brief = await host.read<Brief>(["brief", ...(name ? [`--project=${name}`] : [])]);
      problemBox(result, brief.warnings.filter((line) => !brief.text.includes(line)).join("\n"));
      // Plain text, as an agent gets it. Rendered Markdown could run other plugins' code blocks.
      result.createEl("pre", { text: brief.text, cls: "vaultkit-brief" });
      then?.();
    });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void load();
  });
  return load(() => host.show(modal));
}

function projectOfOpenNote({ workspace, metadataCache }: App): string {
  const file = workspace.getActiveFile();
  const project: unknown = file && metadataCache.getFileCache(file)?.frontmatter?.project;
  return typeof project === "string" ? project.replace(/^\[\[([^|\]]+).*/, "$1") : "";
}
