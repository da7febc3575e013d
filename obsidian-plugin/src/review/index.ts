import type { Plugin } from "obsidian";

import type { Host } from "../host";
import { reviewDecisions } from "../ui/decisions";
import { CorrectionsDialog, falseClaims } from "./corrections";
import "./review.css";
import { RunningReview } from "./running";
import type { Scope } from "./scope";
import { type Plan, StartDialog } from "./start";

const openers = new WeakMap<Host, (scope: Scope) => void>();

/** Offer to review memory with the user's client. While a review runs, show that one instead. */
export function reviewMemory(host: Host, scope: Scope = {}): void {
  openers.get(host)?.(scope);
}

export function addReviewCommands(plugin: Plugin, host: Host): void {
  const { workspace } = host.app;
  let running: RunningReview | null = null;
  const start = (plan: Plan) => {
    if (running) return running.show();
    running = new RunningReview(host, plan, plugin.addStatusBarItem(), () => (running = null));
    void running.run();
  };
  openers.set(host, (scope) => {
    if (running) running.show();
    else host.show(new StartDialog(host, scope, start));
  });
  plugin.register(() => running?.abandon());
  plugin.registerEvent(workspace.on("quit", () => running?.abandon()));

  plugin.addCommand({
    id: "review-memory",
    name: "Review memory",
    callback: () => reviewMemory(host),
  });
  plugin.addCommand({
    id: "review-note",
    name: "Review this note",
    checkCallback: (checking) => {
      const file = workspace.getActiveFile();
      if (file?.extension !== "md") return false;
      if (!checking) reviewMemory(host, { notes: [file.path] });
      return true;
    },
  });
  plugin.addCommand({
    id: "show-corrections",
    name: "Show corrections",
    callback: () =>
      host.attempt("Looking for corrections", async () => {
        const find = () => falseClaims(host, {});
        host.show(new CorrectionsDialog(host, await find(), find));
      }),
  });
  plugin.addCommand({
    id: "review-decisions",
    name: "Review proposed decisions",
    callback: () => reviewDecisions(host),
  });
}
