import { Events } from "obsidian";

import type { Backend } from "./backend/backend";
import { explain } from "./problem";

// A commit in a project changes an answer with no change in the vault, so an answer grows old.
const FRESH_MS = 60_000;

/**
 * The latest reply of one command that only reads, shared by all that show it.
 * One process runs at a time. Emits "asked" when it starts, and "answered" when it ends.
 */
export class Live<Reply> extends Events {
  /** Null before the first answer, and after a failure. */
  reply: Reply | null = null;
  problem = "";
  /** When the run that gave `reply` began, by `Date.now`. */
  answersFor = 0;
  private askedAt = 0;
  private isOutdated = true;
  private running: Promise<void> | null = null;
  private next: Promise<void> | null = null;

  constructor(
    private readonly backend: Backend,
    private readonly args: string[],
  ) {
    super();
  }

  get isRunning(): boolean {
    return this.running !== null;
  }

  /** Take note that the vault has changed. This starts nothing. */
  outdate(): void {
    this.isOutdated = true;
  }

  /** Refresh, unless the last answer is recent and nothing has changed since. */
  async update(): Promise<void> {
    const isOld = this.isOutdated || Date.now() - this.askedAt > FRESH_MS;
    await (isOld ? this.refresh() : this.running);
  }

  /** A request during a run shares it. If the vault has changed since, they share one more. */
  refresh(): Promise<void> {
    if (!this.running) return (this.running = this.run());
    if (!this.isOutdated) return this.running;
    return (this.next ??= this.running.then(() => {
      this.next = null;
      return this.refresh();
    }));
  }

  private async run(): Promise<void> {
    this.isOutdated = false;
    this.askedAt = Date.now();
    this.trigger("asked");
    try {
      [this.reply, this.problem] = [await this.backend.run<Reply>(this.args), ""];
    } catch (error) {
      [this.reply, this.problem] = [null, explain(error)];
    }
    this.answersFor = this.askedAt;
    this.running = null;
    this.trigger("answered");
  }
}
