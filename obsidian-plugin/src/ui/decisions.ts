import { Modal, Notice } from "obsidian";

import type { Proposal } from "../backend/replies";
import type { Host } from "../host";
import { button, pagedList } from "./elements";

export function reviewDecisions(host: Host): Promise<void> {
  return host.attempt("Reading proposed decisions", async () => {
    const { proposals } = await host.read<{ proposals: Proposal[] }>(["decisions"]);
    if (proposals.length === 0) {
      new Notice("No decision is waiting for you.");
      return;
    }
    const modal = new Modal(host.app).setTitle("Proposed decisions");
    modal.contentEl.createEl("p", {
      text: "Agents treat a decision as a rule once you confirm it.",
      cls: "vaultkit-muted",
    });
    pagedList(modal.contentEl, proposals, (row, proposal) => drawProposal(row, host, proposal));
    modal.open();
  });
}

function drawProposal(row: HTMLElement, host: Host, proposal: Proposal): void {
  const { id, title, why, consequence, date } = proposal;
  row.createEl("strong", { text: title });
  row.createDiv({ text: `Why: ${why}` });
  row.createDiv({ text: `Consequence: ${consequence}` });
  row.createDiv({ text: date ? `Proposed on ${date}` : "Undated", cls: "vaultkit-muted" });
  const confirm = button(row, "Confirm", () =>
    host.attempt(`Confirming ${id}`, async () => {
      await host.write(["confirm", "--yes", "--", id], () => `Confirmed: ${title}.`);
      confirm.setText("Confirmed");
      confirm.disabled = true;
    }),
  );
}
