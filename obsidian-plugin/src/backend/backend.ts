import { access } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { env } from "node:process";
import { type App, FileSystemAdapter } from "obsidian";

import type { Preferences } from "../preferences";
import { Problem, Refusal } from "../problem";
import { SET_PATH, locate, searchFolders } from "./locate";
import { type Variables, shellVariables } from "./shell";
import { type Ended, type Watch, execute } from "./subprocess";

const SCHEMA = 1;
/** What this plugin needs of the command. vaultkit/front/cli/plugin.py says when to raise it. */
const LEVEL = 1;
const REFUSED = 2;
const CRASHED = 4;

interface Envelope {
  schema?: unknown;
  error?: { code: string; message: string; fix: string };
  /** Beside `error`, if the command knows `--plugin`. */
  plugin?: string;
}

interface Identity {
  version: string;
  machine: string | null;
  claude: string;
  codex: string;
}

type Part = "command" | "plugin";

/** The vaultkit command, pointed at the open vault. */
export class Backend {
  /** Which of the two the last reply showed to be too old. */
  toUpgrade: Part | null = null;
  private isClosed = false;
  private shell: Promise<Variables> | null = null;

  constructor(
    private readonly app: App,
    private readonly preferences: Preferences,
  ) {}

  /** Exits 0, 1 (findings) and 3 (unfinished) give a reply. Anything else throws a Problem. */
  async run<Reply>(args: string[], stdin = "", watch?: Watch): Promise<Reply> {
    const flagsEnd = args.includes("--") ? args.indexOf("--") : args.length;
    const common = [`--vault=${this.absolute("")}`, "--json", `--plugin=${LEVEL}`];
    const all = [...args.slice(0, flagsEnd), ...common, ...args.slice(flagsEnd)];
    let envelope: Envelope | null = null;
    try {
      const variables = await this.variables();
      const program = await locate(this.preferences.path, variables);
      const ended = await this.start(program, all, stdin, variables, watch);
      envelope = parse(program, ended);
      return accept(program, envelope, ended) as Reply;
    } finally {
      this.toUpgrade = envelope && olderPart(envelope);
    }
  }

  /** Read the shell's profile again, and say which command runs, and as whom. */
  async test(): Promise<string> {
    this.shell = null;
    const { version, machine, claude, codex } = await this.run<Identity>(["--version"]);
    return [
      `vaultkit ${version} at ${await locate(this.preferences.path, await this.variables())}`,
      `Machine: ${machine ?? "not named yet"}`,
      `Claude Code profile: ${claude}`,
      `Codex folder: ${codex}`,
    ].join("\n");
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

  /** The shell is asked once, and a failure is kept too. */
  private async variables(): Promise<Variables> {
    const { readsProfile, seconds } = this.preferences;
    const given = readsProfile ? await (this.shell ??= shellVariables(seconds)) : env;
    // The wider PATH also lets the backend find Homebrew's git, and git its helpers.
    return { ...given, PATH: searchFolders(given).join(delimiter), PYTHONUTF8: "1" };
  }

  private async start(
    program: string,
    args: string[],
    stdin: string,
    env: Variables,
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
    return execute(program, args, { cwd, env, stdin, seconds: this.preferences.seconds, watch });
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
  return reply;
}

function olderPart({ schema, error, plugin }: Envelope): Part | null {
  if (schema !== SCHEMA || error?.code === "old-plugin") return "plugin";
  const lacksOption = error?.code === "usage" && plugin === undefined;
  return lacksOption || error?.code === "old-command" ? "command" : null;
}

function accept(program: string, reply: Envelope, ended: Ended): Envelope {
  const older = olderPart(reply);
  if (older === "command") {
    throw new Refusal(
      `Upgrade the vaultkit command: ${program} is older than this plugin.`,
      "In your clone of vaultkit, run `git pull`, then the README's install line with `--force`. The vaultkit on PyPI is another project.",
    );
  }
  if (older === "plugin") {
    throw new (ended.code === REFUSED ? Refusal : Problem)(
      `Upgrade the Vaultkit plugin: it is older than ${program}.`,
      "Run `vaultkit setup obsidian` in this vault, then restart Obsidian.",
    );
  }
  if (reply.error) {
    const { code, message, fix } = reply.error;
    if (ended.code === REFUSED) throw new Refusal(message, fix, code);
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
