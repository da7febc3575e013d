import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

import { BACKEND, makeComputer, write } from "./support/computer.js";
import { startObsidian } from "./support/obsidian.js";
import { answer, find, press, texts } from "./support/page.js";

/** A vault that mirrors one fact about a project, in which `cart.py` has since been renamed. */
function computerWith(fact) {
  const computer = makeComputer();
  const shop = join(computer.home, "shop");
  const git = (...args) => execFileSync("git", args, { cwd: shop, encoding: "utf8" }).trim();
  write(shop, { "src/cart.py": "TOTAL = 1\n" });
  git("init", "-q");
  git("add", "-A");
  git("commit", "-qm", "Start");
  const slug = shop.replace(/[^A-Za-z0-9]/g, "-");
  const memory = join(computer.home, ".claude/projects", slug, "memory");
  write(memory, { "MEMORY.md": "- [Fact](fact.md)\n", "fact.md": fact });
  execFileSync(BACKEND, ["init", computer.root, `--memory=${shop}`]);
  computer.vaultkit("sync");
  git("mv", "src/cart.py", "src/basket.py");
  git("commit", "-qm", "Rename the cart");
  const read = () => fs.readFileSync(join(memory, "fact.md"), "utf8");
  return { computer, shop, commit: git("rev-parse", "HEAD"), read };
}

test("a stale path shows its proof, and is mended once the change has been shown", async () => {
  const { computer, commit, read } = computerWith("Totals are in `src/cart.py`.\n");
  const obsidian = await startObsidian(computer);
  await obsidian.run("Check vault");
  expect(texts(".vaultkit-proof")).toEqual([
    expect.stringContaining(`Commit ${commit.slice(0, 8)} of 20`),
    "src/cart.py → src/basket.py",
  ]);

  press("Fix");
  await expect
    .poll(() => texts(".modal li"))
    .toEqual([expect.stringMatching(/fact\.md: src\/cart\.py → src\/basket\.py$/)]);
  expect(read()).toContain("cart.py");
  press("Mend");

  await obsidian.notice(/^Made 1 change\./);
  expect(read()).toBe("Totals are in `src/basket.py`.\n");
  await expect.poll(() => texts(".vaultkit-proof")).toEqual([]);
});

test("a fact under review is rechecked or pruned, each with the user's own words", async () => {
  const { computer, read } = computerWith("The deploy is green.\n");
  const obsidian = await startObsidian(computer);
  await obsidian.run("Check vault");
  const [recheck, prune] = ["Recheck", "Prune"].map((name) =>
    [...document.querySelectorAll("button")].find((button) => button.textContent === name),
  );

  recheck.click();
  expect(find(".modal .mod-cta").disabled).toBe(true);
  answer("--opened the dashboard");
  press("Record");
  await obsidian.notice(/^Rechecked /);
  expect(read()).toContain("verified: --opened the dashboard\n");

  prune.click();
  answer("It is live state");
  press("Archive");
  await obsidian.notice(/^Pruned /);
  expect(computer.pushed("_archive/Prune log.md")).toContain("It is live state");
});

test("a false claim shows its proof, and its own command corrects it", async () => {
  const { computer, shop, read } = computerWith("The total starts at two. It is a string.\n");
  const proof = [{ path: "src/basket.py", quote: "TOTAL = 1" }];
  const claims = [
    { says: "at two", verdict: "false", correction: "at one", proof },
    { says: "a string", verdict: "false", correction: "a number", proof },
  ];
  write(computer.home, { "v.json": JSON.stringify({ verdicts: [{ note: "fact", claims }] }) });
  const obsidian = await startObsidian(computer);
  await obsidian.run("Check vault");
  expect(texts("[role=status]")[0]).toContain("1 passage: 1 unreviewed. Have your agent");

  computer.vaultkit("recheck", `--file=${computer.home}/v.json`, `--repo=${shop}`);
  await obsidian.run("Check vault");
  expect(texts(".vaultkit-proof").sort()).toEqual(["a string → a number", "at two → at one"]);
  expect(find(".vaultkit-pane").textContent).toContain("TOTAL = 1");
  expect(texts("button")).not.toContain("Fix all");

  [...document.querySelectorAll("button")].find((one) => one.textContent === "Correct").click();
  press("Run");
  await obsidian.notice(/^Ran vaultkit recheck/);
  expect(read()).toBe("The total starts at one. It is a number.\n");
});

test("the open note shows its own findings, and no other note's", async () => {
  const { computer, commit } = computerWith("Totals are in `src/cart.py`.\n");
  const obsidian = await startObsidian(computer);
  obsidian.app.workspace.setLayoutReady__();
  const banner = () =>
    obsidian.app.workspace.getMostRecentLeaf().view.containerEl.querySelector(".vaultkit-banner");

  await obsidian.edit("04-Memory/claude-memory/shop/fact.md", async () => {});

  await expect.poll(() => banner()?.textContent).toContain("Names that the code has lost");
  expect(banner().textContent).toContain(commit.slice(0, 8));
  await obsidian.edit("Topic.md", async () => {});
  expect(banner()).toBeNull();
  expect(obsidian.processes.filter(({ args }) => args[0] === "check")).toHaveLength(1);
});
