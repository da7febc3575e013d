// A throwaway home with a real git vault, a bare remote and the real backend.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { inject, vi } from "vitest";

export const PLUGIN = resolve(import.meta.dirname, "../..");
export const BACKEND = resolve(PLUGIN, "../.venv/bin/vaultkit");
export const FIRST = "05-Sessions/2026-01-05-first.md";
const STARTER = {
  "Index.md": "# Index\n\n## Sessions\n\n- [[2026-01-05-first]]\n\n## Topics\n\n- [[Topic]]\n",
  [FIRST]: "# First\n",
  "Topic.md": "# Topic\n",
};

export function write(folder, files, mode) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
    fs.writeFileSync(join(folder, name), text, { mode });
  }
}

function git(cwd, ...args) {
  const options = { cwd, encoding: "utf8", stdio: "pipe" };
  return execFileSync("git", ["-c", "core.quotepath=false", ...args], options).trimEnd();
}

function makeHome() {
  const home = fs.mkdtempSync(join(inject("scratch"), "home-"));
  for (const name of Object.keys(process.env)) {
    if (/^(GIT_|VAULTKIT_|CLAUDE|CODEX|XDG_|UV_TOOL|PIPX_)/.test(name)) vi.stubEnv(name, undefined);
  }
  vi.stubEnv("HOME", home);
  vi.stubEnv("XDG_CACHE_HOME", join(inject("scratch"), "cache"));
  vi.stubEnv("GIT_CONFIG_NOSYSTEM", "1");
  vi.stubEnv("VAULTKIT_MACHINE", "laptop");
  write(home, { ".gitconfig": "[user]\nname = Test Person\nemail = test@example.invalid\n" });
  return home;
}

/** `files` are added to a small starter vault, or to a copy of the folder `from`. */
export function makeComputer(files = {}, from = undefined) {
  const home = makeHome();
  const [root, remote] = [join(home, "My 'vault' é"), join(home, "remote.git")];
  if (from) fs.cpSync(from, root, { recursive: true });
  write(root, from ? files : { ...STARTER, ...files });
  git(home, "init", "--bare", "--initial-branch=main", remote);
  git(root, "init", "--initial-branch=main");
  git(root, "add", "-A");
  git(root, "commit", "-m", "Start");
  git(root, "remote", "add", "origin", remote);
  git(root, "push", "-u", "origin", "main");
  return {
    home,
    root,
    remote,
    git: (...args) => git(root, ...args),
    read: (path) => fs.readFileSync(join(root, path), "utf8"),
    write: (more) => write(root, more),
    pushed: (path) => git(remote, "show", `HEAD:${path}`),
    pushedFiles: () => git(remote, "ls-tree", "-rz", "--name-only", "HEAD").split("\0"),
    vaultkit: (command, ...args) =>
      JSON.parse(
        execFileSync(BACKEND, [command, "--vault", root, "--json", ...args], { cwd: root }),
      ),
  };
}

/** The sample vault, with its live agent memory installed. */
export function makeSampleComputer() {
  const computer = makeComputer(
    { "vaultkit.toml": 'format = 1\nsources = ["~"]\n' },
    resolve(PLUGIN, "../sample-vault"),
  );
  const slug = computer.home.replace(/[^A-Za-z0-9]/g, "-");
  const memory = join(computer.home, ".claude/projects", slug, "memory");
  fs.cpSync(join(computer.root, ".agent-memory"), memory, { recursive: true });
  computer.vaultkit("init", "--memory", "~");
  return computer;
}

/**
 * Mirror a project whose memory is `facts`, then move its folder `src` to `lib`.
 * Each fact that names one of `modules`, as `src/NAME.py`, is stale from then on.
 */
export function addMovedProject(computer, name, modules, facts) {
  const repo = join(computer.home, name);
  write(repo, Object.fromEntries(modules.map((one) => [`src/${one}.py`, `${one} = 1\n`])));
  git(repo, "init");
  git(repo, "add", "-A");
  git(repo, "commit", "-m", "Start");
  const slug = repo.replace(/[^A-Za-z0-9]/g, "-");
  const memory = join(computer.home, ".claude/projects", slug, "memory");
  const index = Object.keys(facts).map((file) => `- [${file.slice(0, -3)}](${file})\n`);
  write(memory, { "MEMORY.md": index.join(""), ...facts });
  execFileSync(BACKEND, ["init", computer.root, `--memory=${repo}`], { cwd: repo });
  computer.vaultkit("sync");
  git(repo, "mv", "src", "lib");
  git(repo, "commit", "-m", "Move the code");
  return {
    repo,
    commit: git(repo, "rev-parse", "HEAD"),
    agentHas: (file) => fs.readFileSync(join(memory, file), "utf8"),
  };
}
