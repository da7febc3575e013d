// Offers the correction of each false claim, to accept or skip.

import { Modal } from "obsidian";

import type { Checked, Finding, Mended } from "../backend/replies";
import type { Host } from "../host";
import { explain } from "../problem";
import { button, pagedList, problemBox, sentence } from "../ui/elements";
import { noteLink } from "../ui/links";
import { leftToCommit, plural } from "../wording";
import { type Scope, argumentsFor } from "./scope";

/** The false claims of a scope. Those in the notes that were just `sent` come first. */
export async function falseClaims(
  host: Host,
  { notes = [], repo }: Scope,
  sent: string[] = [],
): Promise<Finding[]> {
  const args = ["check", "--notes", "--only=false-claim", ...argumentsFor(host, { repo })];
  const { findings } = await host.read<Checked>(args);
  const own = new Set([...notes, ...sent]);
  // A claim in a fact's index line has the index as its path, and the fact in its command.
  const isOwn = ({ path, command }: Finding) =>
    [path ?? "", ...(command ?? [])].some((name) => own.has(name));
  const others = notes.length ? [] : findings.filter((one) => !isOwn(one));
  return [...findings.filter(isOwn), ...others];
}

export class CorrectionsDialog extends Modal {
  /** Where each claim that has not been accepted is quoted. */
  private readonly quotes = new Map<Finding, HTMLElement>();
  private readonly done: HTMLButtonElement;
  // Two corrections of one note must not be written at once.
  private writing = Promise.resolve();

  /** `claims` is null if they could not be read. `find` reads them again. */
  constructor(
    private readonly host: Host,
    claims: Finding[] | null,
    private readonly find: () => Promise<Finding[]>,
  ) {
    super(host.app);
    this.setTitle("Corrections");
    const content = this.contentEl.createDiv("vaultkit-review");
    if (claims?.length) {
      const intro = content.createDiv();
      intro.createEl("strong", { text: `${plural(claims.length, "false claim")}.` });
      intro.appendText(" Read each proof before you accept. What you skip stays a finding.");
      pagedList(content, byCommand(claims), (row, group) => this.draw(row, group));
    } else if (claims) {
      content.createDiv({ text: "There is no false claim to correct." });
    }
    const buttons = this.contentEl.createDiv("modal-button-container");
    this.done = button(buttons, "Close", () => this.close());
  }

  private draw(row: HTMLElement, claims: Finding[]): void {
    const card = row.createDiv("vaultkit-card vaultkit-correction");
    card.tabIndex = 0; // a dialog focuses its first stop, which must not be Accept
    for (const claim of claims) {
      const quote = card.createDiv();
      this.quote(quote, claim);
      this.quotes.set(claim, quote);
      sentence(card, claim.message, "vaultkit-muted");
      if (!claim.command) sentence(card, claim.fix);
    }
    const command = claims[0]?.command;
    if (!command) return;

    const result = card.createDiv({ attr: { role: "status" } });
    const actions = card.createDiv("vaultkit-row");
    const answer = (text: string) => {
      actions.detach();
      result.setText(text);
      this.focusAfter(row);
    };
    button(actions, claims.length > 1 ? `Accept all ${claims.length}` : "Accept", () => {
      answer("Correcting…");
      this.writing = this.writing.then(async () => {
        if (await this.accept(command, result)) await this.requote(claims);
        else card.append(actions);
      });
    }).addClass("mod-cta");
    button(actions, "Skip", () => {
      answer("Skipped. It stays a finding.");
      card.addClass("vaultkit-muted");
    });
  }

  private quote(parent: HTMLElement, { path, line, target, replacement, around }: Finding) {
    parent.empty();
    if (path) noteLink(parent, this.host, path, line);
    const text = parent.createDiv({ cls: "vaultkit-sentence", text: around?.[0] });
    text.createEl(replacement === undefined ? "mark" : "del", { text: target ?? "" });
    if (replacement) text.createEl("ins", { text: replacement });
    text.appendText(around?.[1] ?? "");
  }

  /** Write a correction and show what happened. Says whether the words were changed. */
  private async accept(command: string[], result: HTMLElement): Promise<boolean> {
    const reply = await this.host
      .write<Mended>(command, describe)
      .catch((error: unknown): Mended => ({ warnings: [explain(error)] }));
    const isCorrected = Boolean(reply.corrected?.length);
    result.empty();
    if (reply.corrected) result.createDiv({ text: describe(reply) });
    result.toggleClass("vaultkit-corrected", isCorrected && reply.finished === true);
    const box = problemBox(result);
    for (const warning of reply.warnings) sentence(box, warning);
    return isCorrected;
  }

  /** A correction may change the sentence and the line of another claim in its note. */
  private async requote(corrected: Finding[]): Promise<void> {
    for (const claim of corrected) this.quotes.delete(claim);
    const others = [...this.quotes].filter(([{ path }]) =>
      corrected.some((one) => one.path === path),
    );
    const fresh = others.length ? await this.find().catch(() => []) : [];
    for (const [{ path, target }, quote] of others) {
      const same = fresh.filter((one) => one.path === path && one.target === target);
      if (same.length === 1 && same[0]) this.quote(quote, same[0]);
    }
  }

  /** Focus goes to the card, not to its Accept, so that a held key accepts nothing unread. */
  private focusAfter(row: HTMLElement): void {
    (row.nextElementSibling?.querySelector<HTMLElement>(".vaultkit-card") ?? this.done).focus();
  }
}

/** One command corrects the same words in every section of a note, so those are offered together. */
function byCommand(claims: Finding[]): Finding[][] {
  const groups = new Map<unknown, Finding[]>();
  for (const claim of claims) {
    const key = claim.command ? JSON.stringify(claim.command) : claim;
    groups.set(key, [...(groups.get(key) ?? []), claim]);
  }
  return [...groups.values()];
}

function describe({ corrected = [], to_commit = [] }: Mended): string {
  if (corrected.length === 0) return "Not corrected. The false words are still there.";
  return [`Corrected ${plural(corrected.length, "place")}.`, ...leftToCommit(to_commit)].join(" ");
}
