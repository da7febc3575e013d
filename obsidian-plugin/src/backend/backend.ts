import { access } from "node:fs/promises";
import { join } from "node:path";
import { type App, FileSystemAdapter } from "obsidian";

import type { Preferences } from "../preferences";
import { Problem, Refusal } from "../problem";
import { SET_PATH, locate } from "./locate";
import { type Ended, type Watch, execute } from "./subprocess";

const SCHEMA = 1;
const REFUSED = 2;
const CRASHED = 4;

interface Envelope {
  schema?: unknown;
  error?: { message: string; fix: string };
}

/** The vaultkit command, pointed at the open vault. */
export class Backend {
  private isClosed = false;

  constructor(
    private readonly app: App,
    private readonly preferences: Preferences,
  ) {}

  /** Exits 0, 1 (findings) and 3 (unfinished) give a reply. Anything else throws a Problem. */
  async run<Reply>(args: string[], stdin = "", watch?: Watch): Promise<Reply> {
    const flagsEnd = args.includes("--") ? args.indexOf("--") : args.length;
    const common = [`--vault=${this.absolute("")}`, "--json"];
    const all = [...args.slice(0, flagsEnd), ...common, ...args.slice(flagsEnd)];
    const program = await locate(this.preferences.path);
    return parse(program, await this.start(program, all, stdin, watch)) as Reply;
  }

  async version(): Promise<string> {
    const program = await locate(this.preferences.path);
    const ended = await this.start(program, ["--version"], "");
    if (ended.code !== 0 || !/^vaultkit \d/.test(ended.stdout)) throw noReply(program, ended);
    return `${ended.stdout.trim()} at ${program}`;
  }

  close(): void {
    this.isClosed = true;
  }

  /** As an argument, an absolute path cannot be taken for a flag or for `~`. */
  absolute(path: string): string {
    const adapter = this.app.vault.adapter;
    if (adapter instanceof FileSystemAdapter) return join(adapter.getBasePath(), path);
    throw new Problem("This vault is not a folder on disk.", "Open it in the desktop app.");
  }

  private async start(
    program: string,
    args: string[],
    stdin: string,
    watch?: Watch,
  ): Promise<Ended> {
    const cwd = this.absolute("");
    // Node would report a missing folder as a missing program.
    await access(cwd).catch(() => {
      throw new Problem(
        `There is no vault folder at ${cwd}.`,
        "Reconnect its drive, or reopen it.",
      );
    });
    if (this.isClosed) throw new Refusal("The plugin was turned off.", "Turn it on and try again.");
    return execute(program, args, { cwd, stdin, seconds: this.preferences.seconds, watch });
  }
}

function parse(program: string, ended: Ended): Envelope {
  let reply: Envelope | null;
  try {
    reply = JSON.parse(ended.stdout) as Envelope | null;
  } catch {
    reply = null;
  }
  if (reply?.schema === undefined) throw noReply(program, ended);
  if (reply.schema !== SCHEMA) {
    throw new Problem(
      `Vaultkit answered in schema ${JSON.stringify(reply.schema)}, and this plugin reads ${SCHEMA}.`,
      "Run `vaultkit setup obsidian` to install the matching plugin, then restart Obsidian.",
    );
  }
  if (reply.error) {
    const { message, fix } = reply.error;
    if (ended.code === REFUSED) throw new Refusal(message, fix);
    throw new Problem(`Vaultkit failed. ${message}`, fix);
  }
  if (typeof ended.code !== "number" || ended.code === REFUSED || ended.code >= CRASHED) {
    throw noReply(program, ended);
  }
  return reply;
}

function noReply(program: string, { code, stdout, stderr }: Ended): Problem {
  const lastWords = (stderr.trim() || stdout.trim()).slice(-300);
  return new Problem(
    `${program} did not answer as vaultkit does (exit ${code}). ${lastWords}`.trim(),
    `Reinstall vaultkit. Is that another program? ${SET_PATH}`,
  );
}
