/* @generated from obsidian-plugin/src by `npm run build`. Do not edit. */
"use strict";
var __defProp = Object.defineProperty;
var __getOwnPropDesc = Object.getOwnPropertyDescriptor;
var __getOwnPropNames = Object.getOwnPropertyNames;
var __hasOwnProp = Object.prototype.hasOwnProperty;
var __defNormalProp = (obj, key, value) => key in obj ? __defProp(obj, key, { enumerable: true, configurable: true, writable: true, value }) : obj[key] = value;
var __export = (target, all) => {
  for (var name in all)
    __defProp(target, name, { get: all[name], enumerable: true });
};
var __copyProps = (to, from, except, desc) => {
  if (from && typeof from === "object" || typeof from === "function") {
    for (let key of __getOwnPropNames(from))
      if (!__hasOwnProp.call(to, key) && key !== except)
        __defProp(to, key, { get: () => from[key], enumerable: !(desc = __getOwnPropDesc(from, key)) || desc.enumerable });
  }
  return to;
};
var __toCommonJS = (mod) => __copyProps(__defProp({}, "__esModule", { value: true }), mod);
var __publicField = (obj, key, value) => __defNormalProp(obj, typeof key !== "symbol" ? key + "" : key, value);

// src/main.ts
var main_exports = {};
__export(main_exports, {
  default: () => VaultkitPlugin
});
module.exports = __toCommonJS(main_exports);
var import_obsidian33 = require("obsidian");

// src/backend/backend.ts
var import_promises2 = require("node:fs/promises");
var import_node_path2 = require("node:path");
var import_node_process4 = require("node:process");
var import_obsidian = require("obsidian");

// src/problem.ts
var Problem = class extends Error {
  constructor(cause, fix) {
    super(`${cause}
${fix}`);
  }
};
var Refusal = class extends Problem {
  constructor(cause, fix, code = "") {
    super(cause, fix);
    __publicField(this, "code", code);
  }
};
function explain(error) {
  return error instanceof Problem ? error.message : `Unexpected failure: ${String(error)}`;
}

// src/backend/locate.ts
var import_node_fs = require("node:fs");
var import_promises = require("node:fs/promises");
var import_node_os = require("node:os");
var import_node_path = require("node:path");
var import_node_process = require("node:process");
var WINDOWS = import_node_process.platform === "win32";
var PROGRAM = WINDOWS ? "vaultkit.exe" : "vaultkit";
var SET_PATH = "Set its full path under Settings > Vaultkit.";
function searchFolders(env3) {
  const folders = [
    ...(env3.PATH ?? "").split(import_node_path.delimiter),
    ...(import_node_process.env.PATH ?? "").split(import_node_path.delimiter),
    env3.UV_TOOL_BIN_DIR,
    env3.PIPX_BIN_DIR,
    env3.XDG_BIN_HOME,
    (0, import_node_path.join)((0, import_node_os.homedir)(), ".local", "bin"),
    ...WINDOWS ? [] : ["/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin"]
  ];
  return [...new Set(folders.filter((folder) => (0, import_node_path.isAbsolute)(folder ?? "")))];
}
async function locate(configured, env3) {
  if (configured) {
    const path = configured.replace(/^~(?=[\\/])/, () => (0, import_node_os.homedir)());
    if ((0, import_node_path.isAbsolute)(path) && await isProgram(path)) return path;
    throw new Problem(
      `${configured} is not the full path of a program.`,
      "Correct it under Settings > Vaultkit, or clear it to look in the usual places."
    );
  }
  for (const folder of searchFolders(env3)) {
    if (await isProgram((0, import_node_path.join)(folder, PROGRAM))) return (0, import_node_path.join)(folder, PROGRAM);
  }
  throw new Problem(
    "The vaultkit command was not found.",
    `Install it as the project's README says. Already installed? ${SET_PATH}`
  );
}
async function isProgram(path) {
  try {
    await (0, import_promises.access)(path, import_node_fs.constants.X_OK);
    return (await (0, import_promises.stat)(path)).isFile();
  } catch {
    return false;
  }
}

// src/backend/shell.ts
var import_node_child_process = require("node:child_process");
var import_node_os2 = require("node:os");
var import_node_process2 = require("node:process");
var FLAG = "VAULTKIT_READING_PROFILE";
var MARK = "<vaultkit-variable>";
var END = `${MARK}${MARK}`;
var PRINT = `/usr/bin/env awk 'BEGIN { for (n in ENVIRON) printf "${MARK}%s=%s", n, ENVIRON[n]; print "${END}" }'`;
function shellVariables(seconds) {
  const shell = import_node_process2.env.SHELL;
  if (!shell || import_node_process2.platform === "win32") return Promise.resolve(import_node_process2.env);
  return new Promise((resolve, reject) => {
    const child = (0, import_node_child_process.spawn)(shell, [...shell.endsWith("csh") ? [] : ["-l"], "-i", "-c", PRINT], {
      // In the vault, a tool such as direnv would load variables from a synced file.
      cwd: (0, import_node_os2.homedir)(),
      env: { ...import_node_process2.env, [FLAG]: "1" },
      stdio: ["ignore", "pipe", "ignore"],
      // Or it would take over the terminal from which Obsidian was started.
      detached: true
    });
    const fail = (why) => {
      window.clearTimeout(timer);
      reject(
        new Refusal(
          `Your shell's variables are unknown: ${shell} ${why}.`,
          `Have its profile skip tmux or prompts while ${FLAG} is set, or turn off "Read the shell's profile". Then press Test under Settings > Vaultkit.`
        )
      );
    };
    const timer = window.setTimeout(() => {
      child.kill("SIGKILL");
      fail(`did not answer in ${seconds} s`);
    }, seconds * 1e3);
    child.on("error", (error) => fail(`did not start (${error.message})`));
    child.on("close", () => fail("ended before it gave them"));
    let output = "";
    child.stdout.setEncoding("utf8").on("data", (text) => {
      output += text;
      if (!output.includes(END)) return;
      window.clearTimeout(timer);
      const entries = output.slice(0, output.indexOf(END)).split(MARK).slice(1);
      const pairs = entries.map((entry) => entry.split(/=(.*)/s, 2));
      resolve(Object.fromEntries(pairs.filter(([name]) => name !== FLAG)));
    });
  });
}

// src/backend/subprocess.ts
var import_node_buffer = require("node:buffer");
var import_node_child_process2 = require("node:child_process");
var import_node_process3 = require("node:process");
var import_node_readline = require("node:readline");
var MAX_OUTPUT_MB = 256;
var GRACE_MS = 1e4;
function execute(program, args, { cwd, env: env3, stdin, seconds, watch }) {
  return new Promise((resolve, reject) => {
    watch?.signal.throwIfAborted();
    const child = (0, import_node_child_process2.spawn)(program, args, { cwd, env: env3, windowsHide: true });
    const stop = (cause, fix) => {
      window.clearTimeout(timer);
      interrupt(child);
      reject(new Problem(cause, fix));
    };
    const giveUp = () => stop(
      `Vaultkit was stopped after ${seconds} s without an answer.`,
      "Sync finishes any work that it had accepted. The time limit is under Settings > Vaultkit."
    );
    const timer = watch ? void 0 : window.setTimeout(giveUp, seconds * 1e3);
    if (watch) {
      watch.signal.addEventListener("abort", () => interrupt(child));
      (0, import_node_readline.createInterface)({ input: child.stderr }).on("line", watch.onLine);
    }
    let size = 0;
    const collect = (stream) => {
      const chunks = [];
      stream.on("data", (chunk) => {
        size += chunk.length;
        if (size <= MAX_OUTPUT_MB * 1e6) chunks.push(chunk);
        else stop(`The answer is over ${MAX_OUTPUT_MB} MB.`, "Run the command in a terminal.");
      });
      return () => import_node_buffer.Buffer.concat(chunks).toString("utf8");
    };
    const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
    child.on("error", (error) => stop(`${program} did not start: ${error.message}`, SET_PATH));
    child.on("close", (code, signal) => {
      window.clearTimeout(timer);
      resolve({ code: code ?? String(signal), stdout: stdout(), stderr: stderr() });
    });
    child.stdin.on("error", () => void 0);
    child.stdin.end(stdin, "utf8");
  });
}
function interrupt(child) {
  const hasEnded = child.exitCode !== null || child.signalCode !== null;
  if (child.pid === void 0 || child.killed || hasEnded) return;
  if (import_node_process3.platform === "win32") {
    const options = { windowsHide: true };
    (0, import_node_child_process2.spawn)("taskkill", ["/F", "/T", "/PID", String(child.pid)], options).on(
      "error",
      () => child.kill()
    );
    return;
  }
  child.kill("SIGINT");
  const timer = window.setTimeout(() => child.kill("SIGKILL"), GRACE_MS);
  child.on("exit", () => window.clearTimeout(timer));
}

// src/backend/backend.ts
var SCHEMA = 1;
var LEVEL = 1;
var REFUSED = 2;
var CRASHED = 4;
var Backend = class {
  constructor(app, preferences) {
    __publicField(this, "app", app);
    __publicField(this, "preferences", preferences);
    /** Which of the two the last reply showed to be too old. */
    __publicField(this, "toUpgrade", null);
    __publicField(this, "isClosed", false);
    __publicField(this, "shell", null);
  }
  /** Exits 0, 1 (findings) and 3 (unfinished) give a reply. Anything else throws a Problem. */
  async run(args, stdin = "", watch) {
    const flagsEnd = args.includes("--") ? args.indexOf("--") : args.length;
    const common = [`--vault=${this.absolute("")}`, "--json", `--plugin=${LEVEL}`];
    const all = [...args.slice(0, flagsEnd), ...common, ...args.slice(flagsEnd)];
    let envelope = null;
    try {
      const variables = await this.variables();
      const program = await locate(this.preferences.path, variables);
      const ended = await this.start(program, all, stdin, variables, watch);
      envelope = parse(program, ended);
      return accept(program, envelope, ended);
    } finally {
      this.toUpgrade = envelope && olderPart(envelope);
    }
  }
  /** Read the shell's profile again, and say which command runs, and as whom. */
  async test() {
    this.shell = null;
    const { version, machine, claude, codex } = await this.run(["--version"]);
    return [
      `vaultkit ${version} at ${await locate(this.preferences.path, await this.variables())}`,
      `Machine: ${machine ?? "not named yet"}`,
      `Claude Code profile: ${claude}`,
      `Codex folder: ${codex}`
    ].join("\n");
  }
  close() {
    this.isClosed = true;
  }
  /** As an argument, an absolute path cannot be taken for a flag or for `~`. */
  absolute(path) {
    const adapter = this.app.vault.adapter;
    if (adapter instanceof import_obsidian.FileSystemAdapter) return (0, import_node_path2.join)(adapter.getBasePath(), path);
    throw new Problem("This vault is not a folder on disk.", "Open it in the desktop app.");
  }
  /** The shell is asked once, and a failure is kept too. */
  async variables() {
    const { readsProfile, seconds } = this.preferences;
    const given2 = readsProfile ? await (this.shell ??= shellVariables(seconds)) : import_node_process4.env;
    return { ...given2, PATH: searchFolders(given2).join(import_node_path2.delimiter), PYTHONUTF8: "1" };
  }
  async start(program, args, stdin, env3, watch) {
    const cwd = this.absolute("");
    await (0, import_promises2.access)(cwd).catch(() => {
      throw new Problem(
        `There is no vault folder at ${cwd}.`,
        "Reconnect its drive, or reopen it."
      );
    });
    if (this.isClosed) throw new Refusal("The plugin was turned off.", "Turn it on and try again.");
    return execute(program, args, { cwd, env: env3, stdin, seconds: this.preferences.seconds, watch });
  }
};
function parse(program, ended) {
  let reply;
  try {
    reply = JSON.parse(ended.stdout);
  } catch {
    reply = null;
  }
  if (reply?.schema === void 0) throw noReply(program, ended);
  return reply;
}
function olderPart({ schema, error, plugin }) {
  if (schema !== SCHEMA || error?.code === "old-plugin") return "plugin";
  const lacksOption = error?.code === "usage" && plugin === void 0;
  return lacksOption || error?.code === "old-command" ? "command" : null;
}
function accept(program, reply, ended) {
  const older = olderPart(reply);
  if (older === "command") {
    throw new Refusal(
      `Upgrade the vaultkit command: ${program} is older than this plugin.`,
      "In your clone of vaultkit, run `git pull`, then the README's install line with `--force`. The vaultkit on PyPI is another project."
    );
  }
  if (older === "plugin") {
    throw new (ended.code === REFUSED ? Refusal : Problem)(
      `Upgrade the Vaultkit plugin: it is older than ${program}.`,
      "Run `vaultkit setup obsidian` in this vault, then restart Obsidian."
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
function noReply(program, { code, stdout, stderr }) {
  const lastWords = (stderr.trim() || stdout.trim()).slice(-300);
  return new Problem(
    `${program} did not answer as vaultkit does (exit ${code}). ${lastWords}`.trim(),
    `Reinstall vaultkit. Is that another program? ${SET_PATH}`
  );
}

// src/bases.ts
var import_obsidian3 = require("obsidian");

// src/notes.ts
var import_obsidian2 = require("obsidian");
var WATCHER_DELAY_MS = 3e3;
async function saveEditors(app) {
  const saves = [];
  app.workspace.iterateAllLeaves(({ view }) => {
    if (view instanceof import_obsidian2.MarkdownView && !view.data?.includes("\r")) saves.push(view.save());
  });
  await Promise.all(saves);
}
function isSamePath(one, other) {
  return !!one && one.normalize() === other?.normalize();
}
async function openNote(app, path, line = null, where = false) {
  const file = await whenKnown(app, (0, import_obsidian2.normalizePath)(path));
  if (file) {
    await app.workspace.getLeaf(where).openFile(file, line ? { eState: { line: line - 1 } } : {});
  } else {
    new import_obsidian2.Notice(`${path} is not a file in this vault.`);
  }
}
async function whenKnown(app, path) {
  if (!app.vault.getFileByPath(path) && await app.vault.adapter.exists(path)) {
    const deadline = Date.now() + WATCHER_DELAY_MS;
    while (!app.vault.getFileByPath(path) && Date.now() < deadline) await sleep(50);
  }
  return app.vault.getFileByPath(path);
}

// src/bases.ts
var FILE = "Sessions and facts.base";
var FIRST_WITH_BASES = "1.9.10";
var OF_A_FACT = ["type", "date", "verified", "rechecked", "expires"];
var OF_A_SESSION = ["date", "title", "project", "machine", "agent", "verified"];
var COPY_MARKS = [".conflict-", ".sync-conflict-", "conflicted copy"];
function showTables(host) {
  return host.attempt("Opening the tables", async () => {
    if (!(0, import_obsidian3.requireApiVersion)(FIRST_WITH_BASES)) {
      throw new Problem(
        `This Obsidian is too old for Bases, which came with ${FIRST_WITH_BASES}.`,
        "Update Obsidian, and run the command again."
      );
    }
    const { vault } = host.app;
    const existing = vault.getFiles().find(({ name }) => name.toLowerCase() === FILE.toLowerCase());
    if (!existing && !await vault.adapter.exists(FILE)) {
      const { layout } = await host.read(["status"]);
      await vault.create(FILE, (0, import_obsidian3.stringifyYaml)(tablesFor(layout)));
      new import_obsidian3.Notice(`Created ${FILE}, which is yours to edit. It needs the core plugin Bases.`);
    }
    await openNote(host.app, existing?.path ?? FILE);
  });
}
function tablesFor({ sessions, mirror, everywhere, archive, lists }) {
  const quoted2 = (text) => JSON.stringify(text);
  const inFolder = (folder) => `file.inFolder(${quoted2(folder)})`;
  const isNotNamed = (name) => `!file.path.lower().endsWith(${quoted2(`/${name}`)})`;
  const formulas = Object.fromEntries([
    ["folder", `file.folder.replace(${quoted2(`${mirror}/`)}, "")`],
    ...OF_A_FACT.map((key) => {
      const [top, nested] = [`note[${quoted2(key)}]`, `note.metadata[${quoted2(key)}]`];
      return [key, `if(${top}, ${top}, if(note.metadata, ${nested}))`];
    })
  ]);
  const columns = Object.keys(formulas).map((key) => `formula.${key}`);
  const views = [
    {
      type: "table",
      name: "Sessions",
      filters: {
        and: [inFolder(sessions), ...lists.map((path) => `file.path != ${quoted2(path)}`)]
      },
      order: ["file.name", ...OF_A_SESSION],
      sort: ["date", "file.name"].map((property) => ({ property, direction: "DESC" }))
    },
    {
      type: "table",
      name: "Facts",
      filters: { and: [{ or: [mirror, everywhere].map(inFolder) }, isNotNamed("memory.md")] },
      order: ["file.name", "description", ...columns],
      sort: ["formula.folder", "file.name"].map((property) => ({ property, direction: "ASC" }))
    }
  ];
  const filters = [
    'file.ext == "md"',
    `!${inFolder(archive)}`,
    isNotNamed("readme.md"),
    ...COPY_MARKS.map((mark) => `!file.name.lower().contains(${quoted2(mark)})`)
  ];
  return { filters: { and: filters }, formulas, views };
}

// src/ui/brief.ts
var import_obsidian5 = require("obsidian");

// src/ui/elements.ts
var import_obsidian4 = require("obsidian");
var PAGE = 100;
function button(parent, text, act) {
  const element = parent.createEl("button", { text, attr: { type: "button" } });
  element.addEventListener("click", act);
  return element;
}
function iconButton(parent, icon, label, act) {
  const attr = { type: "button", "aria-label": label };
  const element = parent.createEl("button", { cls: "clickable-icon", attr });
  (0, import_obsidian4.setIcon)(element, icon);
  element.addEventListener("click", act);
  return element;
}
function showMenu(menu, event) {
  if (event.type === "click" && event.detail === 0) {
    const target = event.target;
    const { left, bottom } = target.getBoundingClientRect();
    menu.showAtPosition({ x: left, y: bottom }, target.doc);
  } else {
    menu.showAtMouseEvent(event);
  }
}
function closeIfOpen(dialog) {
  if (dialog.containerEl.isConnected) dialog.close();
}
function sentence(parent, text, cls) {
  const line = parent.createDiv({ cls });
  text.split(/`([^`]+)`/).forEach((part, position) => {
    if (position % 2) line.createEl("code", { text: part });
    else line.appendText(part);
  });
}
function group(parent, title, count, severity) {
  const element = parent.createEl("details", `vaultkit-group vaultkit-${severity}`);
  element.dataset.anchor = title;
  const heading = element.createEl("summary", { attr: { "data-focus": title } });
  heading.createSpan({ text: title });
  heading.createSpan({ text: String(count), cls: "vaultkit-count" });
  return element;
}
function pagedList(parent, items, draw2, { page = PAGE, first = page, onMore } = {}) {
  const list = parent.createEl("ul", { cls: "vaultkit-list" });
  const extend = (count) => {
    const shown = list.childElementCount;
    for (const item of items.slice(shown, shown + count)) draw2(list.createEl("li"), item);
    const left = items.length - list.childElementCount;
    if (left) more.setText(`Show more (${left} left)`);
    else more.remove();
  };
  const more = button(parent, "", () => {
    extend(page);
    onMore?.(list.childElementCount);
  });
  extend(first);
}
function problemBox(parent, text = "") {
  return parent.createDiv({ cls: "vaultkit-problem", text, attr: { role: "alert" } });
}

// src/ui/brief.ts
function showBrief(host) {
  const modal = new import_obsidian5.Modal(host.app).setTitle("Brief");
  const form = modal.contentEl.createEl("form", "vaultkit-row");
  const project = form.createEl("input", {
    type: "text",
    value: projectOfOpenNote(host.app),
    attr: { placeholder: "Project", "aria-label": "Project" }
  });
  form.createEl("button", { text: "Show", type: "submit" });
  const result = modal.contentEl.createDiv();
  const load = (then) => host.attempt("Reading the brief", async () => {
    const name = project.value.trim();
    result.empty();
    const brief = await host.read(["brief", ...name ? [`--project=${name}`] : []]);
    problemBox(result, brief.warnings.filter((line) => !brief.text.includes(line)).join("\n"));
    result.createEl("pre", { text: brief.text, cls: "vaultkit-brief" });
    then?.();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void load();
  });
  return load(() => host.show(modal));
}
function projectOfOpenNote({ workspace, metadataCache }) {
  const file = workspace.getActiveFile();
  const project = file && metadataCache.getFileCache(file)?.frontmatter?.project;
  return typeof project === "string" ? project.replace(/^\[\[([^|\]]+).*/, "$1") : "";
}

// src/ui/compare.ts
var import_obsidian16 = require("obsidian");

// src/comparison.ts
function compare(graph, resolved) {
  const links = graph.links.map((link2) => ({ ...link2, source: canonical(link2.source) }));
  const ours = /* @__PURE__ */ new Set([...graph.notes.map(canonical), ...links.map((link2) => link2.source)]);
  const theirs = new Set(Object.keys(resolved).map(canonical));
  const pairs = /* @__PURE__ */ new Map();
  const pair = (source, target, line) => {
    const key = `${source}\0${target}`;
    const found = pairs.get(key) ?? { source, target, line, ours: 0, theirs: 0 };
    pairs.set(key, found);
    return found;
  };
  for (const { source, target, line } of links) {
    if (target !== null && theirs.has(source)) pair(source, canonical(target), line).ours++;
  }
  for (const [source, targets] of Object.entries(resolved)) {
    if (!ours.has(canonical(source))) continue;
    for (const [target, count] of Object.entries(targets)) {
      pair(canonical(source), canonical(target), null).theirs = count;
    }
  }
  const differences = [...pairs.values()].filter((found) => found.ours !== found.theirs);
  const notesMissingFrom = (other, side) => [...side].filter((path) => !other.has(path) && /\.md$/i.test(path));
  return {
    agreed: pairs.size - differences.length,
    differences,
    onlyOurs: notesMissingFrom(theirs, ours),
    onlyTheirs: notesMissingFrom(ours, theirs)
  };
}
function canonical(path) {
  return path.normalize("NFC").replace(/[\u00a0\u202f]/g, " ");
}

// src/wording.ts
var MOST_NAMED = 3;
function describeCoverage(coverage) {
  const states = Object.entries(coverage ?? {}).filter(([, count]) => count > 0);
  if (!coverage || states.length === 0) return "";
  const total = states.reduce((sum, [, count]) => sum + count, 0);
  const counts = states.map(([state, count]) => `${count.toLocaleString("en")} ${state}`);
  return `Memory has ${plural(total, "passage")}: ${counts.join(", ")}.`;
}
function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
function place(path, line) {
  return line && line > 1 ? `${path}:${line}` : path;
}
function leftToCommit(paths) {
  if (paths.length === 0) return [];
  return [`Changed in the project, and left for you to commit: ${some(paths)}.`];
}
function some(names) {
  const more = names.length - MOST_NAMED;
  const rest = more > 0 ? ` and ${more.toLocaleString("en")} more` : "";
  return names.slice(0, MOST_NAMED).join(", ") + rest;
}

// src/ui/links.ts
var import_obsidian15 = require("obsidian");

// src/mending.ts
var import_obsidian10 = require("obsidian");

// src/ui/answer.ts
var import_obsidian8 = require("obsidian");

// src/host.ts
var import_obsidian7 = require("obsidian");

// src/live.ts
var import_obsidian6 = require("obsidian");
var FRESH_MS = 6e4;
var Live = class extends import_obsidian6.Events {
  constructor(backend, args) {
    super();
    __publicField(this, "backend", backend);
    __publicField(this, "args", args);
    /** Null before the first answer, and after a failure. */
    __publicField(this, "reply", null);
    __publicField(this, "problem", "");
    /** When the run that gave `reply` began, by `Date.now`. */
    __publicField(this, "answersFor", 0);
    __publicField(this, "askedAt", 0);
    __publicField(this, "isOutdated", true);
    __publicField(this, "running", null);
    __publicField(this, "next", null);
  }
  get isRunning() {
    return this.running !== null;
  }
  /** Take note that the vault has changed. This starts nothing. */
  outdate() {
    this.isOutdated = true;
  }
  /** Refresh, unless the last answer is recent and nothing has changed since. */
  async update() {
    const isOld = this.isOutdated || Date.now() - this.askedAt > FRESH_MS;
    await (isOld ? this.refresh() : this.running);
  }
  /** A request during a run shares it. If the vault has changed since, they share one more. */
  refresh() {
    if (!this.running) return this.running = this.run();
    if (!this.isOutdated) return this.running;
    return this.next ??= this.running.then(() => {
      this.next = null;
      return this.refresh();
    });
  }
  async run() {
    this.isOutdated = false;
    this.askedAt = Date.now();
    this.trigger("asked");
    try {
      [this.reply, this.problem] = [await this.backend.run(this.args), ""];
    } catch (error) {
      [this.reply, this.problem] = [null, explain(error)];
    }
    this.answersFor = this.askedAt;
    this.running = null;
    this.trigger("answered");
  }
};

// src/host.ts
var UNTIL_DISMISSED = 0;
var PROBLEM_MS = 2e4;
var Host = class extends import_obsidian7.Events {
  constructor(app, backend) {
    super();
    __publicField(this, "app", app);
    __publicField(this, "backend", backend);
    __publicField(this, "status");
    __publicField(this, "check");
    __publicField(this, "overview");
    __publicField(this, "dialogs", []);
    __publicField(this, "isClosed", false);
    __publicField(this, "underWay", /* @__PURE__ */ new Set());
    this.status = new Live(backend, ["status"]);
    this.check = new Live(backend, ["check", "--notes"]);
    this.overview = new Live(backend, ["overview"]);
  }
  outdate() {
    for (const live of [this.status, this.check, this.overview]) live.outdate();
  }
  /** Open a dialog that closes when the plugin is turned off. */
  show(dialog) {
    if (this.isClosed) return;
    this.dialogs = [...this.dialogs.filter((one) => one.containerEl.isConnected), dialog];
    dialog.open();
  }
  /** Close the dialog that holds `element`, if one does. */
  closeAround(element) {
    this.dialogs.find(({ containerEl }) => containerEl.contains(element))?.close();
  }
  /** Close every dialog, and start no further command. A write that has begun may finish. */
  close() {
    this.isClosed = true;
    this.backend.close();
    this.dialogs.forEach(closeIfOpen);
  }
  /** Run a command that the user asked for, on the text that they see. */
  async read(args, stdin) {
    await saveEditors(this.app);
    return this.backend.run(args, stdin);
  }
  async write(args, describe2, stdin) {
    try {
      const reply = await this.read(args, stdin);
      announce(reply, describe2(reply));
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
  async attempt(label, work, key = label) {
    if (this.underWay.has(key)) return;
    this.underWay.add(key);
    const progress = new import_obsidian7.Notice(`${label}\u2026`, UNTIL_DISMISSED);
    try {
      await work();
    } catch (error) {
      complain(error);
    } finally {
      progress.hide();
      this.underWay.delete(key);
    }
  }
};
function complain(error) {
  const text = explain(error);
  new import_obsidian7.Notice(text, PROBLEM_MS);
  return text;
}
function announce(reply, done) {
  const { finished = true, pushed, warnings = [], fixed, corrected } = reply;
  if (finished) {
    const headline = pushed ? `${done} The remote is up to date.` : done;
    new import_obsidian7.Notice([headline, ...warnings].join("\n"), warnings.length ? PROBLEM_MS : void 0);
  } else {
    const headline = (fixed ?? corrected)?.length === 0 ? done : "Saved, but not finished.";
    new import_obsidian7.Notice([headline, ...warnings].join("\n"), UNTIL_DISMISSED);
  }
}

// src/ui/answer.ts
function askForText(host, { title, label, yes, onYes }) {
  const modal = new import_obsidian8.Modal(host.app).setTitle(title);
  const field = modal.contentEl.createEl("label", { text: label, cls: "vaultkit-answer" });
  const input = field.createEl("input", { type: "text" });
  const refusal = problemBox(modal.contentEl);
  const buttons = modal.contentEl.createDiv("modal-button-container");
  const submit = button(buttons, yes, async () => {
    refusal.empty();
    submit.disabled = input.disabled = true;
    try {
      await onYes(input.value.trim());
      closeIfOpen(modal);
    } catch (error) {
      refusal.setText(complain(error));
      submit.disabled = input.disabled = false;
      input.focus();
    }
  });
  submit.addClass("mod-cta");
  submit.disabled = true;
  button(buttons, "Cancel", () => modal.close());
  input.addEventListener("input", () => submit.disabled = !input.value.trim());
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing) submit.click();
  });
  host.show(modal);
  input.focus();
}

// src/ui/question.ts
var import_obsidian9 = require("obsidian");
function ask(host, { title, lists, yes, onYes }) {
  const modal = new import_obsidian9.Modal(host.app).setTitle(title);
  modal.titleEl.tabIndex = 0;
  const scroller = modal.contentEl.createDiv("vaultkit-scroll vaultkit-question");
  for (const [heading, items] of Object.entries(lists)) {
    if (items.length === 0) continue;
    scroller.createEl("h4", { text: heading });
    pagedList(scroller, items, (row, item) => row.append(item));
  }
  const buttons = modal.contentEl.createDiv("modal-button-container");
  button(buttons, yes, () => {
    modal.close();
    return onYes();
  }).addClass("mod-cta");
  button(buttons, "Cancel", () => modal.close());
  host.show(modal);
}

// src/mending.ts
function isMendable({ command, replacement }) {
  return command?.[0] === "fix" && replacement !== void 0;
}
async function fixAll(host, findings) {
  const mendable = findings.filter(isMendable);
  const codes = new Set(mendable.map(({ code }) => code));
  const paths = new Set(mendable.flatMap(({ path }) => path ?? []));
  if (paths.size > 0) await mend(host, ["fix", `--only=${[...codes].join(",")}`, "--", ...paths]);
}
function correct(host, command) {
  const isSame = (other) => other.command?.join("\0") === command.join("\0");
  if (host.check.reply?.findings.filter(isSame)[1]) return mend(host, command);
  return host.attempt("Correcting", () => host.write(command, countChanges), command.join(" "));
}
function mend(host, command) {
  return host.attempt("Looking for what can be mended", async () => {
    const plan = await host.read([
      ...command.slice(0, 1),
      "--dry-run",
      ...command.slice(1)
    ]);
    const [fixed, { warnings }] = [plan.fixed ?? plan.corrected ?? [], plan];
    if (fixed.length === 0) {
      new import_obsidian10.Notice(["Nothing can be mended without judgement.", ...warnings].join("\n"));
      return;
    }
    ask(host, {
      title: `Make ${plural(fixed.length, "change")}?`,
      lists: { Warnings: warnings, ...byNote(fixed) },
      yes: "Fix",
      onYes: () => host.attempt("Fixing", () => host.write(command, countChanges), command.join(" "))
    });
  });
}
function recheck(host, path) {
  askForText(host, {
    title: `Is ${path} still true?`,
    label: "What did you hold it against?",
    yes: "Record",
    onYes: (how) => host.write(["recheck", `--verified=${how}`, "--", path], () => `Rechecked ${path}.`)
  });
}
function prune(host, path) {
  askForText(host, {
    title: `Move ${path} to the archive?`,
    label: "Why? The reason goes in the prune log.",
    yes: "Archive",
    onYes: (reason) => host.write(["prune", `--reason=${reason}`, "--", path], () => `Pruned ${path}.`)
  });
}
function dismiss(host, { code, title, path }) {
  if (!path) return;
  ask(host, {
    title: `Dismiss \u201C${title}\u201D in this note?`,
    lists: { "Later findings of this kind are hidden too, until you edit vaultkit.toml": [path] },
    yes: "Dismiss",
    onYes: () => host.attempt(
      `Dismissing ${code} in ${path}`,
      () => host.write(["dismiss", "--", code, path], () => `Dismissed ${code} in ${path}.`)
    )
  });
}
function countChanges({ fixed, corrected, to_commit = [] }) {
  const { length } = fixed ?? corrected ?? [];
  if (length === 0) return "Nothing was changed.";
  return [`Made ${plural(length, "change")}.`, ...leftToCommit(to_commit)].join(" ");
}
function drawChange(parent, before, after) {
  if (before) parent.createEl("del", { text: before });
  if (before && after) parent.appendText(" \u2192 ");
  if (after) parent.createEl("ins", { text: after });
}
function byNote(changes) {
  const lists = {};
  for (const { path, line, before, after } of changes) {
    const item = createDiv({ cls: "vaultkit-proof", text: line ? `Line ${line}: ` : "" });
    drawChange(item, before, after);
    (lists[path] ??= []).push(item);
  }
  return lists;
}

// src/ui/decisions.ts
var import_obsidian11 = require("obsidian");
function reviewDecisions(host) {
  return host.attempt("Reading proposed decisions", async () => {
    const { proposals, warnings } = await host.read(["decisions"]);
    if (proposals.length === 0) {
      new import_obsidian11.Notice(["Found no proposed decision.", ...warnings].join("\n"));
      return;
    }
    const modal = new import_obsidian11.Modal(host.app).setTitle("Proposed decisions");
    modal.titleEl.tabIndex = 0;
    modal.contentEl.createEl("p", {
      text: "Agents treat a decision as a rule once you confirm it.",
      cls: "vaultkit-muted"
    });
    problemBox(modal.contentEl, warnings.join("\n"));
    pagedList(modal.contentEl, proposals, (row, proposal) => drawProposal(row, host, proposal));
    host.show(modal);
  });
}
function drawProposal(row, host, proposal) {
  const { id, title, why, consequence, date, project, repo } = proposal;
  row.createEl("strong", { text: title });
  row.createDiv({ text: `Why: ${why}` });
  row.createDiv({ text: `Consequence: ${consequence}` });
  row.createDiv({
    text: [date ?? "undated", project, repo && `goes into ${repo}`].filter(Boolean).join(" \xB7 "),
    cls: "vaultkit-muted"
  });
  const confirm = button(
    row,
    "Confirm",
    () => host.attempt(`Confirming ${id}`, async () => {
      await host.write(
        ["confirm", "--yes", "--", id],
        ({ path }) => `Recorded in ${path}.`
      );
      confirm.setText("Confirmed");
      confirm.disabled = true;
    })
  );
}

// src/review/corrections.ts
var import_obsidian12 = require("obsidian");

// src/review/scope.ts
var import_node_path3 = require("node:path");
var CLIENTS = { claude: "Claude Code", codex: "Codex" };
function argumentsFor(host, { notes = [], repo }) {
  const whole = (path) => path.startsWith("~/") || (0, import_node_path3.isAbsolute)(path) ? path : host.backend.absolute(path);
  return [...repo ? [`--repo=${repo}`] : [], ...notes.map(whole)];
}

// src/review/corrections.ts
async function falseClaims(host, { notes = [], repo }, sent = []) {
  const args = ["check", "--notes", "--only=false-claim", ...argumentsFor(host, { repo })];
  const { findings } = await host.read(args);
  const own = /* @__PURE__ */ new Set([...notes, ...sent]);
  const isOwn = ({ path, command }) => [path ?? "", ...command ?? []].some((name) => own.has(name));
  const others = notes.length ? [] : findings.filter((one) => !isOwn(one));
  return [...findings.filter(isOwn), ...others];
}
var CorrectionsDialog = class extends import_obsidian12.Modal {
  /** `claims` is null if they could not be read. `find` reads them again. */
  constructor(host, claims, find2) {
    super(host.app);
    __publicField(this, "host", host);
    __publicField(this, "find", find2);
    /** Where each claim that has not been accepted is quoted. */
    __publicField(this, "quotes", /* @__PURE__ */ new Map());
    __publicField(this, "done");
    // Two corrections of one note must not be written at once.
    __publicField(this, "writing", Promise.resolve());
    this.setTitle("Corrections");
    const content = this.contentEl.createDiv("vaultkit-review");
    if (claims?.length) {
      const intro = content.createDiv();
      intro.createEl("strong", { text: `${plural(claims.length, "false claim")}.` });
      intro.appendText(" Read each proof before you accept. What you skip stays a finding.");
      pagedList(content, byCommand(claims), (row, group2) => this.draw(row, group2));
    } else if (claims) {
      content.createDiv({ text: "There is no false claim to correct." });
    }
    const buttons = this.contentEl.createDiv("modal-button-container");
    this.done = button(buttons, "Close", () => this.close());
  }
  draw(row, claims) {
    const card = row.createDiv("vaultkit-card vaultkit-correction");
    card.tabIndex = 0;
    for (const claim of claims) {
      const quote = card.createDiv();
      this.quote(quote, claim);
      this.quotes.set(claim, quote);
      sentence(card, claim.message, "vaultkit-muted");
      if (!claim.command) sentence(card, claim.fix);
    }
    const command = claims[0]?.command;
    if (!command) return;
    const result = card.createDiv({ attr: { role: "status" } });
    const actions = card.createDiv("vaultkit-row");
    const answer = (text) => {
      actions.detach();
      result.setText(text);
      this.focusAfter(row);
    };
    button(actions, claims.length > 1 ? `Accept all ${claims.length}` : "Accept", () => {
      answer("Correcting\u2026");
      this.writing = this.writing.then(async () => {
        if (await this.accept(command, result)) await this.requote(claims);
        else card.append(actions);
      });
    }).addClass("mod-cta");
    button(actions, "Skip", () => {
      answer("Skipped. It stays a finding.");
      card.addClass("vaultkit-muted");
    });
  }
  quote(parent, { path, line, target, replacement, around }) {
    parent.empty();
    if (path) noteLink(parent, this.host, path, line);
    const text = parent.createDiv({ cls: "vaultkit-sentence", text: around?.[0] });
    text.createEl(replacement === void 0 ? "mark" : "del", { text: target ?? "" });
    if (replacement) text.createEl("ins", { text: replacement });
    text.appendText(around?.[1] ?? "");
  }
  /** Write a correction and show what happened. Says whether the words were changed. */
  async accept(command, result) {
    const reply = await this.host.write(command, describe).catch((error) => ({ warnings: [explain(error)] }));
    const isCorrected = Boolean(reply.corrected?.length);
    result.empty();
    if (reply.corrected) result.createDiv({ text: describe(reply) });
    result.toggleClass("vaultkit-corrected", isCorrected && reply.finished === true);
    const box = problemBox(result);
    for (const warning of reply.warnings) sentence(box, warning);
    return isCorrected;
  }
  /** A correction may change the sentence and the line of another claim in its note. */
  async requote(corrected) {
    for (const claim of corrected) this.quotes.delete(claim);
    const others = [...this.quotes].filter(
      ([{ path }]) => corrected.some((one) => one.path === path)
    );
    const fresh = others.length ? await this.find().catch(() => []) : [];
    for (const [{ path, target }, quote] of others) {
      const same = fresh.filter((one) => one.path === path && one.target === target);
      if (same.length === 1 && same[0]) this.quote(quote, same[0]);
    }
  }
  /** Focus goes to the card, not to its Accept, so that a held key accepts nothing unread. */
  focusAfter(row) {
    (row.nextElementSibling?.querySelector(".vaultkit-card") ?? this.done).focus();
  }
};
function byCommand(claims) {
  const groups = /* @__PURE__ */ new Map();
  for (const claim of claims) {
    const key = claim.command ? JSON.stringify(claim.command) : claim;
    groups.set(key, [...groups.get(key) ?? [], claim]);
  }
  return [...groups.values()];
}
function describe({ corrected = [], to_commit = [] }) {
  if (corrected.length === 0) return "Not corrected. The false words are still there.";
  return [`Corrected ${plural(corrected.length, "place")}.`, ...leftToCommit(to_commit)].join(" ");
}

// src/review/running.ts
var import_obsidian13 = require("obsidian");

// src/review/outcome.ts
function drawOutcome(dialog, client, outcome, waiting) {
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
    sentence(row, says ? `\u201C${says}\u201D: ${why}` : why);
  });
}
function ofReply(client, reply) {
  const { passages, accepted, rejected, calls, spent, to_commit } = reply;
  if (calls === 0) return [`Nothing was sent to ${client}.`];
  return [
    `${client} was given ${plural(passages.length, "passage")}: ${verdicts(accepted, rejected.length)}.`,
    cost(spent),
    ...leftToCommit(to_commit)
  ];
}
function ofStopped(client, { done, total, accepted, rejected, spent }) {
  const unknown = done < total ? ["What the unfinished call cost is unknown."] : [];
  if (!done && !accepted && Object.keys(spent).length === 0) {
    return [`${client} had not answered yet.`, ...unknown];
  }
  return [
    `${client} got through ${done} of ${plural(total, "passage")}: ${verdicts(accepted, rejected)}.`,
    cost(spent),
    ...unknown,
    "The verdicts so far are saved on this computer, and Sync takes them to the vault."
  ];
}
function verdicts(accepted, rejected) {
  return `${plural(accepted, "verdict")} kept, ${rejected} rejected`;
}
function cost({ cost_usd, input_tokens, output_tokens }) {
  const figures = [
    cost_usd !== void 0 && `$${cost_usd.toFixed(2)}`,
    input_tokens !== void 0 && plural(input_tokens, "input token"),
    output_tokens !== void 0 && plural(output_tokens, "output token")
  ].filter(Boolean);
  return figures.length ? `It says that it spent ${figures.join(", ")}.` : "It gave no cost.";
}

// src/review/running.ts
var RunningReview = class {
  /** `badge` is an item of the status bar. `onOver` is called once the result has been shown. */
  constructor(host, plan, badge, onOver) {
    __publicField(this, "host", host);
    __publicField(this, "plan", plan);
    __publicField(this, "badge", badge);
    __publicField(this, "onOver", onOver);
    __publicField(this, "stopping", new AbortController());
    __publicField(this, "dialog");
    __publicField(this, "bar");
    __publicField(this, "doing");
    __publicField(this, "cancel");
    __publicField(this, "progress", null);
    __publicField(this, "result", null);
    __publicField(this, "isAbandoned", false);
    this.dialog = new import_obsidian13.Modal(host.app).setTitle(`Reviewing with ${CLIENTS[plan.client]}`);
    const content = this.dialog.contentEl.createDiv("vaultkit-review");
    this.bar = content.createEl("progress", { attr: { "aria-label": "Passages reviewed" } });
    this.doing = content.createDiv({ attr: { role: "status" } });
    content.createDiv({
      text: "If you close this, the review goes on in the status bar.",
      cls: "vaultkit-muted"
    });
    const buttons = this.dialog.contentEl.createDiv("modal-button-container");
    button(buttons, "Hide", () => this.dialog.close());
    this.cancel = button(buttons, "Cancel review", () => {
      this.stopping.abort();
      this.say("Stopping the review\u2026");
    });
    badge.addClass("mod-clickable");
    badge.addEventListener("click", () => this.show());
  }
  /** Show its progress, or its result if it ended while it was hidden. */
  show() {
    if (this.result) {
      this.dialog.close();
      this.badge.remove();
      this.onOver();
      this.host.show(this.result);
    } else if (!this.dialog.containerEl.isConnected) {
      this.host.show(this.dialog);
    }
  }
  /** Stop it and show nothing more. Its verdicts so far are findings at the next start. */
  abandon() {
    this.isAbandoned = true;
    this.stopping.abort();
  }
  async run() {
    const { host, plan } = this;
    this.say("Starting the review\u2026");
    this.show();
    const outcome = await this.review();
    if (this.isAbandoned) return;
    this.say("Looking for corrections\u2026");
    host.outdate();
    host.trigger("changed", []);
    const scope = { repo: plan.scope.repo };
    const listing = ["review", "--limit=1", ...argumentsFor(host, scope)];
    const sent = (outcome.reply ?? plan).passages.map(({ note }) => note);
    const find2 = () => falseClaims(host, plan.scope, sent);
    const failed = (error) => void outcome.problems.push(explain(error));
    const [claims, listed] = await Promise.all([
      find2().catch(failed),
      outcome.reply ?? host.backend.run(listing).catch(failed)
    ]);
    if (this.isAbandoned) return;
    const result = new CorrectionsDialog(host, claims ?? null, find2);
    drawOutcome(result, CLIENTS[plan.client], outcome, listed?.waiting);
    this.result = result;
    if (this.dialog.containerEl.isConnected) return this.show();
    this.badge.setText("Review ended: see the result");
    new import_obsidian13.Notice("The review has ended. Click it in the status bar to see the result.");
  }
  async review() {
    const { host, plan, stopping } = this;
    const args = ["review", `--agent=${plan.client}`, `--limit=${plan.passages.length}`];
    const watch = { signal: stopping.signal, onLine: (line) => this.hear(line) };
    try {
      await saveEditors(host.app);
      const all = [...args, ...argumentsFor(host, plan.scope)];
      const reply = await host.backend.run(all, "", watch);
      return { reply, problems: [...reply.warnings] };
    } catch (error) {
      const isCancelled = stopping.signal.aborted;
      return { last: this.progress, isCancelled, problems: isCancelled ? [] : [explain(error)] };
    } finally {
      stopping.abort();
    }
  }
  hear(line) {
    let progress;
    try {
      ({ progress } = JSON.parse(line));
    } catch {
    }
    if (!progress) return;
    this.progress = progress;
    if (!this.stopping.signal.aborted) this.say(progress.text);
  }
  say(text) {
    const { done, total } = this.progress ?? { done: 0, total: this.plan.passages.length };
    if (done) Object.assign(this.bar, { max: total, value: done });
    this.doing.setText(`${done} of ${total} done. ${text}`);
    this.badge.setText(`Reviewing: ${done} of ${total}`);
    this.cancel.disabled = this.stopping.signal.aborted;
  }
};

// src/review/start.ts
var import_obsidian14 = require("obsidian");
var CLIENT_KEY = "vaultkit-client";
var LIMITS = [5, 10, 20, 50, 100, 250];
var DEFAULT_LIMIT = 20;
var READS = { claude: "the files of these projects", codex: "any file that you can" };
var StartDialog = class extends import_obsidian14.Modal {
  constructor(host, covered, onStart) {
    super(host.app);
    __publicField(this, "host", host);
    __publicField(this, "covered", covered);
    __publicField(this, "client");
    __publicField(this, "limit");
    __publicField(this, "terms");
    __publicField(this, "sending");
    __publicField(this, "start");
    __publicField(this, "plan", null);
    __publicField(this, "isAsking", false);
    this.setTitle("Review memory");
    const content = this.contentEl.createDiv("vaultkit-review");
    this.terms = content.createDiv();
    const choices = content.createDiv("vaultkit-review-choices");
    const client = host.app.loadLocalStorage(CLIENT_KEY) === "codex" ? "codex" : "claude";
    this.client = this.choice(choices, "Client", Object.entries(CLIENTS), client);
    const limits = LIMITS.map((limit) => [`${limit}`, plural(limit, "passage")]);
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
  onOpen() {
    void this.rehearse();
  }
  choice(parent, text, options, chosen) {
    const select = parent.createEl("label", { text }).createEl("select", "dropdown");
    for (const [value, name] of options) select.createEl("option", { value, text: name });
    select.value = chosen;
    select.addEventListener("change", () => void this.rehearse());
    return select;
  }
  /** Start stays off until the dry run of the present choices is on show. */
  async rehearse() {
    const [client, limit] = [this.client.value, this.limit.value];
    this.terms.setText(
      `This runs your own ${CLIENTS[client]}, with your login and at your cost. Its provider gets the passages below, the first words of similar notes, and whatever it opens. It can read ${READS[client]}. No note changes until you accept a correction.`
    );
    this.plan = null;
    this.start.disabled = true;
    this.sending.setText("Looking for what needs a reader\u2026");
    if (this.isAsking) return;
    this.isAsking = true;
    const args = ["review", `--agent=${client}`, `--limit=${limit}`, "--dry-run"];
    const answer = await this.host.read([...args, ...argumentsFor(this.host, this.covered)]).catch((error) => whyNot(error, client));
    this.isAsking = false;
    if (client !== this.client.value || limit !== this.limit.value) return this.rehearse();
    this.sending.empty();
    if (typeof answer === "string") return sentence(problemBox(this.sending), answer);
    this.draw(answer);
    if (answer.passages.length === 0) return;
    this.plan = { scope: this.covered, client, passages: answer.passages };
    this.start.disabled = false;
  }
  draw({ passages, waiting, warnings }) {
    const { notes = [] } = this.covered;
    const count = plural(passages.length, "passage");
    let text = `${count} will be sent, of ${waiting.toLocaleString("en")} waiting.`;
    if (notes.length) text = `${count} of ${notes.join(", ")} will be sent.`;
    if (passages.length === 0) {
      text = warnings.length ? "No passage can be sent." : "No passage is waiting for a review.";
    }
    this.sending.createEl("strong", { text });
    const counts = /* @__PURE__ */ new Map();
    for (const { repo } of passages) counts.set(repo, (counts.get(repo) ?? 0) + 1);
    pagedList(this.sending.createDiv("vaultkit-scroll"), [...counts], (row, [repo, sent]) => {
      row.createSpan({ text: repo ?? "Memory that names no project" });
      row.createSpan({ text: String(sent), cls: "vaultkit-count" });
    });
    const box = problemBox(this.sending);
    for (const warning of warnings) sentence(box, warning);
  }
};
function whyNot(error, client) {
  const code = error instanceof Refusal && error.code;
  if (code === "no-note") return "No agent loads this note, so it has nothing to review.";
  if (code !== "no-client") return explain(error);
  return `${CLIENTS[client]} was not found on this computer. Choose the other client, or install it. Already installed? Add the folder of \`${client}\` to PATH in your shell's profile, and press Test under Settings > Vaultkit.`;
}

// src/review/index.ts
var openers = /* @__PURE__ */ new WeakMap();
function reviewMemory(host, scope = {}) {
  openers.get(host)?.(scope);
}
function addReviewCommands(plugin, host) {
  const { workspace } = host.app;
  let running = null;
  const start = (plan) => {
    if (running) return running.show();
    running = new RunningReview(host, plan, plugin.addStatusBarItem(), () => running = null);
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
    callback: () => reviewMemory(host)
  });
  plugin.addCommand({
    id: "review-note",
    name: "Review this note",
    checkCallback: (checking) => {
      const file = workspace.getActiveFile();
      if (file?.extension !== "md") return false;
      if (!checking) reviewMemory(host, { notes: [file.path] });
      return true;
    }
  });
  plugin.addCommand({
    id: "show-corrections",
    name: "Show corrections",
    callback: () => host.attempt("Looking for corrections", async () => {
      const find2 = () => falseClaims(host, {});
      host.show(new CorrectionsDialog(host, await find2(), find2));
    })
  });
  plugin.addCommand({
    id: "review-decisions",
    name: "Review proposed decisions",
    callback: () => reviewDecisions(host)
  });
}

// src/ui/note-actions.ts
function addNoteActions(menu, host, path) {
  const isThisNote = (other) => isSamePath(path, other.path);
  const findings = host.check.reply?.findings.filter(isThisNote) ?? [];
  const note = host.check.reply?.notes.find(isThisNote);
  const add = (title, icon, act, more) => menu.addItem((item) => {
    item.setTitle(title).setIcon(icon).setSection("vaultkit").onClick(act);
    more?.(item);
  });
  if (findings.some(isMendable)) {
    add("Fix all in this note\u2026", "wrench", () => fixAll(host, findings));
  }
  if (note) {
    add("Review with your agent\u2026", "bot", () => reviewMemory(host, { notes: [note.path] }));
  }
  if (note?.is_fact) add("Record a recheck\u2026", "check", () => recheck(host, note.path));
  for (const finding of new Map(findings.map((one) => [one.code, one])).values()) {
    add(`Dismiss \u201C${finding.title}\u201D\u2026`, "eye-off", () => dismiss(host, finding));
  }
  if (note?.is_fact) {
    const warn = (item) => item.setWarning(true);
    add("Prune this fact\u2026", "archive", () => prune(host, note.path), warn);
  }
}

// src/ui/links.ts
var SOURCE = "vaultkit";
var MIDDLE_BUTTON = 1;
var OPENINGS = [
  ["tab", "Open in new tab", "file-plus"],
  ["split", "Open to the right", "separator-vertical"]
];
var hoverParent = { hoverPopover: null };
function addLinkHabits(plugin, host) {
  plugin.registerHoverLinkSource(SOURCE, { display: plugin.manifest.name, defaultMod: true });
  plugin.registerEvent(
    host.app.workspace.on("file-menu", (menu, { path }) => addNoteActions(menu, host, path))
  );
}
function noteLink(parent, host, path, line = null) {
  const shown = { text: place(path, line), cls: "vaultkit-path" };
  if (!fileAt(host, path)) return parent.createSpan(shown);
  const link2 = parent.createEl("a", { ...shown, href: "#" });
  actAsLink(link2, host, path, line);
  return link2;
}
function actAsLink(element, host, path, line = null) {
  const on = (type, act) => element.addEventListener(type, (event) => act(event));
  const follow = (event) => {
    event.preventDefault();
    open(element, host, path, line, import_obsidian15.Keymap.isModEvent(event));
  };
  on("click", follow);
  on("auxclick", (event) => event.button === MIDDLE_BUTTON && follow(event));
  on("mousedown", (event) => event.button === MIDDLE_BUTTON && event.preventDefault());
  on("contextmenu", (event) => showNoteMenu(event, host, path, line));
  on("mouseover", (event) => {
    if (path.includes("#") || !fileAt(host, path)) return;
    if (element.closest(".modal")) return;
    host.app.workspace.trigger("hover-link", {
      event,
      source: SOURCE,
      hoverParent,
      targetEl: element,
      linktext: (0, import_obsidian15.normalizePath)(path),
      sourcePath: "",
      ...line && { state: { scroll: line - 1 } }
    });
  });
}
function showNoteMenu(event, host, path, line = null) {
  event.preventDefault();
  const [menu, file, target] = [new import_obsidian15.Menu(), fileAt(host, path), event.target];
  if (file) {
    for (const [where, title, icon] of OPENINGS) {
      menu.addItem((item) => {
        item.setSection("open").setTitle(title).setIcon(icon);
        item.onClick(() => open(target, host, path, line, where));
      });
    }
    host.app.workspace.trigger("file-menu", menu, file, "link-context-menu");
  } else {
    addNoteActions(menu, host, path);
  }
  showMenu(menu, event);
}
function open(from, host, path, line, where) {
  if (where !== "window") host.closeAround(from);
  void openNote(host.app, path, line, where);
}
function fileAt({ app }, path) {
  return app.vault.getFileByPath((0, import_obsidian15.normalizePath)(path));
}

// src/ui/compare.ts
function showComparison(host) {
  return host.attempt("Comparing links", async () => {
    const { app } = host;
    const graph = await host.read(["graph", "--format=json"]);
    const result = compare(graph, app.metadataCache.resolvedLinks);
    const modal = new import_obsidian16.Modal(app).setTitle("Links compared with Obsidian's");
    const content = modal.contentEl;
    const count = result.differences.length + result.onlyOurs.length + result.onlyTheirs.length;
    content.createEl("p", {
      text: `Both agree on ${plural(result.agreed, "link")}. ${plural(count, "difference")}.`
    });
    pagedList(content, result.differences, (row, { source, target, line, ours, theirs }) => {
      noteLink(row, host, source, line);
      row.createDiv({ text: `To ${target}: vaultkit counts ${ours}, Obsidian ${theirs}.` });
    });
    const oneSided = { vaultkit: result.onlyOurs, Obsidian: result.onlyTheirs };
    for (const [reader, paths] of Object.entries(oneSided)) {
      if (paths.length === 0) continue;
      content.createEl("h4", { text: `Notes that only ${reader} read` });
      pagedList(content, paths, (row, text) => row.createSpan({ text, cls: "vaultkit-path" }));
    }
    if (count) {
      const text = "If Obsidian is still indexing, compare again when it has finished.";
      content.createEl("p", { text, cls: "vaultkit-muted" });
    }
    host.show(modal);
  });
}

// src/ui/graph.ts
var import_obsidian19 = require("obsidian");

// src/writes.ts
var import_obsidian18 = require("obsidian");

// src/ui/conflict.ts
var import_obsidian17 = require("obsidian");
function addConflicts(plugin, host) {
  plugin.addCommand({
    id: "settle-conflict",
    name: "Settle a conflict",
    callback: () => chooseConflict(host)
  });
  let offer;
  plugin.register(() => offer?.hide());
  plugin.registerEvent(
    host.app.workspace.on("file-open", (file) => {
      offer?.hide();
      const copies = host.status.reply?.conflict_copies;
      const path = copies?.find((copy) => isSamePath(copy, file?.path));
      if (!path) return;
      const text = createFragment();
      text.createDiv({ text: "This is one machine's version of a fact in conflict." });
      button(
        text.createDiv("vaultkit-offer"),
        "Compare versions",
        () => settleConflict(host, { path })
      );
      offer = new import_obsidian17.Notice(text, 0);
    })
  );
}
function chooseConflict(host) {
  return host.attempt("Looking for conflicts", async () => {
    const { conflicts } = await host.read(["status"]);
    const [path] = conflicts;
    if (!path) new import_obsidian17.Notice("No fact was in conflict at the last sync.");
    else if (conflicts.length === 1) await settleConflict(host, { path });
    else host.show(new ConflictPicker(host, conflicts));
  });
}
function settleConflict(host, { path }) {
  return host.attempt("Reading the versions", async () => {
    if (path) host.show(new ConflictDialog(host, await readConflict(host, path)));
  });
}
async function readConflict(host, path) {
  const args = ["resolve", "--", host.backend.absolute(path)];
  return (await host.read(args)).conflict;
}
var ConflictPicker = class extends import_obsidian17.FuzzySuggestModal {
  constructor(host, paths) {
    super(host.app);
    __publicField(this, "host", host);
    __publicField(this, "paths", paths);
    this.setPlaceholder("Which conflict?");
  }
  getItems() {
    return this.paths;
  }
  getItemText(path) {
    return path;
  }
  onChooseItem(path) {
    void settleConflict(this.host, { path });
  }
};
var ConflictDialog = class extends import_obsidian17.Modal {
  constructor(host, conflict) {
    super(host.app);
    __publicField(this, "host", host);
    __publicField(this, "conflict", conflict);
    __publicField(this, "choicesEl");
    __publicField(this, "refusalEl");
    this.setTitle("Which version should stay?");
    const pathEl = this.contentEl.createDiv({ cls: "vaultkit-muted", text: conflict.path });
    pathEl.tabIndex = 0;
    this.refusalEl = problemBox(this.contentEl);
    this.refusalEl.tabIndex = -1;
    this.choicesEl = this.contentEl.createEl("fieldset");
  }
  onOpen() {
    this.modalEl.addClass("vaultkit-conflict");
    this.draw();
  }
  draw() {
    const { versions, choices, is_removed, reaches_agent } = this.conflict;
    this.choicesEl.empty();
    const columns = this.choicesEl.createDiv("vaultkit-versions");
    for (const version of versions) this.drawVersion(columns, version);
    if (is_removed) {
      const column = drawColumn(columns, "Removed", "One side pruned or deleted this fact.");
      column.createDiv("vaultkit-lines").createDiv({ cls: "vaultkit-muted", text: "No text" });
      button(column, "Leave it removed", () => this.keep("mirror", "The fact stays removed."));
    }
    const agents = reaches_agent ? "This machine's agent gets the result now, and the others at their next restore." : "No agent here loads this project. The others get the result at their next restore.";
    const advice = [
      versions.length > 1 && "Marked lines differ.",
      "A text that you do not keep is archived.",
      agents
    ];
    this.choicesEl.createEl("p", { cls: "vaultkit-muted", text: advice.filter(Boolean).join(" ") });
    const buttons = this.choicesEl.createDiv("modal-button-container");
    if (choices.includes("both")) {
      const label = `Keep ${versions.length > 2 ? "all" : "both"} as separate facts`;
      button(buttons, label, () => this.keep("both", "Kept each version as a fact of its own."));
    }
    button(buttons, "Cancel", () => this.close());
    for (const text of columns.querySelectorAll(".vaultkit-lines")) {
      const first = text.querySelector("mark")?.offsetTop ?? 0;
      if (first > text.clientHeight * 0.75) text.scrollTop = first - text.clientHeight / 4;
    }
  }
  drawVersion(parent, version) {
    const { keep, machines, committed, is_text, lines } = version;
    const names = machines.map(
      (name) => name === this.conflict.machine ? `${name} (this machine)` : name
    );
    const title = names.join(", ") || "The vault (no agent has this text)";
    const style = { dateStyle: "medium", timeStyle: "short" };
    const when = committed && `Committed ${new Date(committed).toLocaleString(void 0, style)}`;
    const column = drawColumn(parent, title, when ?? "");
    const text = column.createDiv({ cls: "vaultkit-lines", attr: { tabindex: 0 } });
    if (!is_text) text.createDiv({ cls: "vaultkit-muted", text: "This file is not text." });
    const differing = new Set(version.differing);
    lines.forEach((line, at) => {
      if (!differing.has(at + 1)) text.createDiv({ text: line });
      else
        drawDiffering(
          text,
          line,
          version.words.filter(([number]) => number === at + 1)
        );
    });
    const whose = `${machines.length ? keep : "the vault"}'s version`;
    button(column, `Keep ${whose}`, () => this.keep(keep, `Kept ${whose}.`));
  }
  async keep(choice, done) {
    const { host, choicesEl, refusalEl } = this;
    const { path, id } = this.conflict;
    const args = [
      "resolve",
      `--keep=${choice}`,
      `--shown=${id}`,
      "--",
      host.backend.absolute(path)
    ];
    choicesEl.disabled = true;
    refusalEl.empty();
    try {
      const { kept, archived, warnings } = await host.write(
        args,
        ({ archived: archived2 }) => [done, ...archived2.map((place2) => `Archived ${place2}.`)].join(" ")
      );
      if (kept.length + archived.length > 0) return closeIfOpen(this);
      refusalEl.setText(["The conflict is not settled.", ...warnings ?? []].join("\n"));
    } catch (error) {
      refusalEl.setText(explain(error));
    }
    this.conflict = await readConflict(host, path).catch(() => this.conflict);
    this.draw();
    choicesEl.disabled = false;
    refusalEl.focus();
  }
};
function drawColumn(parent, title, detail) {
  const column = parent.createEl("section");
  const heading = column.createEl("header");
  heading.createEl("strong", { text: title });
  heading.createDiv({ cls: "vaultkit-muted", text: detail });
  return column;
}
function drawDiffering(parent, line, words) {
  const [mark, characters] = [parent.createEl("mark"), [...line]];
  let done = 0;
  for (const [, start, end] of words) {
    mark.appendText(characters.slice(done, start).join(""));
    mark.createEl("b", { text: characters.slice(start, end).join("") });
    done = end;
  }
  mark.appendText(characters.slice(done).join(""));
}

// src/writes.ts
var MAX_ARGUMENT_CHARS = 24e3;
function addSavingCommands(plugin, host) {
  plugin.addCommand({ id: "sync", name: "Sync", callback: () => sync(host) });
  plugin.addCommand({
    id: "commit-my-notes",
    name: "Commit and push my notes",
    callback: () => commitMyNotes(host)
  });
  plugin.addCommand({
    id: "give-to-agent",
    name: "Save this fact and give it to the agent",
    checkCallback: (checking) => {
      const path = host.app.workspace.getActiveFile()?.path;
      const status = host.status.reply;
      if (!status || !path?.startsWith(`${status.layout.mirror}/`)) return false;
      if (!checking) void giveToAgent(host, [path]);
      return true;
    }
  });
  plugin.addCommand({
    id: "link-this",
    name: "Link this session from the index",
    checkCallback: (checking) => {
      const file = host.app.workspace.getActiveFile();
      if (file?.extension !== "md") return false;
      if (!checking) void link(host, file.path);
      return true;
    }
  });
  plugin.addCommand({
    id: "link-all",
    name: "Link all unlinked sessions",
    callback: () => link(host)
  });
}
function sync(host) {
  return host.attempt(
    "Syncing",
    () => host.write(["sync"], (reply) => lacking(reply) || "Synced.")
  );
}
function awaitsAgent({ code, command }) {
  return code === "memory-behind" || (command ?? []).includes("--give");
}
function giveToAgent(host, paths) {
  return host.attempt(
    `Giving ${named(paths)} to the agent`,
    () => commit(host, paths, ({ included, warnings }) => {
      if (included.length) return `Saved ${named(included)}.`;
      return warnings?.length ? "" : "There was no edit to save.";
    })
  );
}
function given({ restored, retired }) {
  const paths = [...restored, ...retired];
  return paths.length ? `The agent now has the changes to ${named(paths)}.` : "";
}
function lacking({ undelivered, conflicts }) {
  const step = "\u201CSave and give to agent\u201D, in the note or under Check vault";
  const sentences = [
    undelivered.length && `The agent still lacks the changes to ${named(undelivered)}. Use ${step}.`,
    conflicts.length && `There are two versions of ${named(conflicts)}. Use \u201CSettle a conflict\u201D.`
  ];
  return sentences.filter(Boolean).join(" ");
}
function named(paths) {
  return some(paths.map((path) => path.slice(path.lastIndexOf("/") + 1)));
}
function link(host, path) {
  return host.attempt(
    `Linking ${path ?? "sessions"}`,
    () => host.write(["link", ...path ? [host.backend.absolute(path)] : []], ({ linked }) => {
      if (linked.length) return `Linked ${plural(linked.length, "session")} from the index.`;
      return `The index already links ${path ?? "every session"}.`;
    })
  );
}
function commitMyNotes(host) {
  return host.attempt("Looking for changed notes", async () => {
    const plan = await host.read(["sync", "--all", "--give", "--dry-run"]);
    const { included, changed, restored, retired, warnings } = plan;
    if (included.length === 0) {
      new import_obsidian18.Notice(
        ["Found no changed note to commit.", lacking(plan), ...warnings].filter(Boolean).join("\n")
      );
      return;
    }
    const mine = new Set(included);
    const others = changed.filter((path) => !mine.has(path));
    ask(host, {
      title: `Commit and push ${plural(included.length, "file")}?`,
      lists: {
        Warnings: warnings,
        "The agent also gets the changes to": [...restored, ...retired],
        "Your changes": included,
        "Vaultkit also writes": others
      },
      yes: "Commit and push",
      onYes: () => host.attempt(
        "Committing",
        () => commit(host, included, (reply) => `Committed ${plural(reply.included.length, "file")}.`)
      )
    });
  });
}
async function commit(host, paths, describe2) {
  for (const batch of batches(paths.map((path) => `--include=${host.backend.absolute(path)}`))) {
    const { conflicts } = await host.write(
      ["sync", "--give", ...batch],
      (reply) => [describe2(reply), given(reply), lacking(reply)].filter(Boolean).join(" ")
    );
    const path = conflicts.find((one) => paths.some((saved) => isSamePath(one, saved)));
    if (path) await settleConflict(host, { path });
  }
}
function* batches(args) {
  let batch = [];
  let size = 0;
  for (const arg of args) {
    size += arg.length;
    batch.push(arg);
    if (size > MAX_ARGUMENT_CHARS) {
      yield batch;
      [batch, size] = [[], 0];
    }
  }
  if (batch.length) yield batch;
}
function applyFix(host, command) {
  const shown = ["vaultkit", ...command.map(quoted)].join(" ");
  const run = () => host.attempt(`Running ${shown}`, () => host.write(command, () => `Ran ${shown}.`));
  if (command.join(" ") === "sync") void sync(host);
  else if (command[0] === "link" || command[0] === "sync") void run();
  else ask(host, { title: "Run this fix?", lists: { Command: [shown] }, yes: "Run", onYes: run });
}
function quoted(arg) {
  return /^[\w./=-]+$/.test(arg) ? arg : JSON.stringify(arg);
}

// src/ui/graph.ts
var GRAPH = "vaultkit-graph";
var ZOOM_STEP = 0.25;
var MOST_ZOOM = 3;
var GraphView = class extends import_obsidian19.ItemView {
  constructor(leaf, host) {
    super(leaf);
    __publicField(this, "host", host);
    __publicField(this, "report");
    __publicField(this, "bar", this.contentEl.createDiv("vaultkit-graph-bar"));
    __publicField(this, "summaryEl", this.bar.createDiv({ attr: { role: "status" } }));
    __publicField(this, "problemEl", problemBox(this.contentEl));
    __publicField(this, "body", this.contentEl.createDiv("vaultkit-graph-body"));
    __publicField(this, "listEl", this.body.createDiv("vaultkit-unlinked"));
    __publicField(this, "pictureEl", this.body.createDiv({
      cls: "vaultkit-picture",
      attr: { tabindex: 0 }
    }));
    __publicField(this, "linkAll", button(this.bar, "Link all", () => link(this.host)));
    __publicField(this, "drawn", "");
    __publicField(this, "rowsShown");
    __publicField(this, "zoom", 1);
    this.scope = new import_obsidian19.Scope(this.app.scope);
    this.scope.register([], "Escape", () => false);
    this.report = new Live(host.backend, ["report", "--format=svg"]);
  }
  getViewType() {
    return GRAPH;
  }
  getDisplayText() {
    return "Unlinked sessions";
  }
  getIcon() {
    return "git-fork";
  }
  onOpen() {
    this.contentEl.addClass("vaultkit-graph");
    this.summaryEl.setText("Reading the sessions\u2026");
    this.linkAll.addClass("mod-cta");
    this.linkAll.hide();
    iconButton(this.bar, "zoom-out", "Zoom out", () => this.zoomBy(-ZOOM_STEP));
    iconButton(this.bar, "zoom-in", "Zoom in", () => this.zoomBy(ZOOM_STEP));
    iconButton(this.bar, "refresh-cw", "Refresh", () => this.refresh());
    this.registerEvent(this.report.on("answered", () => this.draw()));
    this.registerEvent(
      this.host.on("changed", () => {
        this.report.outdate();
        this.catchUp();
      })
    );
    this.app.workspace.onLayoutReady(() => void this.report.update());
    return Promise.resolve();
  }
  /** Obsidian also calls this when the tab comes to the front. */
  onResize() {
    this.catchUp();
  }
  async refresh() {
    await saveEditors(this.app);
    await this.report.refresh();
  }
  /** A tab that is behind another starts no process. */
  catchUp() {
    if (this.contentEl.isShown()) void this.report.update();
  }
  /** The picture is never drawn smaller than its labels were made for. */
  zoomBy(step) {
    this.zoom = Math.min(Math.max(this.zoom + step, 1), MOST_ZOOM);
    this.pictureEl.setCssProps({ "--vaultkit-zoom": String(this.zoom) });
  }
  draw() {
    const { reply, problem } = this.report;
    const answer = JSON.stringify([reply, problem]);
    if (answer === this.drawn) return;
    this.drawn = answer;
    const hadFocus = this.body.contains(this.body.doc.activeElement);
    this.summaryEl.setText(reply ? summarize(reply) : "");
    this.problemEl.setText(reply ? reply.warnings.join("\n") : problem);
    this.linkAll.toggle(Boolean(reply?.unlinked.length));
    this.listEl.replaceChildren(...reply?.unlinked.length ? [this.listOf(reply.unlinked)] : []);
    this.pictureEl.replaceChildren(reply ? this.pictureOf(reply.svg) : "");
    if (hadFocus)
      (this.listEl.querySelector("button") ?? this.pictureEl).focus({ preventScroll: true });
  }
  listOf(oldestFirst) {
    const list = createDiv();
    const drawRow = (row, { path, date, title, command }) => {
      row.createSpan({ text: date ?? "undated", cls: "vaultkit-muted" });
      noteLink(row, this.host, path).setText(title);
      if (command[0] === "sync") button(row, "Sync", () => applyFix(this.host, command));
      else button(row, "Link", () => link(this.host, path));
    };
    const paging = { first: this.rowsShown, onMore: (rows) => this.rowsShown = rows };
    pagedList(list, [...oldestFirst].reverse(), drawRow, paging);
    return list;
  }
  pictureOf(svg) {
    const picture = (0, import_obsidian19.sanitizeHTMLToDom)(svg);
    picture.querySelector("svg")?.removeAttribute("aria-label");
    picture.querySelectorAll("[data-path]").forEach((node) => {
      node.setAttribute("href", "#");
      actAsLink(node, this.host, node.dataset.path ?? "");
    });
    return picture;
  }
};
function summarize({ sessions, unlinked: { length }, warnings }) {
  const all = plural(sessions, "session");
  if (length) {
    return `${length.toLocaleString("en")} of ${all} ${length === 1 ? "has" : "have"} no link from the index.`;
  }
  return warnings.length ? "Not everything was checked." : `Found no unlinked session among ${all}.`;
}
async function showGraph({ app: { workspace } }) {
  let [leaf] = workspace.getLeavesOfType(GRAPH);
  if (!leaf) {
    leaf = workspace.getLeaf("tab");
    await leaf.setViewState({ type: GRAPH, active: true });
  }
  await workspace.revealLeaf(leaf);
  if (leaf.view instanceof GraphView) await leaf.view.refresh();
}

// src/ui/search.ts
var import_obsidian20 = require("obsidian");
var TYPING_MS = 250;
var FILTER = /(?:^|\s)(project|kind|since|until):(?:"([^"]+)"|(\S+))/g;
var OPENING_KEYS = [["Mod"], ["Mod", "Alt"], ["Mod", "Alt", "Shift"]];
var Search = class extends import_obsidian20.SuggestModal {
  constructor(host) {
    super(host.app);
    __publicField(this, "host", host);
    __publicField(this, "wanted", "");
    __publicField(this, "searching", null);
    this.setPlaceholder("Search notes, agent memory and handoffs");
    this.emptyStateText = "Type a question or a few words.";
    this.setInstructions([
      { command: "project:shop", purpose: "one project" },
      { command: "kind:fact", purpose: "or session, handoff, decision, note" },
      { command: "since:2030-01-31", purpose: "or until:" }
    ]);
    for (const modifiers of OPENING_KEYS) {
      this.scope.register(modifiers, "Enter", (event) => {
        this.selectActiveSuggestion(event);
        return false;
      });
    }
  }
  /** Keys typed during a search share its answer, which is always for the newest text. */
  getSuggestions(query) {
    this.wanted = query.trim();
    this.searching ??= this.searchWhenSettled().finally(() => this.searching = null);
    return this.searching;
  }
  renderSuggestion(hit, row) {
    const labels = [
      hit.date ?? "undated",
      hit.superseded && "superseded",
      hit.stale && "stale",
      hit.archived && "archived"
    ];
    row.createDiv({ text: hit.path, cls: "vaultkit-path" });
    row.createDiv({ text: hit.snippet });
    row.createDiv({ text: labels.filter(Boolean).join(" \xB7 "), cls: "vaultkit-muted" });
  }
  onChooseSuggestion(hit, event) {
    void openNote(this.app, hit.path, hit.line, import_obsidian20.Keymap.isModEvent(event));
  }
  async searchWhenSettled() {
    for (; ; ) {
      const query = this.wanted;
      await sleep(TYPING_MS);
      if (query !== this.wanted) continue;
      const hits = query ? await this.searchFor(query) : [];
      if (query === this.wanted) return hits;
    }
  }
  async searchFor(query) {
    try {
      const { hits } = await this.host.read(searchArguments(query));
      this.emptyStateText = "Nothing matches.";
      return hits;
    } catch (error) {
      this.emptyStateText = explain(error);
      return [];
    }
  }
};
function searchArguments(typed) {
  const filters = [...typed.matchAll(FILTER)].map(
    ([, name, quoted2, bare]) => `--${name}=${quoted2 ?? bare}`
  );
  const words = typed.replace(FILTER, "").trim();
  return ["search", "--limit=20", ...filters, ...words ? ["--", words] : []];
}

// src/browsing.ts
function addBrowsing(plugin, host) {
  addLinkHabits(plugin, host);
  plugin.registerView(GRAPH, (leaf) => new GraphView(leaf, host));
  const add = (id, name, callback) => plugin.addCommand({ id, name, callback });
  add("show-unlinked", "Show unlinked sessions", () => showGraph(host));
  add("show-tables", "Show tables of sessions and facts", () => showTables(host));
  add("compare-links", "Compare with Obsidian's links", () => showComparison(host));
  add("brief", "Show brief", () => showBrief(host));
  add("search", "Search", () => host.show(new Search(host)));
}

// src/changes.ts
var import_obsidian21 = require("obsidian");
var QUIET_MS = 3e3;
var POLL_MS = 5 * 6e4;
var ChangeWatcher = class extends import_obsidian21.Component {
  constructor(host) {
    super();
    __publicField(this, "host", host);
    __publicField(this, "paths", /* @__PURE__ */ new Set());
    __publicField(this, "soon", (0, import_obsidian21.debounce)(() => this.report(), QUIET_MS, true));
  }
  onload() {
    const { vault } = this.host.app;
    const changed = ({ path }) => this.note(path);
    this.registerEvent(vault.on("create", changed));
    this.registerEvent(vault.on("modify", changed));
    this.registerEvent(vault.on("delete", changed));
    this.registerEvent(vault.on("rename", changed));
    this.registerDomEvent(window, "focus", () => this.note());
    this.registerInterval(window.setInterval(() => this.note(), POLL_MS));
  }
  onunload() {
    this.soon.cancel();
  }
  note(path) {
    if (path) this.paths.add(path);
    this.host.outdate();
    this.soon();
  }
  report() {
    const paths = [...this.paths];
    this.paths.clear();
    this.host.trigger("changed", paths);
  }
};

// src/editor/index.ts
var import_view2 = require("@codemirror/view");
var import_obsidian25 = require("obsidian");

// src/editor/banner.ts
var import_obsidian23 = require("obsidian");

// src/ui/findings.ts
var UNLINKED = "unlinked-session";
var CONFLICT = "mirror-conflict";
var SEVERITIES = {
  error: "error",
  warning: "warning",
  info: "hint"
};
function summarize2(findings) {
  const counts = Object.entries(SEVERITIES).flatMap(([severity, noun]) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count ? [plural(count, noun)] : [];
  });
  return counts.join(", ");
}
function drawFindings(parent, host, findings) {
  pagedList(parent, findings, (item, finding) => drawFinding(item, host, finding));
}
function drawFinding(parent, host, finding, heading) {
  const { title, severity, path, line, message, fix, evidence, target, replacement } = finding;
  const card = parent.createDiv("vaultkit-card");
  if (title !== heading) card.createDiv({ text: title, cls: `vaultkit-kind vaultkit-${severity}` });
  const said = heading && evidence && isMendable(finding) ? "" : message;
  if (said) sentence(card, said);
  if (target && replacement !== void 0) {
    drawChange(card.createDiv("vaultkit-proof"), target, replacement);
  }
  const action = actionFor(host, finding);
  if (!action?.isAllOfTheAdvice) sentence(card, fix, "vaultkit-muted");
  const foot = card.createDiv("vaultkit-foot");
  if (action) button(foot, action.label, action.run);
  const commit2 = evidence?.commit.slice(0, 8);
  if (commit2 && !said.includes(commit2)) {
    foot.createSpan({ text: `${commit2}, ${evidence?.date}`, attr: { "aria-label": message } });
  }
  if (path && line) noteLink(foot, host, path, line).setText(`Line ${line}`);
}
function actionFor(host, finding) {
  const { code, path, command, replacement } = finding;
  if (code === CONFLICT) {
    const run = () => settleConflict(host, finding);
    return { label: "Compare versions", run, isAllOfTheAdvice: true };
  }
  if (path && awaitsAgent(finding)) {
    const run = () => giveToAgent(host, [path]);
    return { label: "Save and give to agent", run, isAllOfTheAdvice: true };
  }
  if (path && code === UNLINKED) {
    return { label: "Link", run: () => link(host, path), isAllOfTheAdvice: true };
  }
  if (!command?.[0] || command[0] === "prune") return null;
  if (replacement !== void 0) {
    const label = isMendable(finding) ? "Fix" : "Correct";
    return { label, run: () => correct(host, command), isAllOfTheAdvice: true };
  }
  return {
    label: command[0].replace(/^./, (letter) => letter.toUpperCase()),
    run: () => (command[0] === "fix" ? mend : applyFix)(host, command)
  };
}

// src/editor/readings.ts
var import_obsidian22 = require("obsidian");
var ORDINARY_MS = 6e4;
var Readings = class extends import_obsidian22.Component {
  constructor(host) {
    super();
    __publicField(this, "host", host);
    __publicField(this, "events", new import_obsidian22.Events());
    __publicField(this, "readings", /* @__PURE__ */ new WeakMap());
    __publicField(this, "changedAt", /* @__PURE__ */ new WeakMap());
    __publicField(this, "open", /* @__PURE__ */ new Set());
  }
  onload() {
    const { app, check } = this.host;
    this.registerEvent(app.workspace.on("file-open", () => this.followViews(true)));
    this.registerEvent(app.workspace.on("layout-change", () => this.followViews()));
    this.registerEvent(app.vault.on("create", (file) => this.noteChange(file)));
    this.registerEvent(app.vault.on("modify", (file) => this.noteChange(file)));
    this.registerEvent(app.vault.on("rename", (file) => this.noteRename(file)));
    this.registerEvent(check.on("answered", () => void this.read()));
    this.registerEvent(this.host.on("changed", (paths) => this.checkAgain(paths)));
    this.followViews();
  }
  views() {
    const views = this.host.app.workspace.getLeavesOfType("markdown").map(({ view }) => view);
    return views.filter((view) => view instanceof import_obsidian22.MarkdownView);
  }
  /** An answer that may have read another text gives no reading, so the one before it stays. */
  of(file) {
    return file ? this.readings.get(file) : void 0;
  }
  findings(file) {
    const all = this.host.check.reply?.findings ?? [];
    return all.filter((finding) => isSamePath(file.path, finding.path) && isWorthShowing(finding));
  }
  /** Undefined unless an agent loads this note. */
  memory(file) {
    return this.host.check.reply?.notes?.find((note) => isSamePath(file.path, note.path));
  }
  /** Whether the file has stayed as it was since the latest answer was asked for. */
  isAnswered(file) {
    return (this.changedAt.get(file) ?? 0) <= this.host.check.answersFor;
  }
  isOpen(file) {
    return file instanceof import_obsidian22.TFile && this.open.has(file);
  }
  followViews(isOpening = false) {
    const before = this.open;
    this.open = new Set(this.views().flatMap(({ file }) => file ?? []));
    if ([...this.open].some((file) => isOpening || !before.has(file))) {
      void this.host.check.update();
    }
    void this.read();
  }
  noteChange(file) {
    this.changedAt.set(file, Date.now());
    if (this.isOpen(file)) this.events.trigger("changed");
  }
  /** The buttons of its findings name the old path. */
  noteRename(file) {
    this.readings.delete(file);
    this.noteChange(file);
    this.host.outdate();
    if (this.isOpen(file)) void this.host.check.update();
  }
  /** A pause in an ordinary note starts a check only if it has findings, and once a minute. */
  checkAgain(paths) {
    const { check } = this.host;
    const isDue = paths.length === 0 || Date.now() - check.answersFor > ORDINARY_MS;
    const isWanted = (file) => this.memory(file) ? isDue || paths.includes(file.path) : isDue && (!check.reply || this.findings(file).length > 0);
    const isFirst = check.isRunning && check.answersFor === 0 && this.open.size > 0;
    if (isFirst || [...this.open].some(isWanted)) void check.update();
  }
  async read() {
    const { app, check } = this.host;
    for (const file of this.open) {
      const text = await app.vault.read(file).catch(() => null);
      if (text === null || !check.reply || !this.isAnswered(file)) continue;
      const reading = { text: plain(text), findings: this.findings(file) };
      const isNew = JSON.stringify(reading) !== JSON.stringify(this.readings.get(file));
      if (isNew) this.readings.set(file, reading);
    }
    this.events.trigger("changed");
  }
};
function plain(text) {
  return text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}
function isWorthShowing({ severity, code }) {
  return severity !== "info" || code === "needs-review";
}

// src/editor/verified.ts
var DOUBTS = ["false", "due", "unreviewed", "uncheckable"];
function describeReview({ coverage, reviewed }, hasClaims) {
  const doubts = DOUBTS.filter((state) => coverage[state] > 0);
  const counts = doubts.map((state) => plural(coverage[state], `${state} passage`)).join(", ");
  if (!reviewed) {
    const isUnread = doubts.every((state) => state === "unreviewed") && coverage.verified === 0;
    return isUnread ? "Not reviewed yet" : counts || "Not verified";
  }
  const word = coverage.verified > 0 && !counts && !hasClaims ? "Verified" : "Reviewed";
  const against = reviewed.commit ? ` against commit ${reviewed.commit.slice(0, 8)}` : "";
  return `${word} on ${reviewed.date}${against}${counts && `: ${counts}`}`;
}

// src/editor/banner.ts
var Banners = class extends import_obsidian23.Component {
  constructor(host, readings) {
    super();
    __publicField(this, "host", host);
    __publicField(this, "readings", readings);
    __publicField(this, "banners", /* @__PURE__ */ new Map());
  }
  onload() {
    const { workspace } = this.host.app;
    this.registerEvent(this.readings.events.on("changed", () => this.draw()));
    this.registerEvent(workspace.on("file-open", () => this.draw()));
    this.registerEvent(
      workspace.on("editor-change", (editor, { file }) => {
        for (const [view, banner] of this.banners)
          if (view.file === file) banner.drawReview(editor.getValue());
      })
    );
  }
  onunload() {
    this.keep([]);
  }
  draw() {
    const views = this.readings.views();
    this.keep(views);
    for (const view of views) {
      const banner = this.banners.get(view) ?? new Banner(view, this.host, this.readings);
      this.banners.set(view, banner);
      banner.draw();
    }
  }
  keep(views) {
    for (const [view, banner] of this.banners) {
      if (views.includes(view)) continue;
      banner.element.remove();
      this.banners.delete(view);
    }
  }
};
var Banner = class {
  constructor(view, host, readings) {
    __publicField(this, "view", view);
    __publicField(this, "host", host);
    __publicField(this, "readings", readings);
    __publicField(this, "element", createDiv("vaultkit-banner"));
    __publicField(this, "lineEl", this.element.createDiv("vaultkit-banner-line"));
    __publicField(this, "toggleEl", button(this.lineEl, "", () => this.unfold(!this.isUnfolded)));
    __publicField(this, "actionsEl", this.lineEl.createSpan("vaultkit-banner-actions"));
    __publicField(this, "reviewEl", this.lineEl.createSpan("vaultkit-banner-review"));
    __publicField(this, "cardsEl", this.element.createDiv("vaultkit-banner-cards"));
    __publicField(this, "file", null);
    __publicField(this, "findings", []);
    __publicField(this, "isUnfolded", false);
  }
  draw() {
    const { file, contentEl } = this.view;
    const isSame = file === this.file;
    const findings = file ? this.readings.findings(file) : [];
    const hasFailed = isSame && this.element.parentElement && this.host.check.problem;
    if (!isSame || JSON.stringify(findings) !== JSON.stringify(this.findings)) {
      [this.file, this.findings] = [file, findings];
      this.drawCounts();
      this.unfold(isSame && this.isUnfolded);
    }
    this.drawReview(this.view.getViewData());
    if (!(file && (findings.length || this.readings.memory(file) || hasFailed))) {
      this.element.remove();
    } else if (!this.element.parentElement) {
      contentEl.before(this.element);
    }
  }
  drawReview(text) {
    this.reviewEl.setText(this.file ? this.review(this.file, text) : "");
  }
  review(file, text) {
    const { problem } = this.host.check;
    if (problem) return `Not checked. ${problem}`;
    const note = this.readings.memory(file);
    if (!note) return "";
    const isAsChecked = this.readings.isAnswered(file) && this.readings.of(file)?.text === plain(text);
    if (!isAsChecked) return "Changed since the last check";
    return describeReview(
      note,
      this.findings.some(({ places }) => places?.length)
    );
  }
  drawCounts() {
    const { toggleEl, actionsEl, host, findings } = this;
    const isError = findings.some(({ severity }) => severity === "error");
    toggleEl.className = `clickable-icon vaultkit-banner-toggle${isError ? " is-error" : ""}`;
    const faults = findings.filter((one) => !awaitsAgent(one));
    toggleEl.toggle(findings.length > 0);
    toggleEl.empty();
    (0, import_obsidian23.setIcon)(toggleEl, "chevron-right");
    toggleEl.createSpan({ text: summarize2(faults) || "The agent lacks this text" });
    actionsEl.empty();
    const conflict = findings.find(({ code }) => code === CONFLICT);
    if (conflict) {
      button(actionsEl, "Compare versions", () => settleConflict(host, conflict)).addClass(
        "mod-cta"
      );
    }
    const path = findings.find(awaitsAgent)?.path;
    if (path) {
      button(actionsEl, "Save and give to agent", () => giveToAgent(host, [path])).addClass(
        "mod-cta"
      );
    }
    if (findings.some(isMendable)) {
      button(actionsEl, "Fix all in this note", () => fixAll(host, findings));
    }
  }
  unfold(isUnfolded) {
    const { cardsEl, findings } = this;
    const { scrollTop } = cardsEl;
    const hadFocus = cardsEl.contains(cardsEl.doc.activeElement);
    this.isUnfolded = isUnfolded && findings.length > 0;
    this.toggleEl.setAttr("aria-expanded", String(this.isUnfolded));
    cardsEl.empty();
    if (this.isUnfolded) drawFindings(cardsEl, this.host, findings);
    cardsEl.scrollTop = scrollTop;
    if (hadFocus) this.toggleEl.focus();
  }
};

// src/editor/underlines.ts
var import_state2 = require("@codemirror/state");
var import_view = require("@codemirror/view");
var import_obsidian24 = require("obsidian");

// src/editor/marks.ts
var import_state = require("@codemirror/state");
var LETTER = /[\p{L}\p{N}_]/u;
var Marks = class {
  /** `doc` may have been edited since the reading, or be a part of the note. */
  constructor({ text, findings }, doc) {
    __publicField(this, "doc", doc);
    __publicField(this, "checked");
    __publicField(this, "checkedLines");
    __publicField(this, "claims", []);
    this.checked = import_state.Text.of(text.split("\n"));
    this.checkedLines = lineStarts(this.checked);
    for (const finding of findings) {
      for (const place2 of finding.places ?? []) {
        const from = find(this.checked, place2);
        if (from === null) continue;
        const claim = { finding, words: place2.text, origin: from, from, homes: /* @__PURE__ */ new Map() };
        this.remember(claim, this.checked);
        this.claims.push(claim);
      }
    }
    const { length } = this.checked;
    this.doc = this.checked;
    this.follow(import_state.ChangeSet.of({ from: 0, to: length, insert: doc }, length), doc);
  }
  /** In the order of the text. */
  all() {
    return this.claims.flatMap(
      ({ finding, words, from }) => from === null ? [] : [{ finding, from, to: from + words.length }]
    ).sort((one, other) => one.from - other.from);
  }
  follow(changes, doc) {
    const before = this.doc;
    this.doc = doc;
    if (this.claims.length === 0) return;
    const isAsChecked = doc.eq(this.checked);
    const narrow = narrowed(changes, before);
    let starts;
    for (const claim of this.claims) {
      if (isAsChecked) {
        claim.from = claim.origin;
        continue;
      }
      const moved = move(claim, narrow, before, doc);
      if (moved === null) this.remember(claim, before);
      claim.from = moved ?? findHome(claim, doc, starts ??= lineStarts(doc));
    }
  }
  remember({ from, origin, homes }, doc) {
    if (from === null || this.checkedLines.get(this.checked.lineAt(origin).text) === null) return;
    const line = doc.lineAt(from);
    homes.set(line.text, from - line.from);
  }
};
function find(doc, { line, column, text }) {
  if (!text || line < 1 || line > doc.lines) return null;
  const { from, text: whole } = doc.line(line);
  const start = from + [...whole].slice(0, column - 1).join("").length;
  return holds(doc, start, text) ? start : null;
}
function holds(doc, from, words) {
  return doc.sliceString(from, from + words.length) === words;
}
function move({ from, words }, changes, before, doc) {
  if (from === null) return null;
  const to = from + words.length;
  const [start, end] = [changes.mapPos(from, 1), changes.mapPos(to, -1)];
  if (!changes.touchesRange(from, to)) return start;
  const isJoined = (old, now) => isLetter(doc, now) && !isLetter(before, old);
  if (isJoined(from - 1, start - 1) || isJoined(to, end)) return null;
  return end - start === words.length && holds(doc, start, words) ? start : null;
}
function isLetter(doc, position) {
  return position >= 0 && LETTER.test(doc.sliceString(position, position + 1));
}
function findHome(claim, doc, starts) {
  for (const [line, offset] of claim.homes) {
    const start = starts.get(line) ?? null;
    if (start !== null && holds(doc, start + offset, claim.words)) return start + offset;
  }
  return null;
}
function lineStarts(doc) {
  const starts = /* @__PURE__ */ new Map();
  let position = 0;
  for (const line of doc.iterLines()) {
    starts.set(line, starts.has(line) ? null : position);
    position += line.length + 1;
  }
  return starts;
}
function narrowed(changes, before) {
  const parts = [];
  changes.iterChanges((from, to, _start, _end, inserted) => {
    const [old, now] = [before.sliceString(from, to), inserted.toString()];
    const most = Math.min(old.length, now.length);
    let [head, tail] = [0, 0];
    while (head < most && old[head] === now[head]) head++;
    while (head + tail < most && old[old.length - 1 - tail] === now[now.length - 1 - tail]) tail++;
    parts.push({ from: from + head, to: to - tail, insert: now.slice(head, now.length - tail) });
  });
  return import_state.ChangeSet.of(parts, before.length);
}

// src/editor/underlines.ts
var KINDS = {
  "false-claim": "false",
  contradiction: "false",
  "evidence-changed": "due",
  "needs-review": "due"
};
var BELOW_THE_LINE = { x: 0, y: 4 };
var pin = import_state2.StateEffect.define();
var CLOSE = { effects: [pin.of(null), import_view.closeHoverTooltips] };
var pinned = import_state2.StateField.define({
  create: () => null,
  update(card, { effects, docChanged, selection }) {
    for (const effect of effects) if (effect.is(pin)) return effect.value;
    return docChanged || selection ? null : card;
  },
  provide: (field) => import_view.showTooltip.from(field)
});
var Underliner = class {
  constructor(view, readings) {
    __publicField(this, "view", view);
    __publicField(this, "readings", readings);
    __publicField(this, "decorations", import_view.Decoration.none);
    __publicField(this, "marks", []);
    __publicField(this, "reading");
    __publicField(this, "tracked");
    __publicField(this, "listener");
    this.listener = readings.events.on("changed", () => {
      if (this.latest() !== this.reading) view.dispatch({});
    });
    this.place();
  }
  update({ docChanged, changes, state }) {
    if (this.latest() !== this.reading) this.place();
    else if (docChanged) {
      this.tracked?.follow(changes, state.doc);
      this.draw();
    }
  }
  destroy() {
    this.readings.events.offref(this.listener);
  }
  latest() {
    return this.readings.of(this.view.state.field(import_obsidian24.editorInfoField, false)?.file);
  }
  place() {
    this.reading = this.latest();
    this.tracked = this.reading?.findings.length ? new Marks(this.reading, this.view.state.doc) : void 0;
    this.draw();
  }
  draw() {
    this.marks = this.tracked?.all() ?? [];
    const ranges = this.marks.map(({ finding, from, to }) => {
      const kind = KINDS[finding.code] ?? "stale";
      return import_view.Decoration.mark({ class: `vaultkit-claim vaultkit-claim-${kind}` }).range(from, to);
    });
    this.decorations = import_view.Decoration.set(ranges, true);
  }
};
var Underlines = class {
  constructor(host, readings) {
    __publicField(this, "host", host);
    __publicField(this, "extension");
    __publicField(this, "underliner");
    this.underliner = import_view.ViewPlugin.define((view) => new Underliner(view, readings), {
      decorations: ({ decorations }) => decorations
    });
    this.extension = [
      this.underliner,
      pinned,
      (0, import_view.hoverTooltip)((view, position, side) => this.hover(view, position, side), {
        hideOnChange: true
      }),
      // A leaf cuts off what sticks out of it.
      import_state2.Prec.low((0, import_view.tooltips)({ tooltipSpace: ({ dom }) => room(dom) })),
      import_state2.Prec.high(import_view.keymap.of([{ key: "Escape", run: unpin }]))
    ];
  }
  marks(view) {
    return view.plugin(this.underliner)?.marks ?? [];
  }
  atCursor(view) {
    const { head } = view.state.selection.main;
    return this.marks(view).filter(({ from, to }) => from <= head && head <= to);
  }
  /** Move the cursor to the next mark or the one before, around the note's end, and open its card. */
  step(view, direction) {
    const { head } = view.state.selection.main;
    const starts = this.marks(view).map(({ from }) => from);
    if (direction < 0) starts.reverse();
    const anchor = starts.find((from) => (from - head) * direction > 0) ?? starts[0];
    if (anchor === void 0) return;
    view.dispatch({ selection: { anchor }, scrollIntoView: true });
    view.focus();
    this.open(view, false);
  }
  open(view, takesFocus) {
    const card = this.card(this.atCursor(view), takesFocus);
    view.dispatch({ effects: [pin.of(card), import_view.closeHoverTooltips] });
  }
  hover(view, position, side) {
    const point = position + side / 2;
    const card = this.card(this.marks(view).filter(({ from, to }) => from < point && point < to));
    return card?.pos === view.state.field(pinned)?.pos ? null : card;
  }
  card(marks, takesFocus = false) {
    if (marks.length === 0) return null;
    const create = (view) => {
      const attr = { tabindex: -1 };
      const dom = createDiv({ cls: "vaultkit-hover", attr });
      drawFindings(dom, this.host, [...new Set(marks.map(({ finding }) => finding))]);
      const close = () => {
        view.dispatch(CLOSE);
        view.focus();
      };
      dom.addEventListener("keydown", ({ key }) => key === "Escape" && close());
      dom.querySelectorAll("button").forEach((button2) => button2.addEventListener("click", close));
      const focus = () => (dom.querySelector("button") ?? dom).focus({ preventScroll: true });
      return { dom, offset: BELOW_THE_LINE, mount: takesFocus ? focus : void 0 };
    };
    const pos = Math.max(...marks.map(({ from }) => from));
    return { pos, end: Math.min(...marks.map(({ to }) => to)), create };
  }
};
function unpin(view) {
  const isOpen = view.state.field(pinned) !== null;
  if (isOpen) view.dispatch(CLOSE);
  return isOpen;
}
function room(editor) {
  return (editor.closest(".view-content") ?? editor.doc.body).getBoundingClientRect();
}

// src/editor/index.ts
function addToEditors(plugin, host) {
  const { workspace } = plugin.app;
  const readings = new Readings(host);
  const underlines = new Underlines(host, readings);
  plugin.registerEditorExtension(underlines.extension);
  workspace.onLayoutReady(() => {
    plugin.addChild(new Banners(host, readings));
    plugin.addChild(readings);
  });
  const add = (id, name, marks, act) => plugin.addCommand({
    id,
    name,
    checkCallback: (checking) => {
      const view = workspace.getActiveViewOfType(import_obsidian25.MarkdownView);
      const editor = view?.getMode() === "source" && import_view2.EditorView.findFromDOM(view.contentEl);
      if (!editor || marks(editor).length === 0) return false;
      if (!checking) act(editor);
      return true;
    }
  });
  const all = (editor) => underlines.marks(editor);
  add("next-finding", "Go to next finding", all, (editor) => underlines.step(editor, 1));
  add("previous-finding", "Go to previous finding", all, (editor) => underlines.step(editor, -1));
  add(
    "show-finding",
    "Show finding at the cursor",
    (editor) => underlines.atCursor(editor),
    (editor) => underlines.open(editor, true)
  );
}

// src/pane/index.ts
var import_obsidian28 = require("obsidian");

// src/pane/view.ts
var import_obsidian27 = require("obsidian");

// src/ui/overview.ts
var import_obsidian26 = require("obsidian");
var FIRST_ROWS = 5;
function summarizeOverview(overview) {
  const { threads, questions, proposals, findings, repositories } = overview;
  const held = repositories.filter((work) => work.unpushed || work.uncommitted);
  const counts = {
    "sync problem": findings.length,
    "stranded checkout": held.length,
    "open thread": threads.length,
    question: questions.length,
    proposal: proposals.length
  };
  const parts = Object.entries(counts).flatMap(([noun, n]) => n ? [plural(n, noun)] : []);
  if (parts.length) return `${parts.join(", ")}.`;
  if (overview.warnings.length) return "Not everything was read. In the rest, nothing is open.";
  return "Nothing is open or waiting.";
}
function drawOverview(pane, host, overview, paging) {
  const parent = pane.createDiv("vaultkit-overview");
  const section = (title, severity, items, draw2, isOpen = true) => {
    if (items.length === 0) return;
    const element = group(parent, title, items.length, severity);
    element.open = isOpen;
    pagedList(element, items, (row, item) => draw2(row, host, item), paging(title, FIRST_ROWS));
  };
  const { threads, questions, proposals, sessions, projects, repositories, repeated } = overview;
  const stranded = repositories.filter(
    (work) => work.uncommitted > 0 || work.unpushed !== 0 && !work.is_kept_local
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
function drawWork(row, _, work) {
  const { project, machine, branch, unpushed, uncommitted, path, committed, seen } = work;
  row.dataset.anchor = JSON.stringify([machine, path, branch]);
  const heading = row.createDiv();
  heading.createEl("strong", { text: project });
  heading.createSpan({ text: ` on ${branch || "a detached HEAD"}`, cls: "vaultkit-muted" });
  const amounts = [
    unpushed === null && !work.is_kept_local && "Whether it is pushed is unknown",
    unpushed && plural(unpushed, "unpushed commit"),
    uncommitted && plural(uncommitted, "uncommitted file"),
    !work.has_remote && "no remote"
  ];
  row.createDiv({ text: amounts.filter(Boolean).join(", ") });
  const times = [
    committed && `last commit ${ago(committed)}`,
    !work.is_here && `seen ${ago(seen)}`
  ];
  drawDetails(row, [path, ...times]);
}
function describeReading(repositories) {
  const checkouts = repositories.filter((work) => work.is_checked_out);
  const counts = [...new Set(checkouts.map((work) => work.machine))].map((machine) => {
    const own = checkouts.filter((work) => work.machine === machine);
    const seen = Math.max(...own.map((work) => Date.parse(work.seen)));
    return `${own.length} ${own[0]?.is_here ? "here" : `on ${machine}, ${ago(seen)}`}`;
  });
  return counts.length ? `Checkouts read: ${counts.join("; ")}.` : "";
}
function ago(time) {
  const minutes = Math.floor((Date.now() - new Date(time).getTime()) / 6e4);
  if (minutes < -60) return `at ${new Date(time).toLocaleString()} by its own clock`;
  if (minutes < 1) return "just now";
  if (minutes < 120) return `${plural(minutes, "minute")} ago`;
  const hours = Math.floor(minutes / 60);
  return `${hours < 48 ? plural(hours, "hour") : plural(Math.floor(hours / 24), "day")} ago`;
}
function drawThread(row, host, thread) {
  const { project, path, task, date, branch, machine, next, blockers } = thread;
  row.dataset.anchor = path;
  noteLink(row, host, path).setText(task);
  if (thread.is_blocked) row.createDiv({ text: `Blocked by: ${blockers}` });
  const [commit2] = thread.overtaken_by;
  if (commit2) row.createDiv({ text: `Probably overtaken: \u201C${next}\u201D (${commit2})` });
  else if (next) row.createDiv({ text: `Next: ${next}` });
  const [perhaps] = thread.maybe_overtaken_by;
  const doubt = `Whether that still stands is unknown: what it names was changed by ${perhaps}`;
  if (perhaps) row.createDiv({ text: doubt });
  drawDetails(row, [project, date, branch, machine]);
  button(
    row,
    "Close",
    () => askForText(host, {
      title: `Close \u201C${task}\u201D?`,
      label: "Why? The handoff itself stays as it is.",
      yes: "Close the thread",
      onYes: (reason) => host.write(["close", `--reason=${reason}`, "--", path], () => `Closed ${task}.`)
    })
  );
}
function drawQuestion(row, host, question) {
  const { project, repo, id, text, date, machine } = question;
  row.createDiv({ text });
  drawDetails(row, [project, id, date, machine]);
  button(
    row,
    "Answer",
    () => askForText(host, {
      title: `Answer ${id} in ${project}`,
      label: text,
      yes: "Send",
      onYes: (answer) => host.write(["answer", `--repo=${repo}`, "--", id, "-"], () => `Answered ${id}.`, answer)
    })
  );
}
function drawSession(row, host, session) {
  noteLink(row, host, session.path).setText(session.title);
  drawDetails(row, [session.project, session.date]);
}
function drawHealth(row, host, { project, findings }) {
  drawProject(row, host, project, summarize2(findings));
}
function drawUnread(row, host, { project, coverage, repo }) {
  const counts = ["due", "unreviewed"].filter((state) => coverage[state] > 0);
  drawProject(row, host, project, counts.map((state) => `${coverage[state]} ${state}`).join(", "));
  if (repo)
    iconButton(row, "book-open-check", `Review ${project}`, () => reviewMemory(host, { repo }));
}
function drawProject(row, host, project, counts) {
  row.addClass("vaultkit-tally");
  const link2 = row.createEl("a", { text: project, href: "#", cls: "vaultkit-path" });
  link2.addEventListener("auxclick", (event) => event.preventDefault());
  link2.addEventListener("click", (event) => {
    event.preventDefault();
    void showPane(host, "findings", project);
  });
  drawDetails(row, [counts]);
}
function drawRepeated(row, host, fact) {
  const { title, projects, notes, command, taken_from } = fact;
  noteLink(row, host, notes[0] ?? "").setText(title);
  drawDetails(row, projects);
  const caution = taken_from && ` The copies differ, and it takes ${taken_from}'s.`;
  row.createDiv({ text: `One command stores it for every project.${caution}` });
  button(
    row,
    "Copy the command",
    () => host.attempt("Copying", async () => {
      await row.win.navigator.clipboard.writeText(command);
      new import_obsidian26.Notice("Copied. Read the notes before you run it.");
    })
  );
}
function drawDetails(row, details) {
  row.createDiv({ text: details.filter(Boolean).join(" \xB7 "), cls: "vaultkit-details" });
}

// src/pane/position.ts
var KEY = "vaultkit-pane";
var MAX_ENTRIES = 500;
var PAGE2 = 20;
var Position = class {
  constructor(app) {
    __publicField(this, "app", app);
    __publicField(this, "tab");
    __publicField(this, "filter");
    /** Whether each group or row is open. */
    __publicField(this, "folds");
    /** How many items each list shows, if "Show more" was pressed. */
    __publicField(this, "lengths");
    __publicField(this, "scrolls");
    const found = app.loadLocalStorage(KEY);
    const stored = found?.format === 1 ? found : null;
    this.tab = stored?.tab ?? "findings";
    this.filter = stored?.filter ?? "";
    this.folds = new Map(stored?.folds);
    this.lengths = new Map(stored?.lengths);
    this.scrolls = stored?.scrolls ?? {};
  }
  get list() {
    return this.tab === "findings" && this.filter ? "filtered" : this.tab;
  }
  save() {
    const { tab, filter, scrolls } = this;
    const folds = [...this.folds].slice(-MAX_ENTRIES);
    const lengths = [...this.lengths].slice(-MAX_ENTRIES);
    const stored = { format: 1, tab, filter, folds, lengths, scrolls };
    this.app.saveLocalStorage(KEY, stored);
  }
  /** Open or close an element as the user left it, and remember what they do with it. */
  keepFold(element, key, isOpenAtFirst) {
    element.open = this.folds.get(key) ?? isOpenAtFirst;
    onFold(element, () => {
      this.folds.delete(key);
      this.folds.set(key, element.open);
      this.save();
    });
  }
  /** Give a list the length that the user left it at, or else `first`. */
  paging(key, first) {
    const onMore = (length) => {
      this.lengths.set(key, length);
      this.save();
    };
    return { page: PAGE2, first: this.lengths.get(key) ?? first, onMore };
  }
  recordScroll(list) {
    const { top, bottom } = list.getBoundingClientRect();
    const rank = (row) => row.querySelector("[data-anchor]") ? 2 : Number(!row.hasAttribute("open"));
    const ranked = [...anchors(list)].sort(([, one], [, other]) => rank(one) - rank(other));
    const rows = ranked.flatMap(([key, row]) => {
      const box = row.getBoundingClientRect();
      const isInSight = box.height > 0 && box.bottom > top && box.top < bottom;
      return isInSight ? [[key, box.top - top]] : [];
    });
    this.scrolls[this.list] = { top: list.scrollTop, rows };
  }
  /** A new filter starts at the top, and clearing it returns to the place before. */
  setFilter(filter) {
    if (filter !== this.filter) delete this.scrolls.filtered;
    this.filter = filter;
  }
  /** Put the first row that is still there where it was, whatever came or went above it. */
  restoreScroll(list) {
    const { top = 0, rows = [] } = this.scrolls[this.list] ?? {};
    const present = anchors(list);
    list.scrollTop = top;
    for (const [key, offset] of top > 0 ? rows : []) {
      const box = present.get(key)?.getBoundingClientRect();
      if (!box) continue;
      list.scrollTop += box.top - list.getBoundingClientRect().top - offset;
      return;
    }
  }
};
function onFold(element, act) {
  new MutationObserver(act).observe(element, { attributeFilter: ["open"] });
}
function anchors(list) {
  const rows = [...list.querySelectorAll("[data-anchor]")];
  const shown = rows.filter((row) => !row.parentElement?.closest("details:not([open])"));
  return new Map(shown.map((row) => [row.dataset.anchor ?? "", row]));
}

// src/pane/grouping.ts
var FEW = 3;
function groupFindings({ findings, memory }, filter) {
  const words = fold(filter).split(/\s+/).filter(Boolean);
  const matches = (...parts) => {
    const text = fold(parts.join("\n"));
    return words.every((word) => text.includes(word));
  };
  const groups = /* @__PURE__ */ new Map();
  const groupOf = (project) => {
    const group2 = groups.get(project) ?? { project, rows: [] };
    groups.set(project, group2);
    return group2;
  };
  const rows = /* @__PURE__ */ new Map();
  const isShared = !words.length && findings.filter(({ code }) => code === UNLINKED).length > FEW;
  for (const finding of findings) {
    const { project = "", code, title, severity, message, target } = finding;
    const texts = [project, finding.path, code, title, SEVERITIES[severity], message, target];
    if (words.length && !matches(...texts)) continue;
    const path = isShared && code === UNLINKED ? null : finding.path;
    const key = JSON.stringify([project, path ?? code]);
    const known = rows.get(key);
    if (known) {
      known.findings.push(finding);
    } else {
      const row = { key, path, findings: [finding] };
      rows.set(key, row);
      groupOf(project).rows.push(row);
    }
  }
  for (const one of memory) {
    if (groups.has(one.project) || matches(one.project)) groupOf(one.project).memory = one;
  }
  return [...groups.values()];
}
var Urgency = class {
  constructor() {
    __publicField(this, "highest", /* @__PURE__ */ new Map());
  }
  sort(groups, { findings }) {
    const kindOf = (one) => one ? `${one.severity} ${one.code}` : "";
    const kinds = [.../* @__PURE__ */ new Set([...findings.map(kindOf), ""])];
    const sort = (items, keyOf, of) => {
      const ranked = items.map((item) => {
        const [key, own] = [keyOf(item), of(item)];
        const urgent = own.filter(isUrgent).length;
        const count = Math.max(urgent, this.highest.get(key) ?? 0);
        this.highest.set(key, count);
        return { item, kind: kinds.indexOf(kindOf(own[0])), count };
      });
      ranked.sort((one, other) => one.kind - other.kind || other.count - one.count);
      ranked.forEach(({ item }, index) => items[index] = item);
    };
    sort(groups, ({ project }) => project, findingsOf);
    for (const { rows } of groups)
      sort(
        rows,
        ({ key }) => key,
        (row) => row.findings
      );
  }
};
function isUrgent({ severity }) {
  return severity !== "info";
}
function findingsOf({ rows }) {
  return rows.flatMap((row) => row.findings);
}
function fold(text) {
  return text.normalize().toLowerCase();
}

// src/pane/projects.ts
var OPEN_GROUPS = 3;
var STATES = ["verified", "false", "due", "unreviewed", "uncheckable"];
var ProjectList = class {
  constructor(host, position) {
    __publicField(this, "host", host);
    __publicField(this, "position", position);
    __publicField(this, "urgency", new Urgency());
  }
  draw(parent, checked) {
    const { filter } = this.position;
    const groups = groupFindings(checked, filter);
    this.urgency.sort(groups, checked);
    groups.forEach((group2, index) => this.drawGroup(parent, group2, index < OPEN_GROUPS));
    if (groups.length === 0 && filter.trim()) {
      parent.createDiv({ text: "Nothing matches the filter.", cls: "vaultkit-empty" });
    }
  }
  drawGroup(parent, group2, isAmongFirst) {
    const { project, memory, rows } = group2;
    const findings = findingsOf(group2);
    const element = parent.createEl("details", "vaultkit-project");
    const heading = element.createEl("summary", { attr: { "data-focus": project } });
    const line = heading.createDiv("vaultkit-heading");
    line.createSpan({ text: project || "Vault", cls: "vaultkit-name" });
    drawCounts(line, findings);
    if (memory) drawCoverage(heading, memory.coverage);
    const key = JSON.stringify([this.position.filter.trim(), project]);
    const { folds } = this.position;
    if (isAmongFirst && rows.length > 0 && !folds.has(key) && !this.position.filter) {
      folds.set(key, true);
    }
    this.whenOpen(element, key, isAmongFirst && rows.length > 0, (body) => {
      if (rows.length === 0) {
        body.createDiv({ text: "The rules found nothing.", cls: "vaultkit-empty" });
      }
      const tools = body.createDiv("vaultkit-row vaultkit-tools");
      this.drawFixAll(
        tools,
        findings,
        project && !this.position.filter ? "in this project" : "in these notes"
      );
      if (memory?.repo && memory.coverage.due + memory.coverage.unreviewed > 0) {
        const { repo } = memory;
        button(tools, "Review\u2026", () => reviewMemory(this.host, { repo }));
      }
      if (!this.position.filter && findings.filter(({ code }) => code === UNLINKED).length > 1) {
        button(tools, "Link all", () => link(this.host));
      }
      const draw2 = (item, row) => this.drawRow(item, row, rows);
      pagedList(body, rows, draw2, this.position.paging(key, PAGE2));
    });
  }
  drawRow(item, { key, path, findings }, rows) {
    const [first] = findings;
    const anchor = { "data-anchor": `${key} ${first.code}` };
    const element = item.createEl("details", { cls: "vaultkit-note", attr: anchor });
    const heading = element.createEl("summary", { attr: { "data-focus": key } });
    const line = heading.createDiv("vaultkit-heading");
    const name = line.createSpan("vaultkit-name");
    const { title } = first;
    if (path) {
      const shown = noteLink(name, this.host, path, first.line);
      const hasTwin = rows.some(
        (row) => row.key !== key && ending(row.path, 1) === ending(path, 1)
      );
      shown.setText(ending(path, hasTwin ? 2 : 1));
      name.createSpan({ text: title, cls: "vaultkit-reason" });
    } else {
      name.createSpan({ text: title, cls: "vaultkit-path" });
    }
    drawCounts(line, findings);
    if (path) {
      iconButton(
        line,
        "more-horizontal",
        "More actions",
        (event) => showNoteMenu(event, this.host, path, first.line)
      );
    }
    this.whenOpen(element, key, false, (body) => {
      if (path) body.createDiv({ text: path, cls: "vaultkit-muted vaultkit-whole-path" });
      this.drawFixAll(body.createDiv("vaultkit-row vaultkit-tools"), findings, "in this note");
      const draw2 = (card, one) => {
        if (one.path && !path) noteLink(card, this.host, one.path).setText(ending(one.path, 1));
        drawFinding(card, this.host, one, title);
      };
      const shown = Math.min(findings.filter(isUrgent).length || PAGE2, PAGE2);
      pagedList(body, findings, draw2, this.position.paging(key, shown));
    });
  }
  drawFixAll(parent, findings, where) {
    if (findings.filter(isMendable).length < 2) return;
    button(parent, `Fix all ${where}`, () => fixAll(this.host, findings));
  }
  /** What is folded is not drawn, so thousands of findings cost no more than a screen of them. */
  whenOpen(element, key, isOpenAtFirst, draw2) {
    const body = element.createDiv("vaultkit-body");
    const fill = () => element.open && body.childElementCount === 0 && draw2(body);
    this.position.keepFold(element, key, isOpenAtFirst);
    onFold(element, fill);
    fill();
  }
};
function ending(path, parts) {
  return path?.replace(/\.md$/, "").split("/").slice(-parts).join("/") ?? "";
}
function drawCounts(parent, findings) {
  const severity = findings[0]?.severity;
  if (!severity) return;
  const urgent = findings.filter(isUrgent);
  parent.createSpan({
    text: (urgent.length || findings.length).toLocaleString("en"),
    cls: `vaultkit-badge vaultkit-${severity}`,
    attr: { "aria-label": summarize2(findings) }
  });
}
function drawCoverage(parent, coverage) {
  const states = STATES.filter((state) => coverage[state] > 0);
  if (states.length === 0) return;
  const line = parent.createDiv("vaultkit-coverage");
  const bar = line.createDiv({
    cls: "vaultkit-bar",
    attr: { role: "img", "aria-label": describeCoverage(coverage) }
  });
  for (const state of states) {
    bar.createSpan(`vaultkit-bar-${state}`).setCssProps({ "--count": String(coverage[state]) });
  }
  const counts = states.map((state) => `${coverage[state].toLocaleString("en")}\xA0${state}`);
  line.createSpan({ text: counts.join(", ") });
}

// src/pane/view.ts
var PANE = "vaultkit-findings";
var TABS = { findings: "Findings", overview: "Overview" };
var SAVE_MS = 300;
var Pane = class extends import_obsidian27.ItemView {
  constructor(leaf, host) {
    super(leaf);
    __publicField(this, "host", host);
    __publicField(this, "position");
    __publicField(this, "projects");
    __publicField(this, "tabEls", /* @__PURE__ */ new Map());
    __publicField(this, "summaryEl", createDiv({ cls: "vaultkit-summary", attr: { role: "status" } }));
    __publicField(this, "filterEl", createEl("input", {
      type: "search",
      attr: { placeholder: "Filter by note, project or words", "aria-label": "Filter" }
    }));
    __publicField(this, "listEl", createDiv("vaultkit-scroller"));
    __publicField(this, "saveSoon", (0, import_obsidian27.debounce)(() => this.position.save(), SAVE_MS, true));
    /** What the list was drawn from. An equal answer leaves it, and the user's selection, alone. */
    __publicField(this, "drawn", "");
    __publicField(this, "wasShown", false);
    this.position = new Position(host.app);
    this.projects = new ProjectList(host, this.position);
  }
  getViewType() {
    return PANE;
  }
  getDisplayText() {
    return "Vaultkit";
  }
  getIcon() {
    return "list-checks";
  }
  onOpen() {
    const { host, position, filterEl, listEl } = this;
    this.contentEl.addClass("vaultkit-pane");
    const header = this.contentEl.createDiv("vaultkit-header");
    this.drawToolbar(header.createDiv("vaultkit-toolbar"));
    header.append(this.summaryEl, filterEl);
    this.contentEl.append(listEl);
    filterEl.value = position.filter;
    this.registerDomEvent(filterEl, "input", () => this.turnTo("findings", filterEl.value));
    this.registerDomEvent(listEl, "scroll", () => this.recordScroll());
    for (const live of [host.check, host.overview]) {
      this.registerEvent(live.on("asked", () => this.contentEl.addClass("vaultkit-busy")));
      this.registerEvent(
        live.on("answered", () => {
          this.keepPlace();
          this.draw();
        })
      );
    }
    this.registerEvent(host.on("changed", () => this.follow()));
    this.draw();
    this.app.workspace.onLayoutReady(() => this.follow());
    return Promise.resolve();
  }
  onClose() {
    this.keepPlace();
    this.saveSoon.cancel();
    this.position.save();
    return Promise.resolve();
  }
  /** Obsidian calls this when a hidden pane comes into sight, by when it has lost its scroll. */
  onResize() {
    const isShown = this.contentEl.isShown();
    if (isShown && !this.wasShown) {
      this.position.restoreScroll(this.listEl);
      this.app.workspace.onLayoutReady(() => this.follow());
    }
    this.wasShown = isShown;
  }
  turnTo(tab, filter = this.position.filter) {
    const { position } = this;
    this.keepPlace();
    position.tab = tab;
    position.setFilter(filter);
    this.filterEl.value = filter;
    this.saveSoon();
    this.draw();
  }
  async refresh() {
    await saveEditors(this.app);
    await this.live().refresh();
  }
  /** The summary with its warnings, or why there is none. */
  outcome() {
    const { reply, problem } = this.live();
    return reply ? [this.summary(), ...reply.warnings].join("\n") : problem;
  }
  live() {
    return this.position.tab === "overview" ? this.host.overview : this.host.check;
  }
  follow() {
    if (this.contentEl.isShown()) void this.live().update();
  }
  drawToolbar(toolbar) {
    for (const tab of ["findings", "overview"]) {
      const element = button(toolbar, TABS[tab], () => {
        this.turnTo(tab);
        this.follow();
      });
      element.addClass("vaultkit-tab");
      this.tabEls.set(tab, element);
    }
    iconButton(toolbar, "refresh-cw", "Check again", () => this.refresh()).addClass(
      "vaultkit-again"
    );
    iconButton(toolbar, "more-horizontal", "More actions", (event) => {
      const menu = new import_obsidian27.Menu();
      const add = (title, icon, act) => menu.addItem((item) => item.setTitle(title).setIcon(icon).onClick(act));
      add("Review memory with your agent\u2026", "bot", () => reviewMemory(this.host, {}));
      add("Show unlinked sessions", "git-fork", () => showGraph(this.host));
      add("Fix all in the vault\u2026", "wrench", () => mend(this.host, ["fix"]));
      add("Fold all", "chevrons-down-up", () => {
        for (const element of this.listEl.querySelectorAll("details")) element.open = false;
      });
      showMenu(menu, event);
    });
  }
  summary() {
    const { check, overview } = this.host;
    const isOverview = this.position.tab === "overview";
    const verdict = isOverview ? overview.reply && summarizeOverview(overview.reply) : check.reply && summarizeCheck(check.reply);
    if (!verdict) return this.live().problem ? "" : "Checking\u2026";
    return `${verdict} ${describeCoverage(this.live().reply?.coverage)}`.trim();
  }
  draw() {
    const { host, position, listEl } = this;
    const { reply, problem, isRunning } = this.live();
    for (const [tab, element] of this.tabEls) element.setAttr("aria-pressed", tab === position.tab);
    this.contentEl.toggleClass("vaultkit-busy", isRunning);
    this.filterEl.hidden = position.tab !== "findings";
    const source = JSON.stringify([position.tab, position.filter, reply, problem]);
    if (source === this.drawn) return;
    this.drawn = source;
    const focused = listEl.ownerDocument.activeElement?.closest(".vaultkit-scroller details");
    const focus = focused?.querySelector("summary")?.dataset.focus;
    this.summaryEl.setText(this.summary());
    listEl.empty();
    problemBox(listEl, reply?.warnings.join("\n") ?? problem);
    if (position.tab === "findings") {
      if (host.check.reply) this.projects.draw(listEl, host.check.reply);
    } else if (host.overview.reply) {
      drawOverview(listEl, host, host.overview.reply, (key, first) => position.paging(key, first));
      for (const group2 of listEl.querySelectorAll("details[data-anchor]")) {
        position.keepFold(group2, group2.dataset.anchor ?? "", group2.open);
      }
    }
    position.restoreScroll(listEl);
    for (const heading of focus === void 0 ? [] : listEl.querySelectorAll("summary")) {
      if (heading.dataset.focus === focus) heading.focus({ preventScroll: true });
    }
  }
  /** Call before the list goes. A scroll is reported a frame late, and a fold moves rows too. */
  keepPlace() {
    if (this.listEl.scrollTop > 0) this.recordScroll();
  }
  /** A list that is hidden, or empty for the moment, scrolls to its top by itself. */
  recordScroll() {
    if (!this.live().reply || !this.contentEl.isShown()) return;
    this.position.recordScroll(this.listEl);
    this.saveSoon();
  }
};
function summarizeCheck({ findings, warnings }) {
  if (findings.length > 0) return `Found ${summarize2(findings)}.`;
  if (warnings.length > 0) return "Not everything was checked. Nothing was found in the rest.";
  return "The rules found nothing.";
}

// src/pane/index.ts
function addPane(plugin, host) {
  plugin.registerView(PANE, (leaf) => new Pane(leaf, host));
  const add = (id, name, tab) => plugin.addCommand({
    id,
    name,
    callback: () => host.attempt(
      tab === "overview" ? "Reading the overview" : "Checking the vault",
      async () => {
        const pane = await showPane(host, tab);
        if (pane) new import_obsidian28.Notice(pane.outcome());
      }
    )
  });
  add("overview", "Show overview", "overview");
  add("check", "Check vault", "findings");
}
async function showPane(host, tab, filter) {
  const leaf = await host.app.workspace.ensureSideLeaf(PANE, "right", { reveal: true });
  await leaf.loadIfDeferred();
  const pane = leaf.view instanceof Pane ? leaf.view : null;
  pane?.turnTo(tab, filter);
  await pane?.refresh();
  return pane;
}

// src/preferences.ts
var PATH_KEY = "vaultkit-path";
var SECONDS_KEY = "vaultkit-seconds";
var PROFILE_KEY = "vaultkit-profile";
var DEFAULT_SECONDS = 180;
var MAX_SECONDS = 86400;
var Preferences = class {
  constructor(app) {
    __publicField(this, "app", app);
  }
  get path() {
    return this.load(PATH_KEY);
  }
  set path(value) {
    this.app.saveLocalStorage(PATH_KEY, value.trim().replace(/^(["'])(.*)\1$/, "$2"));
  }
  get seconds() {
    const seconds = Number(this.load(SECONDS_KEY));
    return seconds > 0 ? Math.min(seconds, MAX_SECONDS) : DEFAULT_SECONDS;
  }
  set seconds(value) {
    this.app.saveLocalStorage(SECONDS_KEY, String(value));
  }
  get readsProfile() {
    return this.load(PROFILE_KEY) !== "off";
  }
  set readsProfile(value) {
    this.app.saveLocalStorage(PROFILE_KEY, value ? "on" : "off");
  }
  load(key) {
    const value = this.app.loadLocalStorage(key);
    return typeof value === "string" ? value : "";
  }
};

// src/ui/settings.ts
var import_obsidian29 = require("obsidian");
var SettingsTab = class extends import_obsidian29.PluginSettingTab {
  constructor(plugin, preferences, backend, onTested) {
    super(plugin.app, plugin);
    __publicField(this, "preferences", preferences);
    __publicField(this, "backend", backend);
    __publicField(this, "onTested", onTested);
  }
  getSettingDefinitions() {
    return [
      {
        name: "Path of the vaultkit command",
        desc: "Kept on this computer only. If empty, PATH and the folders of uv, pipx and Homebrew are searched.",
        render: (setting) => this.drawPath(setting)
      },
      {
        name: "Read the shell's profile",
        desc: "Gives the command the variables and PATH of a new terminal, however Obsidian was started. After you change the profile, press Test.",
        render: (setting) => this.drawProfile(setting)
      },
      {
        name: "Time limit",
        desc: "Seconds that a command may take before it is stopped.",
        render: (setting) => this.drawLimit(setting)
      }
    ];
  }
  /** Obsidian before 1.13 does not read the definitions. */
  display() {
    this.containerEl.empty();
    for (const { name, desc, render } of this.getSettingDefinitions()) {
      render(new import_obsidian29.Setting(this.containerEl).setName(name).setDesc(desc));
    }
  }
  drawPath(setting) {
    const outcome = setting.infoEl.createDiv({ cls: "vaultkit-outcome", attr: { role: "status" } });
    setting.addText(
      (text) => text.setValue(this.preferences.path).onChange((path) => this.preferences.path = path)
    );
    setting.addButton(
      (test) => test.setButtonText("Test").onClick(async () => {
        outcome.setText("Testing\u2026");
        outcome.setText(await this.backend.test().catch(explain));
        this.onTested();
      })
    );
  }
  drawProfile(setting) {
    setting.addToggle(
      (toggle) => toggle.setValue(this.preferences.readsProfile).onChange((isOn) => {
        this.preferences.readsProfile = isOn;
        this.onTested();
      })
    );
  }
  drawLimit(setting) {
    setting.addText((text) => {
      text.inputEl.type = "number";
      text.inputEl.min = "1";
      text.setPlaceholder(String(DEFAULT_SECONDS)).setValue(String(this.preferences.seconds));
      text.onChange((seconds) => this.preferences.seconds = Number(seconds));
    });
  }
};

// src/ui/status-bar.ts
var import_obsidian30 = require("obsidian");
function addStatusBar(plugin, host) {
  const item = plugin.addStatusBarItem();
  item.addClass("vaultkit-status");
  addConflicts(plugin, host);
  plugin.registerEvent(host.status.on("answered", () => draw(item, host)));
  plugin.registerEvent(host.on("changed", () => void host.status.update()));
  plugin.app.workspace.onLayoutReady(() => void host.status.update());
}
function draw(item, host) {
  const { reply, problem } = host.status;
  const everything = () => showPane(host, "findings", "");
  const { toUpgrade } = host.backend;
  const parts = reply ? concerns(host, reply) : [[toUpgrade ? `upgrade the ${toUpgrade}` : "unavailable", everything, problem]];
  const alarms = parts.length;
  if (alarms === 0) parts.push(["in sync", everything, "Click to check the vault."]);
  const coverage = reply?.coverage;
  if (coverage?.unreviewed) {
    const overview = () => showPane(host, "overview");
    parts.push([`${coverage.unreviewed} unreviewed`, overview, describeCoverage(coverage)]);
  }
  const focused = item.querySelector(":focus")?.textContent;
  item.setText("Vaultkit: ");
  parts.forEach(([text, act, tip], position) => {
    if (position) item.appendText(", ");
    const part = item.createSpan({ text, attr: { role: "button", tabindex: 0 } });
    part.toggleClass("vaultkit-attention", position < alarms);
    (0, import_obsidian30.setTooltip)(part, tip, { placement: "top" });
    part.addEventListener("click", act);
    part.addEventListener("keydown", ({ key }) => ["Enter", " "].includes(key) && act());
    if (text === focused) part.focus();
  });
}
function concerns(host, status) {
  const { conflicts, undelivered, outdated, queued, parked, unlinked, warnings, coverage } = status;
  const overview = () => showPane(host, "overview");
  const findings = (filter) => () => showPane(host, "findings", filter);
  const counted = (count, state) => count > 0 ? `${count} ${state}` : "";
  const some2 = ({ length }, noun) => length ? plural(length, noun) : "";
  const visible = status.uncommitted.filter((path) => !/(^|\/)\./.test(path));
  const waiting = Object.values(status.waiting).reduce((sum, count) => sum + count, 0);
  const deliver = () => offerSync(host, status);
  const parts = [
    [some2(conflicts, "conflict"), () => chooseConflict(host), "Click to compare the versions."],
    [counted(waiting, "waiting"), overview, "Blocked threads, questions and proposals."],
    [
      undelivered.length ? `agent lacks ${some2(undelivered, "change")}` : "",
      () => offerToGive(host, undelivered),
      "This machine's agent still loads an old text, or lacks a fact."
    ],
    [
      counted(visible.length, "uncommitted"),
      () => commitMyNotes(host),
      "Click to list them, and to commit them if you agree."
    ],
    [counted(queued.length + parked.length, "queued"), deliver, [...queued, ...parked].join("\n")],
    [notSent(status), overview, "The vault has work with no second copy."],
    [counted(status.behind, "behind"), overview, "Commits to pull, as of the last fetch."],
    [
      outdated.length ? "mirror outdated" : "",
      findings(outdated.length === 1 ? outdated.join() : ""),
      "Click for the cause."
    ],
    [counted(coverage.false, "false"), findings("false-claim"), describeCoverage(coverage)],
    [counted(coverage.due, "due"), overview, describeCoverage(coverage)],
    [counted(unlinked.length, "unlinked"), findings(UNLINKED), "Sessions that the index lacks."],
    [some2(warnings, "warning"), () => new import_obsidian30.Notice(warnings.join("\n\n"), 0), warnings.join("\n")]
  ];
  return parts.filter(([text]) => text);
}
function offerToGive(host, paths) {
  ask(host, {
    title: "Give these changes to this machine's agent?",
    lists: { "Your edits to these are also committed and pushed": paths },
    yes: "Save and give to agent",
    onYes: () => giveToAgent(host, paths)
  });
}
function offerSync(host, { queued, parked }) {
  ask(host, {
    title: "Deliver what is queued?",
    lists: { Queued: [...queued, ...parked] },
    yes: "Sync",
    onYes: async () => applyFix(host, ["sync"])
  });
}
function notSent({ is_git, branch, remote, unpushed }) {
  if (!is_git) return "not in git";
  if (branch === null) return "no branch";
  if (remote === null) return "no remote";
  return unpushed > 0 ? "not pushed" : "";
}

// src/ui/update-form.ts
var import_obsidian32 = require("obsidian");

// src/ui/completion.ts
var import_obsidian31 = require("obsidian");
var MOST_SHOWN = 20;
var UNLINKABLE = /[#^[\]|]/;
var LINK_START = /\[\[(?!\s)([^[\]|#^\n]*)$/;
var LINK_END = /^[^[\]|#\n]*([^[\]\n]*\]\])/;
var Completion = class {
  /** Unless `selectsFirst`, Enter and Tab do as they always do until an arrow has selected one. */
  constructor(dialog, field, suggest, selectsFirst) {
    __publicField(this, "dialog", dialog);
    __publicField(this, "field", field);
    __publicField(this, "suggest", suggest);
    __publicField(this, "selectsFirst", selectsFirst);
    __publicField(this, "listEl");
    __publicField(this, "scope");
    __publicField(this, "shown", []);
    __publicField(this, "selected", -1);
    const id = `vaultkit-completion-${field.name}`;
    this.listEl = createDiv({
      cls: "vaultkit-completion",
      attr: { id, role: "listbox", tabindex: -1 }
    });
    field.parentElement?.after(this.listEl);
    field.setAttrs({ autocomplete: "off", "aria-autocomplete": "list", "aria-controls": id });
    this.listEl.addEventListener("mousedown", (event) => event.preventDefault());
    field.addEventListener("input", () => this.update());
    field.addEventListener("blur", () => this.close());
    field.addEventListener("click", () => selectsFirst ? this.close() : this.update());
    this.scope = new import_obsidian31.Scope(dialog.scope);
    const onKey = (key, act) => this.scope.register([], key, (event) => event.isComposing || act());
    onKey("ArrowDown", () => this.select((this.selected + 1) % this.shown.length));
    onKey(
      "ArrowUp",
      () => this.select((this.selected > 0 ? this.selected : this.shown.length) - 1)
    );
    for (const key of ["Enter", "Tab"]) onKey(key, () => this.accept(this.selected));
    onKey("Escape", () => {
      this.close();
      return false;
    });
    for (const key of ["ArrowLeft", "ArrowRight", "Home", "End"]) onKey(key, () => this.accept(-1));
  }
  close() {
    this.show([]);
  }
  update() {
    this.show(this.suggest().slice(0, MOST_SHOWN));
  }
  show(suggestions) {
    const { keymap: keymap2 } = this.dialog.app;
    if (suggestions.length && !this.shown.length) keymap2.pushScope(this.scope);
    if (!suggestions.length && this.shown.length) keymap2.popScope(this.scope);
    this.shown = suggestions;
    this.listEl.empty();
    suggestions.forEach(({ title, detail }, position) => {
      const attr = { id: `${this.listEl.id}-${position}`, role: "option" };
      const row = this.listEl.createDiv({ attr });
      row.createSpan({ text: title });
      if (detail) row.createSpan({ text: detail, cls: "vaultkit-muted" });
      row.addEventListener("click", () => this.accept(position));
    });
    this.select(this.selectsFirst ? 0 : -1);
  }
  /** Like each handler of a key, this returns whether the key should also have its usual effect. */
  select(position) {
    this.selected = position;
    const rows = Array.from(this.listEl.children);
    rows.forEach((row, other) => row.setAttribute("aria-selected", String(other === position)));
    this.field.setAttr("aria-activedescendant", rows[position]?.id ?? null);
    rows[position]?.scrollIntoView({ block: "nearest" });
    return false;
  }
  accept(position) {
    const chosen = this.shown[position];
    this.close();
    chosen?.insert();
    return !chosen;
  }
};
function linksFor({ vault, metadataCache }, field) {
  const typedIn = () => LINK_START.exec(field.value.slice(0, field.selectionEnd ?? 0))?.[1];
  const typed = typedIn();
  if (typed === void 0) return [];
  const notes = vault.getMarkdownFiles().filter(({ path }) => !UNLINKABLE.test(path));
  notes.sort((one, other) => other.stat.mtime - one.stat.mtime);
  const found = matching(typed, notes, (note) => typed.includes("/") ? note.path : note.basename);
  return found.map((note) => ({
    title: note.basename,
    detail: note.path.slice(0, -note.name.length),
    insert() {
      const [name, caret] = [typedIn(), field.selectionEnd ?? 0];
      if (name === void 0) return;
      const [replaced = "", ending2 = "]]"] = LINK_END.exec(field.value.slice(caret)) ?? [];
      const text = metadataCache.fileToLinktext(note, "", true) + ending2;
      field.setRangeText(text, caret - name.length, caret + replaced.length, "end");
    }
  }));
}
function namesFor(names, field) {
  return matching(field.value.trim(), names, (name) => name).map((title) => ({
    title,
    insert: () => field.value = title
  }));
}
function matching(typed, items, textOf) {
  if (!typed) return items;
  const search = (0, import_obsidian31.prepareFuzzySearch)(typed);
  return items.flatMap((item) => {
    const match = search(textOf(item));
    return match ? [{ item, score: match.score }] : [];
  }).sort((one, other) => other.score - one.score).map(({ item }) => item);
}

// src/ui/update-form.ts
var UpdateForm = class extends import_obsidian32.Modal {
  constructor(host) {
    super(host.app);
    __publicField(this, "host", host);
    __publicField(this, "form", createEl("form", "vaultkit-form"));
    __publicField(this, "fieldset", this.form.createEl("fieldset"));
    __publicField(this, "inputs", {
      title: this.addField("Title", "input", "title", "What the session did"),
      body: this.addField(
        "Body",
        "textarea",
        "body",
        "What changed, why, and what comes next. [[ links a note"
      ),
      project: this.addField("Project", "input", "project", "Optional"),
      verified: this.addField("How it was verified", "input", "verified", "Empty means unchecked")
    });
    __publicField(this, "refusal", problemBox(this.fieldset));
    __publicField(this, "completions");
    __publicField(this, "onScreen", false);
    this.setTitle("Update second brain");
    this.inputs.title.required = true;
    const { body, project } = this.inputs;
    const projects = () => host.status.reply?.project_names ?? [];
    this.completions = [
      new Completion(this, body, () => linksFor(this.app, body), true),
      new Completion(this, project, () => namesFor(projects(), project), false)
    ];
    const buttons = this.fieldset.createDiv("modal-button-container");
    buttons.createEl("button", { text: "Save and push", cls: "mod-cta", type: "submit" });
    button(buttons, "Close", () => this.close());
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.closeCompletions();
      void host.attempt("Updating the second brain", () => this.saveNote());
    });
    this.scope.register(["Mod"], "Enter", () => {
      this.form.requestSubmit();
      return false;
    });
  }
  openWith(selected) {
    const { body } = this.inputs;
    if (!this.fieldset.disabled && !body.value.includes(selected)) {
      body.value = body.value ? `${body.value}

${selected}` : selected;
    }
    if (!this.onScreen) this.host.show(this);
  }
  onOpen() {
    this.onScreen = true;
    this.contentEl.append(this.form);
    this.inputs.title.focus();
    if (!this.host.status.reply) void this.host.status.update();
  }
  onClose() {
    this.onScreen = false;
    this.closeCompletions();
  }
  closeCompletions() {
    for (const completion of this.completions) completion.close();
  }
  addField(text, tag, name, placeholder) {
    const attr = { name, placeholder, ...tag === "input" && { type: "text" } };
    return this.fieldset.createEl("label", { text }).createEl(tag, { attr });
  }
  async saveNote() {
    const { title, body, project, verified } = this.inputs;
    const flags = [project, verified].filter((input) => input.value.trim()).map((input) => `--${input.name}=${input.value.trim()}`);
    const args = ["update", "--file=-", ...flags, "--", title.value];
    this.refusal.empty();
    this.fieldset.disabled = true;
    let saved;
    try {
      saved = await this.host.write(args, ({ note }) => `Saved ${note}.`, body.value);
    } catch (error) {
      this.refusal.setText(complain(error));
      return;
    } finally {
      this.fieldset.disabled = false;
    }
    this.form.reset();
    if (this.onScreen) this.close();
    if (saved.landed) await openNote(this.app, saved.note);
  }
};

// src/main.ts
var VaultkitPlugin = class extends import_obsidian33.Plugin {
  onload() {
    const { workspace } = this.app;
    const preferences = new Preferences(this.app);
    const host = new Host(this.app, new Backend(this.app, preferences));
    this.register(() => host.close());
    let form;
    this.addCommand({
      id: "update",
      name: "Update second brain",
      callback: () => {
        form ??= new UpdateForm(host);
        form.openWith(workspace.activeEditor?.editor?.getSelection() ?? "");
      }
    });
    addPane(this, host);
    addSavingCommands(this, host);
    addReviewCommands(this, host);
    addBrowsing(this, host);
    addStatusBar(this, host);
    addToEditors(this, host);
    this.addSettingTab(
      new SettingsTab(this, preferences, host.backend, () => void host.status.refresh())
    );
    workspace.onLayoutReady(() => this.addChild(new ChangeWatcher(host)));
  }
};
