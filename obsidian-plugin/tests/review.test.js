// The real backend, with the Python tests' stand-in in the client's place.

import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join, resolve } from "node:path";
import { expect, test, vi } from "vitest";

import { BACKEND, makeComputer, write } from "./support/computer.js";
import { startObsidian } from "./support/obsidian.js";
import { find, press, texts } from "./support/page.js";

const STAND_IN = resolve(import.meta.dirname, "../../tests/services/reviewer/stand_in.py");
const MIRROR = "04-Memory/claude-memory/shop";
const WRONG = "It retries three times.\n";
const hasCodex = ["/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"].some((folder) =>
  fs.existsSync(join(folder, "codex")),
);

/** A project whose code retries five times, and a `claude` that acts out `plan`. */
function scene(facts, files, ...plan) {
  const computer = makeComputer();
  const [shop, bin] = [join(computer.home, "shop"), join(computer.home, "bin")];
  write(shop, { "net.py": "MAX_RETRIES = 5\n", ...files });
  execFileSync("sh", ["-c", "git init -q && git add -A && git commit -qm Start"], { cwd: shop });
  const memory = join(computer.home, ".claude/projects", shop.replace(/[^a-z\d]/gi, "-"), "memory");
  write(memory, facts);
  execFileSync(BACKEND, ["init", computer.root, `--memory=${shop}`]);
  computer.vaultkit("sync");

  const python = resolve(BACKEND, "../python");
  const claude = `#!/bin/sh\nexec "${python}" -IS "${STAND_IN}" "${bin}" claude "$@"\n`;
  write(bin, { claude, "plan.json": JSON.stringify(plan), "calls.jsonl": "" }, 0o755);
  vi.stubEnv("PATH", `${bin}:/usr/bin:/bin`);
  vi.stubEnv("SHELL", undefined);
  const read = (...path) => fs.readFileSync(join(...path), "utf8");
  const calls = () => read(bin, "calls.jsonl").split("\n").slice(0, -1).map(JSON.parse);
  return { computer, shop, bin, memory, read, calls };
}

const shown = () => find(".modal")?.textContent;
const until = (text) => expect.poll(shown, { timeout: 60_000 }).toContain(text);
const card = (name) =>
  [...document.querySelectorAll(".modal li")].find((row) => row.textContent.includes(name));
const isAlive = (pid) => /^[^Z]/.test(`${spawnSync("ps", ["-o", "stat=", "-p", pid]).stdout}`);

function choose(position, value) {
  const select = document.querySelectorAll(".modal select")[position];
  select.value = value;
  select.dispatchEvent(new Event("change"));
}

test("a review is agreed to first, and writes only the corrections that are accepted", async () => {
  const facts = {
    "net.md": "The client is old. On a timeout\nit retries three times, and stops. Ask Ana.\n",
    "skipped.md": WRONG,
    "twice.md": `${WRONG}Mind that it retries three times.\n`,
  };
  const files = { "AGENTS.md": `# Net\n${WRONG}# Jobs\nA job retries three times.\n` };
  const { computer, shop, memory, read, calls } = scene(facts, files, "honest");
  const obsidian = await startObsidian(computer);

  obsidian.run("Review memory");
  await until("5 passages will be sent, of 5 waiting.");
  expect(shown()).toContain("your own Claude Code, with your login and at your cost");
  expect(texts(".modal li")).toEqual([`${shop}5`]);
  expect(calls()).toEqual([]);
  press("Start review");

  await until("Review finished");
  expect(shown()).toContain("given 5 passages: 5 verdicts kept, 0 rejected.");
  expect(shown()).toContain("spent $0.25, 100 input tokens, 10 output tokens.");
  expect(card("net.md").querySelector(".vaultkit-sentence").innerHTML).toBe(
    "On a timeout it <del>retries three times</del><ins>retries five times</ins>, and stops.",
  );
  expect(card("net.md").textContent).toContain("net.py holds “MAX_RETRIES = 5”");
  expect(read(memory, "net.md")).toBe(facts["net.md"]);

  press("Skip", card("skipped.md"));
  for (const name of ["net.md", "twice.md"]) press("Accept", card(name));
  press("Accept all 2", card("AGENTS.md"));
  await until(
    "Corrected 2 places. Changed in the project, and left for you to commit: ~/shop/AGENTS.md.",
  );
  expect(read(shop, "AGENTS.md")).toBe(files["AGENTS.md"].replaceAll("three", "five"));
  expect(computer.pushed(`${MIRROR}/net.md`)).toContain("retries five times");
  expect(card("twice.md").textContent).toMatch(/Not corrected\..*more than once/);
  expect(texts(".vaultkit-corrected")).toHaveLength(2);
  expect(read(memory, "skipped.md")).toBe(WRONG);

  press("Close");
  await obsidian.run("Show corrections");
  expect(texts(".modal li a")).toEqual([`${MIRROR}/skipped.md`, `${MIRROR}/twice.md`]);
  press("Close");
  obsidian.run("Review memory");
  await until("No passage is waiting for a review.");
  expect(find(".modal .mod-cta").disabled).toBe(true);
  expect(calls()).toHaveLength(1);
});

test("a hidden review stays in sight, and neither Cancel nor unloading leaves a process", async () => {
  const facts = Object.fromEntries(
    [..."abcdef"].map((name) => [`${name}.md`, `${name}: ${WRONG}`]),
  );
  const { computer, calls } = scene(facts, {}, "honest", "hang");
  const obsidian = await startObsidian(computer);
  const timers = vi.spyOn(window, "setTimeout");
  const living = () => calls().flatMap(({ pid, child }) => [pid, child ?? pid].filter(isAlive));
  obsidian.run("Review memory");
  await until("6 passages will be sent");
  timers.mockClear();
  press("Start review");
  await until("5 of 6 done. Claude Code is reading 1 passage of ~/shop.");
  await expect.poll(living).toHaveLength(2);
  expect([find("progress").value, find("progress").max]).toEqual([5, 6]);
  expect(timers.mock.calls.map(([, ms]) => ms)).not.toContain(180_000);

  obsidian.modals.at(-1).close();
  expect(obsidian.plugin.statusBarItems__.at(-1).textContent).toBe("Reviewing: 5 of 6");
  obsidian.run("Review memory");
  press("Cancel review");
  await until("Review cancelled");
  expect(living()).toEqual([]);
  expect(shown()).toMatch(/5 of 6 passages: 5 verdicts kept.*\$0\.25.*review: 1 passage\./);
  expect(texts(".modal .mod-cta")).toEqual(Array(5).fill("Accept"));

  press("Close");
  obsidian.run("Review memory");
  await until("1 passage will be sent");
  press("Start review");
  await expect.poll(living).toHaveLength(2);
  obsidian.plugin.unload();
  await expect.poll(obsidian.idle).toBe(true);
  expect(living()).toEqual([]);
  expect(find(".modal")).toBeNull();
});

test("one note is reviewed alone, and what stands in the way is said plainly", async () => {
  const facts = { "topic.md": WRONG, "other.md": WRONG };
  const { computer, calls } = scene(facts, {}, "logged-out");
  const obsidian = await startObsidian(computer);
  await obsidian.edit("Topic.md", async () => {});
  obsidian.run("Review this note");
  await until("No agent loads this note");
  expect(find(".modal .mod-cta").disabled).toBe(true);
  press("Cancel");

  await obsidian.edit(`${MIRROR}/topic.md`, async () => {});
  obsidian.app.saveLocalStorage("vaultkit-client", "codex");
  obsidian.run("Review this note");
  await until(hasCodex ? "your own Codex" : "Codex was not found on this computer.");
  choose(0, "claude");
  await until(`1 passage of ${MIRROR}/topic.md will be sent.`);
  press("Start review");
  press("Hide");

  await obsidian.notice(/^The review has ended/);
  expect(find(".modal")).toBeNull();
  obsidian.plugin.statusBarItems__.at(-1).click();
  expect(shown()).toMatch(/^Review not finished.*is not logged in.*claude auth login/);
  expect(calls().map(({ passages }) => passages.length)).toEqual([1]);
  expect(obsidian.app.loadLocalStorage("vaultkit-client")).toBe("claude");
});

test("the time limit leaves no git running, whichever thread started it", async () => {
  const { computer, bin, read } = scene({ "net.md": WRONG }, {});
  const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  const obsidian = await startObsidian(computer);
  const timers = vi.spyOn(window, "setTimeout");
  const living = () => read(bin, "pids").split(/\s+/).filter(Boolean).filter(isAlive);

  for (const stuck of ["*/shop*\\ status\\ *", "*\\ fetch\\ *"]) {
    const hang = `sleep 90 & echo $$ $! >> "${bin}/pids"; wait`;
    const script = `#!/bin/sh\ncase "$PWD $*" in ${stuck}) ${hang};; esac\nexec ${git} "$@"\n`;
    write(bin, { git: script, pids: "" }, 0o755);
    const syncing = obsidian.run("Sync");
    await expect.poll(living, { timeout: 60_000 }).not.toEqual([]);

    timers.mock.calls.findLast(([, ms]) => ms === 180_000)[0]();

    await syncing;
    await expect.poll(living).toEqual([]);
    await expect.poll(obsidian.idle).toBe(true);
  }
  const syncs = obsidian.processes.filter(({ args }) => args[0] === "sync");
  expect(syncs.map(({ child }) => child.exitCode)).toEqual([130, 130]);
  await obsidian.notice(/stopped after 180 s/);
});
