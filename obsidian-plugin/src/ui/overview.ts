import { Notice } from "obsidian";

import type {
  Health,
  OpenQuestion,
  Overview,
  ProjectCoverage,
  RepeatedFact,
  Session,
  Thread,
  Work,
} from "../backend/replies";
import type { Host } from "../host";
import { showPane } from "../pane";
import { reviewMemory } from "../review";
import { plural } from "../wording";
import { askForText } from "./answer";
import { drawProposal } from "./decisions";
import { type Paging, button, group, iconButton, pagedList } from "./elements";
import { drawFinding, summarize } from "./findings";
import { noteLink } from "./links";
import "./overview.css";

// With fifty projects, no section may push the others out of reach.
const FIRST_ROWS = 5;

export function summarizeOverview(overview: Overview): string {
  const { threads, questions, proposals, findings, repositories } = overview;
  const held = repositories.filter((work) => work.unpushed || work.uncommitted);
  const counts = {
    "sync problem": findings.length,
    "stranded checkout": held.length,
    "open thread": threads.length,
    question: questions.length,
    proposal: proposals.length,
  };
  const parts = Object.entries(counts).flatMap(([noun, n]) => (n ? [plural(n, noun)] : []));
  if (parts.length) return `${parts.join(", ")}.`;
  if (overview.warnings.length) return "Not everything was read. In the rest, nothing is open.";
  return "Nothing is open or waiting.";
}

/** What is open and waiting in all projects, the most urgent first. */
export function drawOverview(
  pane: HTMLElement,
  host: Host,
  overview: Overview,
  paging: (key: string, first: number) => Paging,
): void {
  const parent = pane.createDiv("vaultkit-overview");
  const section = <Item>(
    title: string,
    severity: string,
    items: Item[],
    draw: (row: HTMLElement, host: Host, item: Item) => void,
    isOpen = true,
  ) => {
    if (items.length === 0) return;
    const element = group(parent, title, items.length, severity);
    element.open = isOpen;
    pagedList(element, items, (row, item) => draw(row, host, item), paging(title, FIRST_ROWS));
  };
  const { threads, questions, proposals, sessions, projects, repositories, repeated } = overview;
  const stranded = repositories.filter(
    (work) => work.uncommitted > 0 || (work.unpushed !== 0 && !work.is_kept_local),
  );
  const blocked = threads.filter((thread) => thread.is_blocked);
  const others = threads.filter((thread) => !thread.is_blocked);
  const unread = overview.memory.filter(({ coverage }) => coverage.due + coverage.unreviewed > 0);
  section("The vault", "warning", overview.findings, drawFinding);
  const elsewhere = stranded.filter((work) => !work.is_here);
  for (const machine of new Set(elsewhere.map((work) => work.machine))) {
    const held = elsewhere.filter((work) => work.machine === machine);
    section(`Work only on ${machine}`, "warning", held, drawWork);
  }
  const here = stranded.filter((work) => work.is_here);
  section("Work only on this machine", "warning", here, drawWork);
  section("Blocked threads", "error", blocked, drawThread);
  section("Questions for you", "warning", questions, drawQuestion);
  section("Proposals to confirm", "warning", proposals, drawProposal);
  section("Open threads", "info", others, drawThread);
  section("Memory that needs attention", "warning", projects, drawHealth);
  section("Memory that needs a reader", "info", unread, drawUnread);
  section("Recent sessions", "info", sessions, drawSession, false);
  section("Facts that projects seem to repeat", "info", repeated, drawRepeated, false);
  drawDetails(parent, [describeReading(repositories)]);
}

function drawWork(row: HTMLElement, _: Host, work: Work): void {
  const { project, machine, branch, unpushed, uncommitted, path, committed, seen } = work;
  row.dataset.anchor = JSON.stringify([machine, path, branch]);
  const heading = row.createDiv();
  heading.createEl("strong", { text: project });
  heading.createSpan({ text: ` on ${branch || "a detached HEAD"}`, cls: "vaultkit-muted" });
  const amounts = [
    unpushed === null && !work.is_kept_local && "Whether it is pushed is unknown",
    unpushed && plural(unpushed, "unpushed commit"),
    uncommitted && plural(uncommitted, "uncommitted file"),
    !work.has_remote && "no remote",
  ];
  row.createDiv({ text: amounts.filter(Boolean).join(", ") });
  const times = [
    committed && `last commit ${ago(committed)}`,
    !work.is_here && `seen ${ago(seen)}`,
  ];
  drawDetails(row, [path, ...times]);
}

/** Says how many checkouts were read on each machine, so that silence means clean. */
function describeReading(repositories: Work[]): string {
  const checkouts = repositories.filter((work) => work.is_checked_out);
  const counts = [...new Set(checkouts.map((work) => work.machine))].map((machine) => {
    const own = checkouts.filter((work) => work.machine === machine);
    const seen = Math.max(...own.map((work) => Date.parse(work.seen)));
    return `${own.length} ${own[0]?.is_here ? "here" : `on ${machine}, ${ago(seen)}`}`;
  });
  return counts.length ? `Checkouts read: ${counts.join("; ")}.` : "";
}

function ago(time: string | number): string {
  const minutes = Math.floor((Date.now() - new Date(time).getTime()) / 60_000);
  if (minutes < -60) return `at ${new Date(time).toLocaleString()} by its own clock`;
  if (minutes < 1) return "just now";
  if (minutes < 120) return `${plural(minutes, "minute")} ago`;
  const hours = Math.floor(minutes / 60);
  return `${hours < 48 ? plural(hours, "hour") : plural(Math.floor(hours / 24), "day")} ago`;
}

function drawThread(row: HTMLElement, host: Host, thread: Thread): void {
  const { project, path, task, date, branch, machine, next, blockers } = thread;
  row.dataset.anchor = path;
  noteLink(row, host, path).setText(task);
  if (thread.is_blocked) row.createDiv({ text: `Blocked by: ${blockers}` });
  const [commit] = thread.overtaken_by;
  if (commit) row.createDiv({ text: `Probably overtaken: “${next}” (${commit})` });
  else if (next) row.createDiv({ text: `Next: ${next}` });
  const [perhaps] = thread.maybe_overtaken_by;
  const doubt = `Whether that still stands is unknown: what it names was changed by ${perhaps}`;
  if (perhaps) row.createDiv({ text: doubt });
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
  drawProject(row, host, project, summarize(findings));
}

function drawUnread(
  row: HTMLElement,
  host: Host,
  { project, coverage, repo }: ProjectCoverage,
): void {
  const counts = (["due", "unreviewed"] as const).filter((state) => coverage[state] > 0);
  drawProject(row, host, project, counts.map((state) => `${coverage[state]} ${state}`).join(", "));
  if (repo)
    iconButton(row, "book-open-check", `Review ${project}`, () => reviewMemory(host, { repo }));
}

/** One line, which leads to the project's findings. */
function drawProject(row: HTMLElement, host: Host, project: string, counts: string): void {
  row.addClass("vaultkit-tally");
  const link = row.createEl("a", { text: project, href: "#", cls: "vaultkit-path" });
  link.addEventListener("auxclick", (event) => event.preventDefault());
  link.addEventListener("click", (event) => {
    event.preventDefault();
    void showPane(host, "findings", project);
  });
  drawDetails(row, [counts]);
}

function drawRepeated(row: HTMLElement, host: Host, fact: RepeatedFact): void {
  const { title, projects, notes, command, taken_from } = fact;
  noteLink(row, host, notes[0] ?? "").setText(title);
  drawDetails(row, projects);
  const caution = taken_from && ` The copies differ, and it takes ${taken_from}'s.`;
  row.createDiv({ text: `One command stores it for every project.${caution}` });
  button(row, "Copy the command", () =>
    host.attempt("Copying", async () => {
      await row.win.navigator.clipboard.writeText(command);
      new Notice("Copied. Read the notes before you run it.");
    }),
  );
}

function drawDetails(row: HTMLElement, details: (string | false | null | undefined)[]): void {
  row.createDiv({ text: details.filter(Boolean).join(" · "), cls: "vaultkit-details" });
}
