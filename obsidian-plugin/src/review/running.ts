// One review under way: its progress, in a dialog and in the status bar, and its end.

import { Modal, Notice } from "obsidian";

import type { Host } from "../host";
import { saveEditors } from "../notes";
import { explain } from "../problem";
import { button } from "../ui/elements";
import { CorrectionsDialog, falseClaims } from "./corrections";
import { type Outcome, drawOutcome } from "./outcome";
import { CLIENTS, type Progress, type Reviewed, argumentsFor } from "./scope";
import type { Plan } from "./start";

export class RunningReview {
  private readonly stopping = new AbortController();
  private readonly dialog: Modal;
  private readonly bar: HTMLProgressElement;
  private readonly doing: HTMLElement;
  private readonly cancel: HTMLButtonElement;
  private progress: Progress | null = null;
  private result: Modal | null = null;
  private isAbandoned = false;

  /** `badge` is an item of the status bar. `onOver` is called once the result has been shown. */
  constructor(
    private readonly host: Host,
    private readonly plan: Plan,
    private readonly badge: HTMLElement,
    private readonly onOver: () => void,
  ) {
    this.dialog = new Modal(host.app).setTitle(`Reviewing with ${CLIENTS[plan.client]}`);
    const content = this.dialog.contentEl.createDiv("vaultkit-review");
    this.bar = content.createEl("progress", { attr: { "aria-label": "Passages reviewed" } });
    this.doing = content.createDiv({ attr: { role: "status" } });
    content.createDiv({
      text: "If you close this, the review goes on in the status bar.",
      cls: "vaultkit-muted",
    });
    const buttons = this.dialog.contentEl.createDiv("modal-button-container");
    button(buttons, "Hide", () => this.dialog.close());
    this.cancel = button(buttons, "Cancel review", () => {
      this.stopping.abort();
      this.say("Stopping the review…");
    });
    badge.addClass("mod-clickable");
    badge.addEventListener("click", () => this.show());
  }

  /** Show its progress, or its result if it ended while it was hidden. */
  show(): void {
    if (this.result) {
      this.dialog.close();
      this.badge.remove();
      this.onOver();
      this.host.show(this.result);
    } else if (!this.dialog.containerEl.isConnected) {
      this.host.show(this.dialog);
    }
  }

  /** Stop it and show nothing more. Its verdicts so far are findings at the next start. */
  abandon(): void {
    this.isAbandoned = true;
    this.stopping.abort();
  }

  async run(): Promise<void> {
    const { host, plan } = this;
    this.say("Starting the review…");
    this.show();
    const outcome = await this.review();
    if (this.isAbandoned) return;
    this.say("Looking for corrections…");
    host.outdate();
    host.trigger("changed", []);

    const scope = { repo: plan.scope.repo };
    const listing = ["review", "--limit=1", ...argumentsFor(host, scope)];
    const sent = (outcome.reply ?? plan).passages.map(({ note }) => note);
    const find = () => falseClaims(host, plan.scope, sent);
    const failed = (error: unknown) => void outcome.problems.push(explain(error));
    const [claims, listed] = await Promise.all([
      find().catch(failed),
      outcome.reply ?? host.backend.run<Reviewed>(listing).catch(failed),
    ]);
    if (this.isAbandoned) return;
    const result = new CorrectionsDialog(host, claims ?? null, find);
    drawOutcome(result, CLIENTS[plan.client], outcome, listed?.waiting);
    this.result = result;
    if (this.dialog.containerEl.isConnected) return this.show();
    // A dialog that opened by itself would take the keys that the user is typing.
    this.badge.setText("Review ended: see the result");
    new Notice("The review has ended. Click it in the status bar to see the result.");
  }

  private async review(): Promise<Outcome> {
    const { host, plan, stopping } = this;
    // No more is sent than the user was shown, even if more has come to wait since.
    const args = ["review", `--agent=${plan.client}`, `--limit=${plan.passages.length}`];
    const watch = { signal: stopping.signal, onLine: (line: string) => this.hear(line) };
    try {
      await saveEditors(host.app);
      const all = [...args, ...argumentsFor(host, plan.scope)];
      const reply = await host.backend.run<Reviewed>(all, "", watch);
      return { reply, problems: [...reply.warnings] };
    } catch (error) {
      const isCancelled = stopping.signal.aborted;
      return { last: this.progress, isCancelled, problems: isCancelled ? [] : [explain(error)] };
    } finally {
      stopping.abort();
    }
  }

  private hear(line: string): void {
    let progress: Progress | undefined;
    try {
      ({ progress } = JSON.parse(line) as { progress?: Progress });
    } catch {
      // Python's own warnings come on the same stream.
    }
    if (!progress) return;
    this.progress = progress;
    if (!this.stopping.signal.aborted) this.say(progress.text);
  }

  private say(text: string): void {
    const { done, total } = this.progress ?? { done: 0, total: this.plan.passages.length };
    // Without a value the bar keeps moving, which suits the minutes before the first answer.
    if (done) Object.assign(this.bar, { max: total, value: done });
    this.doing.setText(`${done} of ${total} done. ${text}`);
    this.badge.setText(`Reviewing: ${done} of ${total}`);
    this.cancel.disabled = this.stopping.signal.aborted;
  }
}
