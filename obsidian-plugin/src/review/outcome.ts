// What a review came to: what it spent, what was rejected, and what still waits.

import type { Modal } from "obsidian";

import { group, pagedList, problemBox, sentence } from "../ui/elements";
import { leftToCommit, plural } from "../wording";
import type { Progress, Reviewed, Spent } from "./scope";

/** A review that was cancelled or crashed has no `reply`, but only its `last` progress. */
export interface Outcome {
  reply?: Reviewed;
  last?: Progress | null;
  isCancelled?: boolean;
  problems: string[];
}

export function drawOutcome(dialog: Modal, client: string, outcome: Outcome, waiting?: number) {
  const { reply, last, isCancelled, problems } = outcome;
  const unfinished = isCancelled ? "Review cancelled" : "Review not finished";
  dialog.setTitle(reply?.finished ? "Review finished" : unfinished);
  const summary = createDiv("vaultkit-review vaultkit-review-summary");
  dialog.contentEl.prepend(summary);
  const box = problemBox(summary);
  for (const problem of problems) sentence(box, problem);

  const lines = reply ? ofReply(client, reply) : last ? ofStopped(client, last) : [];
  if (waiting) lines.push(`Still waiting for a review: ${plural(waiting, "passage")}.`);
  if (waiting === 0) lines.push("No passage is waiting for a review.");
  const text = summary.createDiv();
  for (const line of lines) text.createDiv({ text: line });

  if (!reply?.rejected.length) return;
  const rejected = group(summary, "Rejected verdicts", reply.rejected.length, "warning");
  pagedList(rejected, reply.rejected, (row, { note, says, why }) => {
    row.createDiv({ text: note, cls: "vaultkit-path" });
    sentence(row, says ? `“${says}”: ${why}` : why);
  });
}

function ofReply(client: string, reply: Reviewed): string[] {
  const { passages, accepted, rejected, calls, spent, to_commit } = reply;
  if (calls === 0) return [`Nothing was sent to ${client}.`];
  return [
    `${client} was given ${plural(passages.length, "passage")}: ${verdicts(accepted, rejected.length)}.`,
    cost(spent),
    ...leftToCommit(to_commit),
  ];
}

function ofStopped(client: string, { done, total, accepted, rejected, spent }: Progress): string[] {
  const unknown = done < total ? ["What the unfinished call cost is unknown."] : [];
  if (!done && !accepted && Object.keys(spent).length === 0) {
    return [`${client} had not answered yet.`, ...unknown];
  }
  return [
    `${client} got through ${done} of ${plural(total, "passage")}: ${verdicts(accepted, rejected)}.`,
    cost(spent),
    ...unknown,
    "The verdicts so far are saved on this computer, and Sync takes them to the vault.",
  ];
}

function verdicts(accepted: number, rejected: number): string {
  return `${plural(accepted, "verdict")} kept, ${rejected} rejected`;
}

function cost({ cost_usd, input_tokens, output_tokens }: Spent): string {
  const figures = [
    cost_usd !== undefined && `$${cost_usd.toFixed(2)}`,
    input_tokens !== undefined && plural(input_tokens, "input token"),
    output_tokens !== undefined && plural(output_tokens, "output token"),
  ].filter(Boolean);
  return figures.length ? `It says that it spent ${figures.join(", ")}.` : "It gave no cost.";
}
