import { expect, test } from "vitest";

import { startBrowser, useChromium } from "./support/browser.js";
import { makeComputer } from "./support/computer.js";

useChromium();

const SHOW = "Show unlinked sessions";
const LOST = "05-Sessions/2026-01-06-a&b <img src=x>.md";

/** A hundred sessions, of which the index lacks the first three and LOST. */
function makeBusyComputer() {
  const names = Array.from({ length: 100 }, (_, days) => {
    const day = new Date(Date.UTC(2025, 11, 31 - days)).toISOString().slice(0, 10);
    return `${day}-work`;
  });
  const lines = names.slice(3).map((name) => `- [[${name}]]\n`);
  const sessions = names.map((name, n) => [
    `05-Sessions/${name}.md`,
    `# Moved the orders, part ${n}\n${n % 4 ? "" : "[[Topic]]"}`,
  ]);
  return makeComputer({
    ...Object.fromEntries(sessions),
    [LOST]: "# Lost <img src=x>\n",
    "Index.md": `# Index\n\n## Sessions\n\n- [[2026-01-05-first]]\n${lines.join("")}`,
  });
}

test("the graph has one tab, is legible at any width, and follows each write", async () => {
  const computer = makeBusyComputer();
  const obsidian = await startBrowser(computer, { height: 720 });
  const { page } = obsidian;
  const status = () => page.locator(".vaultkit-graph [role=status]").allTextContents();
  const picture = page.locator(".vaultkit-picture");
  const smallestLabel = () =>
    picture.evaluate((frame) => {
      const size = (text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a;
      return Math.min(...[...frame.querySelectorAll("text")].map(size));
    });

  await Promise.all([obsidian.run(SHOW), obsidian.run(SHOW)]);

  expect(await status()).toEqual(["4 of 102 sessions have no link from the index."]);
  expect(await page.locator("img").count()).toBe(0);
  await page.getByLabel("Zoom out").click();
  for (const width of [1500, 300, 1100]) {
    await page.setViewportSize({ width, height: 720 });
    await obsidian.screenshot(width === 1100 ? "plugin-graph" : `plugin-graph-${width}`);
    expect(await smallestLabel()).toBeGreaterThanOrEqual(12);
  }
  await page.getByLabel("Zoom in").click();
  expect(await smallestLabel()).toBeGreaterThanOrEqual(15);

  await picture.evaluate((frame) => frame.scrollTo(40, 200));
  await page.getByRole("button", { name: "Link", exact: true }).nth(1).press("Enter");
  await expect.poll(status).toEqual(["3 of 102 sessions have no link from the index."]);
  expect(computer.pushed("Index.md")).toContain("[[2025-12-31-work]]");
  expect(await picture.evaluate((frame) => [frame.scrollLeft, frame.scrollTop])).toEqual([40, 200]);
  expect(await page.locator(":focus").textContent()).toBe("Link");

  await page.getByRole("button", { name: "Link all" }).click();
  await expect.poll(status).toEqual(["Found no unlinked session among 102 sessions."]);
  expect(await page.getByRole("button", { name: "Link" }).count()).toBe(0);

  await picture.locator(`[data-path="${LOST}"]`).click({ button: "middle" });
  await expect.poll(() => page.evaluate("app.workspace.getActiveFile()?.path")).toBe(LOST);

  computer.write({ "vaultkit.toml": 'sessions = "Journal"\n' });
  // After a restart the app gives a leaf its saved state, and no command runs.
  await page.evaluate(() => {
    const [leaf] = app.workspace.getLeavesOfType("vaultkit-graph");
    leaf.detach();
    return app.workspace.getLeaf("tab").setViewState(leaf.getViewState());
  });
  await expect.poll(status).toEqual(["Not everything was checked."]);
  const alert = page.locator(".vaultkit-graph [role=alert]");
  expect(await alert.textContent()).toContain("There is no folder Journal");

  computer.write({ "vaultkit.toml": "index = [" });
  await obsidian.run(SHOW);
  expect(await alert.textContent()).toContain("vaultkit.toml");
  expect(await picture.locator("svg").count()).toBe(0);
});
