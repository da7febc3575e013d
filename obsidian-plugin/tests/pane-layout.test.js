// The pane in Chromium, where it has a size and can scroll.

import { expect, test } from "vitest";

import { startBrowser, useChromium } from "./support/browser.js";
import { addMovedProject, makeComputer } from "./support/computer.js";

useChromium();

const MODULES = ["cart", "stock", "postage", "labels", "refunds"];

/** Each fact names all five modules, so it has five findings. */
function addProject(computer, name, count) {
  const text = MODULES.map((one) => `- The ${one} rules are in \`src/${one}.py\`.\n`).join("");
  const names = Array.from({ length: count }, (_, n) => `seed-rules-${100 + n}.md`);
  const facts = names.map((file) => [file, `Notes on ${file}.\n\n${text}`]);
  return addMovedProject(computer, name, MODULES, Object.fromEntries(facts));
}

function parts({ page }) {
  const list = page.locator(".vaultkit-scroller");
  return {
    list,
    height: () => list.evaluate((element) => element.scrollHeight),
    row: (name) => page.locator(".vaultkit-note", { has: page.getByRole("link", { name }) }),
    unfold: (element) => element.locator("> summary .vaultkit-badge").click(),
  };
}

test("it keeps its folds, filter and place across writes and a restart", async () => {
  const computer = makeComputer();
  const shop = addProject(computer, "shop", 28);
  const blog = addProject(computer, "blog", 2);
  const obsidian = await startBrowser(computer, { width: 300, height: 600 });
  const { page } = obsidian;
  const { list, height, row, unfold } = parts(obsidian);
  await obsidian.run("Check vault");
  expect(await page.getByRole("status").textContent()).toMatch(/^Found 150 warnings/);
  expect(await height()).toBeLessThan(1500);
  expect(await page.getByRole("button", { name: /Prune/ }).count()).toBe(0);
  await obsidian.screenshot("pane-150");

  await page.getByRole("button", { name: "Show more (8 left)" }).click();
  await page.getByRole("button", { name: "Fix all in this project" }).last().click();
  await expect.poll(() => page.locator(".modal li").count()).toBe(10);
  const last = row("seed-rules-121");
  await last.locator("> summary").dispatchEvent("click");
  await list.evaluate((element) => (element.scrollTop = 900));
  const top = async () => (await last.boundingBox()).y;
  const before = await top();
  expect([before > 100, before < 600]).toEqual([true, true]);

  // Meanwhile a more urgent row comes in above the place that the user is looking at.
  computer.write({ "05-Sessions/2026-01-06-lost.md": "# Lost\n" });
  await page.locator(".modal .mod-cta").click();
  await page.getByText(/^Found 1 error, 140 warnings/).waitFor();
  expect(blog.agentHas("seed-rules-100.md")).not.toContain("src/");
  expect(shop.agentHas("seed-rules-100.md")).not.toContain("lib/");
  expect(await top()).toBeCloseTo(before, -0.5);
  await obsidian.screenshot("plugin-findings");

  await last.getByRole("button", { name: "Fix", exact: true }).first().click();
  await page.getByText(/^Found 1 error, 139 warnings/).waitFor();
  expect(shop.agentHas("seed-rules-121.md").match(/lib\/\w+/g)).toEqual(["lib/cart"]);
  const afterFix = await top();

  await obsidian.restart();
  await last.locator(".vaultkit-card").nth(3).waitFor();
  expect(await top()).toBeCloseTo(afterFix, -0.5);

  await page.getByLabel("Filter").fill("RULES-12 postage");
  expect(await page.locator(".vaultkit-note").count()).toBe(8);
  await unfold(row("seed-rules-127"));
  await obsidian.restart();
  await expect.poll(() => page.locator(".vaultkit-card").count()).toBe(2);
  expect(await page.getByLabel("Filter").inputValue()).toBe("RULES-12 postage");
});

test("a redraw or a quit loses no fold or scroll, however soon it follows", async () => {
  const computer = makeComputer();
  addProject(computer, "shop", 20);
  const obsidian = await startBrowser(computer, { width: 300, height: 400 });
  const { page } = obsidian;
  const { list, row, unfold } = parts(obsidian);
  await obsidian.run("Check vault");
  // The browser tells of a fold or a scroll in a later task, and these run before that.
  await page.evaluate(() => {
    window.redraw = () => {
      const { check } = app.workspace.getLeavesOfType("vaultkit-findings")[0].view.host;
      check.reply = { ...check.reply, serial: (check.reply.serial ?? 0) + 1 };
      check.trigger("answered");
    };
    window.quit = () => harness.restart();
  });
  const unfoldThen = (name, next) =>
    row(name).evaluate(async (element, next) => {
      element.querySelector("summary").click();
      await Promise.resolve(); // microtasks run after a real click too
      await window[next]();
    }, next);
  const cards = (name) => row(name).locator(".vaultkit-card").count();

  await unfoldThen("seed-rules-118", "quit");
  await row("seed-rules-118").waitFor();
  expect(await cards("seed-rules-118")).toBe(5);
  await unfoldThen("seed-rules-108", "redraw");
  expect(await cards("seed-rules-108")).toBe(5);

  await list.evaluate((element) => {
    element.scrollTop = 200;
    redraw();
  });
  expect(await list.evaluate((element) => element.scrollTop)).toBe(200);

  // Unfolding a row moves the open one below it, with no scroll to tell of that.
  await unfold(row("seed-rules-106"));
  const before = await row("seed-rules-106").boundingBox();
  await page.evaluate("redraw()");
  expect(await row("seed-rules-106").boundingBox()).toEqual(before);
});

test.for([
  ["10", 2],
  ["2,001", 400], // an index of that length is a finding too
])("%s findings fit a few screens, narrow or wide", async ([findings, facts]) => {
  const computer = makeComputer();
  addProject(computer, "shop", facts);
  const obsidian = await startBrowser(computer, { width: 300, height: 600 });
  const { list, height, row, unfold } = parts(obsidian);
  await obsidian.run("Check vault");
  await obsidian.notice(new RegExp(`^Found ${findings} warnings`));
  await unfold(row("seed-rules-101"));

  for (const width of [300, 1200]) {
    await obsidian.page.setViewportSize({ width, height: 600 });
    await obsidian.screenshot(`pane-${findings}-at-${width}`);
    expect(await height()).toBeLessThan(2500);
    expect(await list.evaluate((one) => one.scrollWidth - one.clientWidth)).toBe(0);
  }
});
