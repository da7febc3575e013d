// Lays out what the plugin built, in a real browser. Set SCREENSHOTS to a folder to keep pictures.

import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";

import { PLUGIN, makeComputer, makeSampleComputer } from "./support/computer.js";
import { startObsidian } from "./support/obsidian.js";
import { find, press, submitUpdate } from "./support/page.js";

const executablePath =
  process.env.CHROMIUM ??
  ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);
const NO_BROWSER = "Rendering is skipped: put chromium on PATH, or name it in CHROMIUM.";
let browser;

beforeAll(async () => {
  if (executablePath) browser = await chromium.launch({ executablePath });
  else console.warn(NO_BROWSER);
}, 60_000);
beforeEach(({ skip }) => skip(!browser, NO_BROWSER));
afterAll(() => browser?.close());

async function render(name, element, width) {
  // Typed values are not part of an element's HTML.
  for (const input of element.querySelectorAll("input, textarea")) input.defaultValue = input.value;
  const page = await browser.newPage({ viewport: { width, height: 200 } });
  const label = `<div class="label">Test rendering in Chromium, not the Obsidian app</div>`;
  await page.setContent(`<!doctype html><body>${label}${element.outerHTML}`);
  await page.addStyleTag({ path: join(PLUGIN, "tests/support/theme.css") });
  await page.addStyleTag({ path: join(PLUGIN, "styles.css") });
  for (const theme of process.env.SCREENSHOTS ? ["dark", "light"] : []) {
    await page.evaluate(`document.body.className = "theme-${theme}"`);
    const path = join(process.env.SCREENSHOTS, `${name}${theme === "dark" ? "-dark" : ""}.png`);
    await page.screenshot({ path, fullPage: true });
  }
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(width);
  return page;
}

test("the pane fits a sidebar, and its picture is legible when enlarged", async () => {
  const obsidian = await startObsidian(makeSampleComputer());
  await obsidian.run("Check vault");
  await expect.poll(() => find(".vaultkit-picture svg")).not.toBeNull();
  await render("plugin-findings", find(".vaultkit-pane"), 300);
  const missing = [...document.querySelectorAll("details")].find((group) =>
    group.textContent.startsWith("Facts not yet in the vault2"),
  );
  const parts = [...missing.querySelectorAll("a, button, code")].map((el) => el.textContent);
  expect(parts, "one fix for both, and no link to a missing copy").toEqual([
    "vaultkit sync",
    "Sync",
  ]);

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

test("the overview fits a sidebar, with a button for each thing that waits", async () => {
  const computer = makeComputer();
  execFileSync("git", ["init", "-q", "shop"], { cwd: computer.home });
  const repo = `--repo=${join(computer.home, "shop")}`;
  const fields = ["--agent=claude", "--status=Half done", "--next=Copy the old rows", "--ran=make"];
  computer.vaultkit("handoff", "Migrate the orders", ...fields, "--blockers=No backup yet", repo);
  computer.vaultkit("ask", "May I drop the old table?", repo);
  computer.vaultkit("decide", "Store prices in cents", "--why=Floats drift", "--consequence=None");
  const obsidian = await startObsidian(computer);
  await obsidian.run("Show overview");
  await obsidian.notice(/^1 open thread/);

  const page = await render("plugin-overview", find(".vaultkit-pane"), 400);

  for (const name of ["Close", "Answer", "Confirm"]) {
    expect(await page.getByRole("button", { name, exact: true }).isVisible()).toBe(true);
  }
});

test("the form shows a refusal below the text that it kept", async () => {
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
