import { type App, Events, Notice } from "obsidian";

import type { Backend } from "./backend/backend";
import type { Written } from "./backend/replies";
import { saveEditors } from "./notes";
import { Refusal, explain } from "./problem";

const UNTIL_DISMISSED = 0;
const PROBLEM_MS = 20_000;

/** How commands reach the backend and tell the user the outcome. Emits "wrote" after a write. */
export class Host extends Events {
  private readonly underWay = new Set<string>();

  constructor(
    readonly app: App,
    readonly backend: Backend,
  ) {
    super();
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
      this.trigger("wrote");
    }
  }

  /** Show `label` while the work runs, and a failure as a notice. A repeat meanwhile is dropped. */
  async attempt(label: string, work: () => Promise<unknown>): Promise<void> {
    if (this.underWay.has(label)) return;
    this.underWay.add(label);
    const progress = new Notice(`${label}…`, UNTIL_DISMISSED);
    try {
      await work();
    } catch (error) {
      complain(error);
    } finally {
      progress.hide();
      this.underWay.delete(label);
    }
  }
}

/** Show a failure as a notice, and return its text. */
export function complain(error: unknown): string {
  const text = explain(error);
  new Notice(text, PROBLEM_MS);
  return text;
}

function announce({ finished = true, pushed, warnings = [] }: Written, done: string): void {
  if (finished) {
    const headline = pushed ? `${done} The remote is up to date.` : done;
    new Notice([headline, ...warnings].join("\n"), warnings.length ? PROBLEM_MS : undefined);
  } else {
    new Notice(["Saved, but not finished.", ...warnings].join("\n"), UNTIL_DISMISSED);
  }
}
