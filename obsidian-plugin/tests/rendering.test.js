// The dialogs and the overview, laid out in Chromium.

import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { expect, test } from "vitest";

import { startBrowser, useChromium } from "./support/browser.js";
import { makeComputer } from "./support/computer.js";

useChromium();

test("the overview fits a sidebar, has a button for each thing that waits, and keeps its folds", async () => {
  const computer = makeComputer();
  execFileSync("git", ["init", "-q", "shop"], { cwd: computer.home });
  const repo = `--repo=${join(computer.home, "shop")}`;
  const fields = ["--agent=claude", "--status=Half done", "--next=Copy the old rows", "--ran=make"];
  computer.vaultkit("handoff", "Migrate the orders", ...fields, "--blockers=No backup yet", repo);
  computer.vaultkit("ask", "May I drop the old table?", repo);
  computer.vaultkit("decide", "Store prices in cents", "--why=Floats drift", "--consequence=None");
  const obsidian = await startBrowser(computer, { width: 300, height: 640 });
  const button = (name) => obsidian.page.getByRole("button", { name, exact: true });

  await obsidian.run("Show overview");

  await obsidian.screenshot("plugin-overview");
  for (const name of ["Close", "Answer", "Confirm"]) {
    expect(await button(name).isVisible()).toBe(true);
  }
  await obsidian.page.getByText("Questions for you").click();
  await obsidian.restart();
  await button("Confirm").waitFor();
  expect(await button("Answer").isVisible()).toBe(false);
});

test("the form shows a refusal below the text that it kept", async () => {
  const obsidian = await startBrowser(makeComputer(), { width: 640, height: 720 });
  const { page } = obsidian;
  const body = `The carrier's API now wants a header.\n\nAuthorization: Bearer ${randomBytes(16).toString("hex")}`;
  await obsidian.run("Update second brain");
  await page.getByLabel("Title").fill("New postage rates");
  await page.getByLabel("Body").fill(body);

  await page.getByRole("button", { name: "Save and push" }).click();

  await obsidian.notice(/^Nothing was written/);
  await obsidian.screenshot("plugin-form");
  const box = await page.getByLabel("Body").boundingBox();
  expect([box.width > 500, box.height > 120]).toEqual([true, true]);
  expect(await page.getByLabel("Title").inputValue()).toBe("New postage rates");
  expect((await page.getByRole("alert").boundingBox()).y).toBeGreaterThan(box.y + box.height);
});
