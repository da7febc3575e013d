import { type App, Events, type Modal, Notice } from "obsidian";

import type { Backend } from "./backend/backend";
import type { Checked, Mended, Overview, Status, Written } from "./backend/replies";
import { Live } from "./live";
import { saveEditors } from "./notes";
import { Refusal, explain } from "./problem";
import { closeIfOpen } from "./ui/elements";

const UNTIL_DISMISSED = 0;
const PROBLEM_MS = 20_000;

/**
 * How commands reach the backend and tell the user the outcome.
 *
 * It emits "changed" after a write, and after a pause in the user's edits. The argument has the
 * edited paths, and is empty if anything may have changed.
 */
export class Host extends Events {
  readonly status: Live<Status>;
  readonly check: Live<Checked>;
  readonly overview: Live<Overview>;
  private dialogs: Modal[] = [];
  private isClosed = false;
  private readonly underWay = new Set<string>();

  constructor(
    readonly app: App,
    readonly backend: Backend,
  ) {
    super();
    this.status = new Live(backend, ["status"]);
    this.check = new Live(backend, ["check", "--notes"]);
    this.overview = new Live(backend, ["overview"]);
  }

  outdate(): void {
    for (const live of [this.status, this.check, this.overview]) live.outdate();
  }

  /** Open a dialog that closes when the plugin is turned off. */
  show(dialog: Modal): void {
    if (this.isClosed) return;
    this.dialogs = [...this.dialogs.filter((one) => one.containerEl.isConnected), dialog];
    dialog.open();
  }

  /** Close the dialog that holds `element`, if one does. */
  closeAround(element: Element): void {
    this.dialogs.find(({ containerEl }) => containerEl.contains(element))?.close();
  }

  /** Close every dialog, and start no further command. A write that has begun may finish. */
  close(): void {
    this.isClosed = true;
    this.backend.close();
    this.dialogs.forEach(closeIfOpen);
  }

  /** Run a command that the user asked for, on the text that they see. */
  async read<Reply>(args: string[], stdin?: string): Promise<Reply> {
    await saveEditors(this.app);
    return this.backend.run<Reply>(args, stdin);
  }

  async write<Reply extends Written>(
    args: string[],
    describe: (reply: Reply) => string,
    stdin?: string,
  ): Promise<Reply> {
    try {
      const reply = await this.read<Reply>(args, stdin);
      announce(reply, describe(reply));
      return reply;
    } catch (error) {
      if (error instanceof Refusal) error.message = `Nothing was written. ${error.message}`;
      throw error;
    } finally {
      this.outdate();
      this.trigger("changed", []);
    }
  }

  /** Show `label` while the work runs, and a failure as a notice. A repeat of `key` is dropped. */
  async attempt(label: string, work: () => Promise<unknown>, key = label): Promise<void> {
    if (this.underWay.has(key)) return;
    this.underWay.add(key);
    const progress = new Notice(`${label}…`, UNTIL_DISMISSED);
    try {
      await work();
    } catch (error) {
      complain(error);
    } finally {
      progress.hide();
      this.underWay.delete(key);
    }
  }
}

/** Show a failure as a notice, and return its text. */
export function complain(error: unknown): string {
  const text = explain(error);
  new Notice(text, PROBLEM_MS);
  return text;
}

function announce(reply: Written & Pick<Mended, "fixed" | "corrected">, done: string): void {
  const { finished = true, pushed, warnings = [], fixed, corrected } = reply;
  if (finished) {
    const headline = pushed ? `${done} The remote is up to date.` : done;
    new Notice([headline, ...warnings].join("\n"), warnings.length ? PROBLEM_MS : undefined);
  } else {
    const headline = (fixed ?? corrected)?.length === 0 ? done : "Saved, but not finished.";
    new Notice([headline, ...warnings].join("\n"), UNTIL_DISMISSED);
  }
}
