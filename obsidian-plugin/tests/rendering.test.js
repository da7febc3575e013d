// Lays out what the plugin built, in a real browser. Set SCREENSHOTS to a folder to keep pictures.

import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";

import { PLUGIN, makeComputer, makeSampleComputer } from "./support/computer.js";
import { startObsidian } from "./support/obsidian.js";
import { find, press, submitUpdate } from "./support/page.js";

const executablePath =
  process.env.CHROMIUM ??
  ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);
const needsBrowser = test.skipIf(!executablePath);
let browser;

beforeAll(async () => {
  if (executablePath) browser = await chromium.launch({ executablePath });
  else console.warn("Rendering is skipped: put chromium on PATH, or name it in CHROMIUM.");
}, 60_000);
afterAll(() => browser?.close());

async function render(name, element, width, theme = "light") {
  // Typed values are not part of an element's HTML.
  for (const input of element.querySelectorAll("input, textarea")) input.defaultValue = input.value;
  const page = await browser.newPage({ viewport: { width, height: 200 } });
  const label = `<div class="label">Test rendering in Chromium, not the Obsidian app</div>`;
  await page.setContent(`<!doctype html><body class="theme-${theme}">${label}${element.outerHTML}`);
  await page.addStyleTag({ path: join(PLUGIN, "tests/support/theme.css") });
  await page.addStyleTag({ path: join(PLUGIN, "styles.css") });
  if (process.env.SCREENSHOTS) {
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
  }
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(width);
  return page;
}

needsBrowser("the pane fits a sidebar, and its picture is legible when enlarged", async () => {
  const obsidian = await startObsidian(makeSampleComputer());
  await obsidian.run("Check vault");
  await expect.poll(() => find(".vaultkit-picture svg")).not.toBeNull();
  await render("plugin-findings", find(".vaultkit-pane"), 300, "dark");

  find(".vaultkit-picture").remove();
  await obsidian.run("Show unlinked sessions");
  await expect.poll(() => find(".vaultkit-picture svg")).not.toBeNull();
  const page = await render("plugin-pane", find(".vaultkit-pane"), 400);

  expect((await page.locator(".vaultkit-picture > svg").boundingBox()).width).toBeGreaterThan(350);

  press("Enlarge");
  const large = await render("plugin-picture", find(".modal"), 1100);
  const label = large.locator(`[data-path$="sold-out-race.md"] svg text`);
  expect(await label.textContent()).toBe("The last packet sold twice");
  expect((await label.boundingBox()).height).toBeGreaterThan(12);
});

needsBrowser("the form shows a refusal below the text that it kept", async () => {
  const obsidian = await startObsidian(makeComputer());
  const body = `The carrier's API now wants a header.\n\nAuthorization: Bearer ${randomBytes(16).toString("hex")}`;
  submitUpdate(obsidian, { title: "New postage rates", body, project: "shop" });
  await obsidian.notice(/^Nothing was written/);

  const page = await render("plugin-form", find(".modal"), 560);

  const box = await page.getByLabel("Body").boundingBox();
  expect([box.width > 500, box.height > 120]).toEqual([true, true]);
  expect(await page.getByLabel("Title").inputValue()).toBe("New postage rates");
  expect((await page.getByRole("alert").boundingBox()).y).toBeGreaterThan(box.y + box.height);
});
