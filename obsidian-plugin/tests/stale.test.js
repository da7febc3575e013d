import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";

import { addMovedProject, makeComputer, write } from "./support/computer.js";
import { startObsidian } from "./support/obsidian.js";
import { answer, find, openMenu, press, rows, texts, unfold } from "./support/page.js";

test("a note's stale paths show their proof, and Fix all mends that note alone", async () => {
  const computer = makeComputer();
  const text = "Totals are in `src/cart.py`.\nCounts are in `src/stock.py`.\n";
  const facts = { "totals.md": text, "other.md": `Also:\n${text}` };
  const shop = addMovedProject(computer, "shop", ["cart", "stock"], facts);
  const obsidian = await startObsidian(computer);
  await obsidian.run("Check vault");
  const row = await unfold("totals");
  expect(row.textContent).toContain(shop.commit.slice(0, 8));
  expect(texts(".vaultkit-proof")).toEqual([
    "src/cart.py → lib/cart.py",
    "src/stock.py → lib/stock.py",
  ]);

  press("Fix all in this note");
  await expect
    .poll(() => texts(".modal h4, .modal li"))
    .toEqual([
      "04-Memory/claude-memory/shop/totals.md",
      "Line 1: src/cart.py → lib/cart.py",
      "Line 2: src/stock.py → lib/stock.py",
    ]);
  expect(shop.agentHas("totals.md")).toBe(text);
  press("Fix", find(".modal"));

  await obsidian.notice(/^Made 2 changes\./);
  expect(shop.agentHas("totals.md")).toBe(text.replaceAll("src/", "lib/"));
  await expect.poll(rows).toEqual(["other"]);
});

test("a fact is rechecked or pruned from its menu, and refused words stay", async () => {
  const computer = makeComputer();
  const shop = addMovedProject(computer, "shop", ["cart"], { "live.md": "The deploy is green.\n" });
  const obsidian = await startObsidian(computer);
  await obsidian.run("Check vault");
  expect(texts("button")).not.toContain("Prune");
  openMenu("live");

  obsidian.choose("Record a recheck…");
  expect(find(".modal .mod-cta").disabled).toBe(true);
  const refused = `Authorization: Bearer ${randomBytes(20).toString("hex")}`;
  answer(refused);
  press("Record");
  await expect.poll(() => find(".modal [role=alert]").textContent).toMatch(/^Nothing was written/);
  expect(find(".modal input").value).toBe(refused);
  answer("--opened the dashboard");
  press("Record");
  await obsidian.notice(/^Rechecked /);
  expect(shop.agentHas("live.md")).toContain("verified: --opened the dashboard\n");

  obsidian.choose("Prune this fact…");
  answer("It is live state");
  press("Archive");
  await obsidian.notice(/^Pruned /);
  expect(computer.pushed("_archive/Prune log.md")).toContain("It is live state");
});

test("a false claim shows its proof, and one click corrects it alone", async () => {
  const computer = makeComputer();
  const facts = { "total.md": "The total starts at two. It is a string.\n" };
  const shop = addMovedProject(computer, "shop", ["cart"], facts);
  const proof = [{ path: "lib/cart.py", quote: "cart = 1" }];
  const claims = [
    { says: "at two", verdict: "false", correction: "at one", proof },
    { says: "a string", verdict: "false", correction: "a number", proof },
  ];
  write(computer.home, { "v.json": JSON.stringify({ verdicts: [{ note: "total", claims }] }) });
  computer.vaultkit("recheck", `--file=${computer.home}/v.json`, `--repo=${shop.repo}`);
  const obsidian = await startObsidian(computer);

  await obsidian.run("Check vault");

  const row = await unfold("total");
  expect(texts("[role=status]")[0]).toContain("1 passage: 1 false.");
  expect(texts(".vaultkit-proof").sort()).toEqual(["a string → a number", "at two → at one"]);
  expect(row.textContent).toContain("cart = 1");
  expect(texts("button").join()).not.toContain("Fix all");
  const cards = [...row.querySelectorAll(".vaultkit-card")];
  press(
    "Correct",
    cards.find((card) => card.textContent.includes("at one")),
  );
  await obsidian.notice(/^Made 1 change\./);
  expect(shop.agentHas("total.md")).toBe("The total starts at one. It is a string.\n");
});
