import { randomBytes } from "node:crypto";
import { renameSync } from "node:fs";
import { expect, test } from "vitest";

import { makeComputer } from "./support/computer.js";
import { startObsidian } from "./support/obsidian.js";
import { field, find, press, submitUpdate } from "./support/page.js";

test("the form writes, links, pushes and opens a note, whatever its text", async () => {
  const computer = makeComputer();
  const obsidian = await startObsidian(computer);
  const title = `--json "Größe" it's $(date) 数据库`;
  // Longer than any system allows for one argument.
  const body = "Ünïcode 日本語 🌱 and `code`.\n".repeat(6000);

  submitUpdate(obsidian, { title, body, project: "-shop", verified: "--help was read" });

  await expect.poll(() => obsidian.opened).toHaveLength(1);
  const [{ path }] = obsidian.opened;
  const note = computer.pushed(path);
  expect(note).toContain(title);
  expect(note.includes(body.trim())).toBe(true);
  expect(note).toMatch(/^project: ['"]?-shop/m);
  expect(note).toMatch(/^verified: ['"]?--help was read/m);
  expect(computer.pushed("Index.md")).toContain(path.slice("05-Sessions/".length, -3));
  expect(obsidian.notices).toContain(`Saved ${path}. The remote is up to date.`);
  expect(find(".modal")).toBeNull();
  obsidian.run("Update second brain");
  expect([field("title").value, field("body").value]).toEqual(["", ""]);
});

test("a refusal keeps the text, which can be corrected and sent again", async () => {
  const computer = makeComputer();
  const obsidian = await startObsidian(computer);
  const secret = randomBytes(20).toString("hex");
  const body = `Rotated the key.\nAuthorization: Bearer ${secret}\n`;

  submitUpdate(obsidian, { title: "Keys", body, project: "shop" });

  const notice = await obsidian.notice(/^Nothing was written\./);
  expect(notice).toMatch(/line 2/i);
  expect(notice).not.toContain(secret);
  expect(find(".modal [role=alert]").textContent).toBe(notice);
  expect(["title", "body", "project"].map((name) => field(name).value)).toEqual([
    "Keys",
    body,
    "shop",
  ]);
  expect(computer.git("status", "--porcelain")).toBe("");

  field("body").value = "Rotated the key.";
  press("Save and push");
  await expect.poll(() => obsidian.opened).toHaveLength(1);
  expect(computer.pushed(obsidian.opened[0].path)).toContain("verified: unchecked");
});

test("a failed push says so, and the note still opens", async () => {
  const computer = makeComputer();
  const obsidian = await startObsidian(computer);
  renameSync(computer.remote, `${computer.remote}.gone`);

  submitUpdate(obsidian, { title: "Offline", body: "On the train." });

  expect(await obsidian.notice(/^Saved, but not finished\./)).toContain("sync");
  await expect.poll(() => obsidian.opened).toHaveLength(1);
  expect(computer.read(obsidian.opened[0].path)).toContain("On the train.");
});

test("the selection fills the body, and never replaces a draft", async () => {
  const obsidian = await startObsidian(makeComputer());
  const openWith = (selection) => {
    obsidian.app.workspace.activeEditor = { editor: { getSelection: () => selection } };
    obsidian.run("Update second brain");
    const body = field("body").value;
    press("Close");
    return body;
  };

  expect(["one", "", "one", "two"].map(openWith)).toEqual(["one", "one", "one", "one\n\ntwo"]);
});
