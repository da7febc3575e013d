import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";

import { makeComputer, write } from "./support/computer.js";
import { startObsidian } from "./support/obsidian.js";
import { find, press, texts } from "./support/page.js";

const FACT = "04-Memory/claude-memory/deploy.md";
const fact = (host) => `# Deploy\n🚀 To <b>${host}</b>, with [[make]].\nNever on Fridays.\n`;

/** The next commands run as this machine, whose agent has its own text of the fact. */
function machine(name, first) {
  const computer = makeComputer();
  vi.stubEnv("VAULTKIT_MACHINE", name);
  const memory = join(computer.home, ".claude/projects", computer.home.replace(/\W|_/g, "-"));
  write(memory, { "memory/deploy.md": fact(name) });
  if (first) {
    computer.git("remote", "set-url", "origin", first.remote);
    computer.git("fetch");
    computer.git("reset", "--hard", "origin/main");
  }
  computer.vaultkit("init", "--memory", "~");
  computer.vaultkit("sync");
  return { ...computer, loads: () => readFileSync(join(memory, "memory/deploy.md"), "utf8") };
}

test("a conflict is settled from the status bar, and only as it was shown", async () => {
  const desk = machine("desk");
  const laptop = machine("laptop", desk);
  const obsidian = await startObsidian(laptop);
  obsidian.app.workspace.setLayoutReady__();
  await expect
    .poll(() => obsidian.statusItem.textContent)
    .toMatch(/^Vaultkit: 1 conflict, \d+ unr/);

  obsidian.statusItem.querySelector("span").click();

  await expect.poll(() => texts(".modal strong")).toEqual(["desk", "laptop (this machine)"]);
  expect(texts(".modal mark")).toEqual(["desk", "laptop"].map((one) => fact(one).split("\n")[1]));
  expect(texts(".modal mark b")).toEqual(["desk", "laptop"]);
  expect(texts(".modal header div")).toEqual(Array(2).fill(expect.stringMatching(/^Committed /)));
  expect(texts(".modal button")).toEqual([
    "Keep desk's version",
    "Keep laptop's version",
    "Keep both as separate facts",
    "Cancel",
  ]);

  press("Cancel");
  await obsidian.edit(FACT.replace(".md", ".conflict-laptop.md"), async () => {});
  press("Compare versions", obsidian.notices.pop());
  await expect.poll(() => texts(".modal mark")).toHaveLength(2);

  laptop.write({ [FACT]: fact("oak") });
  press("Keep desk's version");
  await expect.poll(() => texts(".modal mark")[0]).toContain("oak");
  expect(find(".modal [role=alert]").textContent).toMatch(/^Nothing was written.*has changed/);
  expect(laptop.loads()).toBe(fact("laptop"));

  press("Keep the vault's version");
  expect(await obsidian.notice(/^Kept the vault's version/)).toContain("Archived _archive/");
  await expect.poll(() => find(".modal")).toBeNull();
  expect([laptop.loads(), `${desk.pushed(FACT)}\n`]).toEqual([fact("oak"), fact("oak")]);
  await expect.poll(() => obsidian.statusItem.textContent).toMatch(/^Vaultkit: in sync/);

  laptop.write({ [FACT]: fact("elm") });
  laptop.git("commit", "-am", "By hand");
  await obsidian.run("Sync");
  await expect.poll(() => obsidian.statusItem.textContent).toMatch(/^Vaultkit: agent lacks 1 /);
  obsidian.statusItem.querySelector("span").click();
  press("Save and give to agent", find(".modal"));
  await expect.poll(() => obsidian.statusItem.textContent).toMatch(/^Vaultkit: in sync/);
  expect(laptop.loads()).toBe(fact("elm"));
});
