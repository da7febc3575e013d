import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";

import { makeComputer, write } from "./support/computer.js";
import { startObsidian } from "./support/obsidian.js";
import { answer, find, press, texts } from "./support/page.js";

const HERE = "Work only on this machine1";

test("a thread is closed, a question answered and a proposal confirmed from the pane", async () => {
  const computer = makeComputer();
  const shop = join(computer.home, "shop");
  write(shop, { "README.md": "A shop.\n" });
  execFileSync("git", ["init", "-q"], { cwd: shop });
  const fields = ["--agent=claude", "--status=Half done", "--next=Go on", "--ran=make"];
  const repo = `--repo=${shop}`;
  computer.vaultkit("handoff", "Migrate <b>orders</b>", ...fields, "--blockers=No backup", repo);
  computer.vaultkit("ask", "May I drop the table?", repo);
  computer.vaultkit("decide", "Use cents", "--why=Floats drift", "--consequence=Integers");
  const obsidian = await startObsidian(computer);
  obsidian.app.workspace.setLayoutReady__();

  await expect.poll(() => obsidian.statusItem.textContent).toContain("3 waiting");

  obsidian.statusItem.querySelector("span").click();

  await expect
    .poll(() => texts("[role=status]"))
    .toEqual(["1 stranded checkout, 1 open thread, 1 question, 1 proposal."]);
  expect(find(".vaultkit-error li").textContent).toContain("<b>orders</b>Blocked by: No backup");

  press("Close");
  answer("-- it was not needed");
  press("Close the thread");
  await expect
    .poll(() => texts("summary"))
    .toEqual([HERE, "Questions for you1", "Proposals to confirm1"]);

  press("Answer");
  const secret = `Use ghp_${randomBytes(18).toString("hex")}`;
  answer(secret);
  press("Send");
  await expect.poll(() => find(".modal [role=alert]").textContent).toMatch(/^Nothing was written/);
  expect(find(".modal input").value).toBe(secret);
  answer("--yes, after a backup");
  press("Send");
  await expect.poll(() => texts("summary")).toEqual([HERE, "Proposals to confirm1"]);
  expect(fs.readFileSync(join(shop, "ASK.md"), "utf8")).toContain("--yes, after a backup");

  press("Confirm");
  await expect.poll(() => texts("[role=status]")).toEqual(["1 stranded checkout."]);
});

test("another machine's work and question are shown, and the answer gets there", async () => {
  const desk = makeComputer();
  vi.stubEnv("VAULTKIT_MACHINE", "desk");
  const feeds = join(desk.home, "feeds");
  write(feeds, { "ASK.md": "## 2026-06-07 - Drop the old backup?\n" });
  execFileSync("git", ["init", "-q"], { cwd: feeds });
  const slug = feeds.replace(/[^A-Za-z0-9]/g, "-");
  write(desk.home, { [`.claude/projects/${slug}/memory/port.md`]: "5432\n" });
  desk.vaultkit("init", "--memory", feeds);
  desk.vaultkit("sync");
  const laptop = makeComputer();
  laptop.git("remote", "set-url", "origin", desk.remote);
  laptop.git("fetch");
  laptop.git("reset", "--hard", "origin/main");
  const obsidian = await startObsidian(laptop);
  obsidian.app.workspace.setLayoutReady__();

  await obsidian.run("Show overview");
  await obsidian.notice(/^1 stranded checkout, 1 question\./);
  expect(find("[data-anchor='Work only on desk'] li").textContent).toMatch(
    /^feeds on \w+1 uncommitted file, no remote~\/feeds · seen .+/,
  );
  expect(find("[data-anchor='Questions for you'] li").textContent).toMatch(
    /backup\?feeds · Q-\w+ · \S+ · desk/,
  );
  press("Answer");
  answer("Keep it");
  press("Send");
  await expect.poll(() => texts("summary")).not.toContain("Questions for you1");

  vi.stubEnv("HOME", desk.home);
  vi.stubEnv("VAULTKIT_MACHINE", "desk");
  desk.vaultkit("sync");
  expect(fs.readFileSync(join(feeds, "ASK.md"), "utf8")).toContain("from laptop):\n> Keep it");
});
