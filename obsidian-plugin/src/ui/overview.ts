import type { Health, OpenQuestion, Overview, Session, Thread } from "../backend/replies";
import type { Host } from "../host";
import { describeCoverage, plural } from "../wording";
import { askForText } from "./answer";
import { drawProposal } from "./decisions";
import { button, group, pagedList } from "./elements";
import { drawFindings } from "./findings";
import { noteLink } from "./links";

export function summarizeOverview({ threads, questions, proposals, findings }: Overview): string {
  const counts = {
    "sync problem": findings?.length,
    "open thread": threads.length,
    question: questions.length,
    proposal: proposals.length,
  };
  const parts = Object.entries(counts).flatMap(([noun, n]) => (n ? [plural(n, noun)] : []));
  return parts.length ? `${parts.join(", ")}.` : "Nothing is open or waiting.";
}

/** What is open and waiting in all projects, the most urgent first. */
export function drawOverview(parent: HTMLElement, host: Host, overview: Overview): void {
  const section = <Item>(
    title: string,
    severity: string,
    items: Item[],
    draw: (row: HTMLElement, host: Host, item: Item) => void,
  ) => {
    if (items.length === 0) return;
    const element = group(parent, title, items.length, severity);
    element.open = true;
    pagedList(element, items, (row, item) => draw(row, host, item));
  };
  const { threads, questions, proposals, sessions, projects, since } = overview;
  const blocked = threads.filter((thread) => thread.is_blocked);
  const others = threads.filter((thread) => !thread.is_blocked);
  drawFindings(parent, host, overview.findings ?? []);
  section("Blocked threads", "error", blocked, drawThread);
  section("Open threads", "info", others, drawThread);
  section("Questions for you", "warning", questions, drawQuestion);
  section("Proposals to confirm", "warning", proposals, drawProposal);
  section(`Sessions since ${since}`, "info", sessions, drawSession);
  section("Memory that needs attention", "warning", projects, drawHealth);
  const unread = overview.memory?.filter(({ coverage }) => coverage.due + coverage.unreviewed > 0);
  section("Memory that needs a reader", "info", unread ?? [], (row, _, { project, coverage }) => {
    row.createEl("strong", { text: project });
    drawDetails(row, [describeCoverage(coverage)]);
  });
}

function drawThread(row: HTMLElement, host: Host, thread: Thread): void {
  const { project, path, task, date, branch, machine, next, blockers } = thread;
  noteLink(row, host, path).setText(task);
  if (thread.is_blocked) row.createDiv({ text: `Blocked by: ${blockers}` });
  const [commit] = thread.overtaken_by ?? [];
  if (commit) row.createDiv({ text: `Probably overtaken: “${next}” (${commit})` });
  else if (next) row.createDiv({ text: `Next: ${next}` });
  drawDetails(row, [project, date, branch, machine]);
  button(row, "Close", () =>
    askForText(host, {
      title: `Close “${task}”?`,
      label: "Why? The handoff itself stays as it is.",
      yes: "Close the thread",
      onYes: (reason) =>
        host.write(["close", `--reason=${reason}`, "--", path], () => `Closed ${task}.`),
    }),
  );
}

function drawQuestion(row: HTMLElement, host: Host, question: OpenQuestion): void {
  const { project, repo, id, text, date, machine } = question;
  row.createDiv({ text });
  drawDetails(row, [project, id, date, machine]);
  button(row, "Answer", () =>
    askForText(host, {
      title: `Answer ${id} in ${project}`,
      label: text,
      yes: "Send",
      onYes: (answer) =>
        host.write(["answer", `--repo=${repo}`, "--", id, "-"], () => `Answered ${id}.`, answer),
    }),
  );
}

function drawSession(row: HTMLElement, host: Host, session: Session): void {
  noteLink(row, host, session.path).setText(session.title);
  drawDetails(row, [session.project, session.date]);
}

function drawHealth(row: HTMLElement, host: Host, { project, findings }: Health): void {
  row.createEl("strong", { text: project });
  drawFindings(row, host, findings);
}

function drawDetails(row: HTMLElement, details: (string | null | undefined)[]): void {
  row.createDiv({ text: details.filter(Boolean).join(" · "), cls: "vaultkit-muted" });
}
