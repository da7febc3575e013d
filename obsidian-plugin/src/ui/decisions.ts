import { Modal, Notice } from "obsidian";

import type { Confirmed, Proposal, Proposals } from "../backend/replies";
import type { Host } from "../host";
import { button, pagedList, problemBox } from "./elements";

export function reviewDecisions(host: Host): Promise<void> {
  return host.attempt("Reading proposed decisions", async () => {
    const { proposals, warnings } = await host.read<Proposals>(["decisions"]);
    if (proposals.length === 0) {
      new Notice(["Found no proposed decision.", ...warnings].join("\n"));
      return;
    }
    const modal = new Modal(host.app).setTitle("Proposed decisions");
    // Obsidian focuses a dialog's first control, and a stray key must not agree to anything.
    modal.titleEl.tabIndex = 0;
    modal.contentEl.createEl("p", {
      text: "Agents treat a decision as a rule once you confirm it.",
      cls: "vaultkit-muted",
    });
    problemBox(modal.contentEl, warnings.join("\n"));
    pagedList(modal.contentEl, proposals, (row, proposal) => drawProposal(row, host, proposal));
    host.show(modal);
  });
}

export function drawProposal(row: HTMLElement, host: Host, proposal: Proposal): void {
  const { id, title, why, consequence, date, project, repo } = proposal;
  row.createEl("strong", { text: title });
  row.createDiv({ text: `Why: ${why}` });
  row.createDiv({ text: `Consequence: ${consequence}` });
  row.createDiv({
    text: [date ?? "undated", project, repo && `goes into ${repo}`].filter(Boolean).join(" · "),
    cls: "vaultkit-muted",
  });
  const confirm = button(row, "Confirm", () =>
    host.attempt(`Confirming ${id}`, async () => {
      await host.write<Confirmed>(
        ["confirm", "--yes", "--", id],
        ({ path }) => `Recorded in ${path}.`,
      );
      confirm.setText("Confirmed");
      confirm.disabled = true;
    }),
  );
}
