// Says what a review would send, and at whose cost, before anything is started.

import { Modal } from "obsidian";

import type { Host } from "../host";
import { Refusal, explain } from "../problem";
import { button, pagedList, problemBox, sentence } from "../ui/elements";
import { plural } from "../wording";
import { CLIENTS, type Client, type Reviewed, type Scope, argumentsFor } from "./scope";

const CLIENT_KEY = "vaultkit-client";
const LIMITS = [5, 10, 20, 50, 100, 250];
const DEFAULT_LIMIT = 20;
const READS = { claude: "the files of these projects", codex: "any file that you can" };

/** What the user agreed to. */
export interface Plan {
  scope: Scope;
  client: Client;
  passages: Reviewed["passages"];
}

export class StartDialog extends Modal {
  private readonly client: HTMLSelectElement;
  private readonly limit: HTMLSelectElement;
  private readonly terms: HTMLElement;
  private readonly sending: HTMLElement;
  private readonly start: HTMLButtonElement;
  private plan: Plan | null = null;
  private isAsking = false;

  constructor(
    private readonly host: Host,
    private readonly covered: Scope,
    onStart: (plan: Plan) => void,
  ) {
    super(host.app);
    this.setTitle("Review memory");
    const content = this.contentEl.createDiv("vaultkit-review");
    this.terms = content.createDiv();
    const choices = content.createDiv("vaultkit-review-choices");
    const client = host.app.loadLocalStorage(CLIENT_KEY) === "codex" ? "codex" : "claude";
    this.client = this.choice(choices, "Client", Object.entries(CLIENTS), client);
    const limits = LIMITS.map((limit): [string, string] => [`${limit}`, plural(limit, "passage")]);
    this.limit = this.choice(choices, "At most", limits, `${DEFAULT_LIMIT}`);
    this.sending = content.createDiv({ cls: "vaultkit-review-plan", attr: { role: "status" } });

    const buttons = this.contentEl.createDiv("modal-button-container");
    this.start = button(buttons, "Start review", () => {
      if (!this.plan) return;
      host.app.saveLocalStorage(CLIENT_KEY, this.plan.client);
      this.close();
      onStart(this.plan);
    });
    this.start.addClass("mod-cta");
    button(buttons, "Cancel", () => this.close());
  }

  override onOpen(): void {
    void this.rehearse();
  }

  private choice(parent: HTMLElement, text: string, options: [string, string][], chosen: string) {
    const select = parent.createEl("label", { text }).createEl("select", "dropdown");
    for (const [value, name] of options) select.createEl("option", { value, text: name });
    select.value = chosen;
    select.addEventListener("change", () => void this.rehearse());
    return select;
  }

  /** Start stays off until the dry run of the present choices is on show. */
  private async rehearse(): Promise<void> {
    const [client, limit] = [this.client.value as Client, this.limit.value];
    this.terms.setText(
      `This runs your own ${CLIENTS[client]}, with your login and at your cost. Its provider gets ` +
        "the passages below, the first words of similar notes, and whatever it opens. " +
        `It can read ${READS[client]}. ` +
        "No note changes until you accept a correction.",
    );
    this.plan = null;
    this.start.disabled = true;
    this.sending.setText("Looking for what needs a reader…");
    if (this.isAsking) return;

    this.isAsking = true;
    const args = ["review", `--agent=${client}`, `--limit=${limit}`, "--dry-run"];
    const answer = await this.host
      .read<Reviewed>([...args, ...argumentsFor(this.host, this.covered)])
      .catch((error: unknown) => whyNot(error, client));
    this.isAsking = false;
    if (client !== this.client.value || limit !== this.limit.value) return this.rehearse();

    this.sending.empty();
    if (typeof answer === "string") return sentence(problemBox(this.sending), answer);
    this.draw(answer);
    if (answer.passages.length === 0) return;
    this.plan = { scope: this.covered, client, passages: answer.passages };
    this.start.disabled = false;
  }

  private draw({ passages, waiting, warnings }: Reviewed): void {
    const { notes = [] } = this.covered;
    const count = plural(passages.length, "passage");
    let text = `${count} will be sent, of ${waiting.toLocaleString("en")} waiting.`;
    if (notes.length) text = `${count} of ${notes.join(", ")} will be sent.`;
    if (passages.length === 0) {
      text = warnings.length ? "No passage can be sent." : "No passage is waiting for a review.";
    }
    this.sending.createEl("strong", { text });

    const counts = new Map<string | null, number>();
    for (const { repo } of passages) counts.set(repo, (counts.get(repo) ?? 0) + 1);
    pagedList(this.sending.createDiv("vaultkit-scroll"), [...counts], (row, [repo, sent]) => {
      row.createSpan({ text: repo ?? "Memory that names no project" });
      row.createSpan({ text: String(sent), cls: "vaultkit-count" });
    });
    const box = problemBox(this.sending);
    for (const warning of warnings) sentence(box, warning);
  }
}

/** The backend's advice for these two is meant for a terminal. */
function whyNot(error: unknown, client: Client): string {
  const code = error instanceof Refusal && error.code;
  if (code === "no-note") return "No agent loads this note, so it has nothing to review.";
  if (code !== "no-client") return explain(error);
  return (
    `${CLIENTS[client]} was not found on this computer. Choose the other client, or install it. ` +
    `Already installed? Add the folder of \`${client}\` to PATH in your shell's profile, and press ` +
    "Test under Settings > Vaultkit."
  );
}
