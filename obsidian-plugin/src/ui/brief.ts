import { Modal } from "obsidian";

import type { Brief } from "../backend/replies";
import type { Host } from "../host";
import { problemBox } from "./elements";

export function showBrief(host: Host): Promise<void> {
  const modal = new Modal(host.app).setTitle("Brief");
  const form = modal.contentEl.createEl("form", "vaultkit-row");
  const project = form.createEl("input", {
    type: "text",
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
  return load(() => modal.open());
}
