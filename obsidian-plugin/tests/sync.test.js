import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { TextFileView } from "obsidian";
import { expect, test, vi } from "vitest";

import { makeComputer, write } from "./support/computer.js";
import { startObsidian } from "./support/obsidian.js";
import { find, press, texts } from "./support/page.js";

const SECOND = "05-Sessions/2026-01-06-second.md";
const THIRD = "05-Sessions/2026-01-07-third.md";

test("sync pushes commits, leaves unfinished work, and ignores a double press", async () => {
  const computer = makeComputer();
  computer.write({ "Topic.md": "committed\n" });
  computer.git("commit", "-am", "By hand");
  computer.write({ "Topic.md": "unfinished\n" });
  const obsidian = await startObsidian(computer);

  await Promise.all([obsidian.run("Sync"), obsidian.run("Sync")]);

  expect(obsidian.notices).toEqual(["Syncing…", "Synced. The remote is up to date."]);
  expect(computer.pushed("Topic.md")).toBe("committed");
  expect(computer.git("status", "--porcelain")).toBe(" M Topic.md");
});

test("my notes are saved, listed, and committed only as listed", async () => {
  const computer = makeComputer({ "Old.md": "old\n" });
  const odd = ["-n é.md", "~draft.md", "[a]*.md"];
  computer.write(Object.fromEntries(odd.map((name) => [name, "new\n"])));
  rmSync(join(computer.root, "Old.md"));
  const obsidian = await startObsidian(computer);
  await obsidian.edit("Topic.md", async () => computer.write({ "Topic.md": "just typed\n" }));

  await obsidian.run("Commit and push my notes");
  expect(texts(".modal li").sort()).toEqual([...odd, "Old.md", "Topic.md"].sort());
  press("Cancel");
  expect([find(".modal"), obsidian.processes.length]).toEqual([null, 1]);

  await obsidian.run("Commit and push my notes");
  computer.write({ "a later.md": "not shown\n" });
  press("Commit and push");

  await obsidian.notice(/^Committed 5 files\./);
  expect(computer.pushed("Topic.md")).toBe("just typed");
  expect(computer.pushedFiles()).toEqual(expect.arrayContaining(odd));
  expect(computer.git("status", "--porcelain")).toBe('?? "a later.md"');
});

test("an edited fact is not called synced until one step has given it to the agent", async () => {
  const computer = makeComputer({ "vaultkit.toml": 'format = 1\nsources = ["~"]\n' });
  const slug = computer.home.replace(/[^A-Za-z0-9]/g, "-");
  const memory = join(computer.home, ".claude/projects", slug, "memory");
  write(memory, { "MEMORY.md": "- tea.md\n- port.md\n", "tea.md": "green\n", "port.md": "80\n" });
  computer.vaultkit("init", "--memory", "~");
  computer.vaultkit("sync");
  const loaded = () => ["tea.md", "port.md"].map((one) => readFileSync(join(memory, one), "utf8"));
  const [tea, port] = ["tea", "port"].map((name) => `04-Memory/claude-memory/${name}.md`);
  const obsidian = await startObsidian(computer);
  const give = () => obsidian.run("Save this fact and give it to the agent");
  computer.write({ [port]: "443\n" });
  let typed = "black\n";
  await obsidian.edit(tea, async () => computer.write({ [tea]: typed }));

  await obsidian.run("Sync");
  await obsidian.notice(/^The agent still lacks the changes to port\.md, tea\.md\. Use “Save and/);

  await expect.poll(give).toBe(true);
  await obsidian.notice(/^Saved tea\.md\. The agent now has .* tea\.md\. .* lacks .* port\.md\./);
  expect([loaded(), computer.pushed(tea)]).toEqual([["black\n", "80\n"], "black"]);

  await obsidian.run("Commit and push my notes");
  expect(texts(".modal h4")).toContain("The agent also gets the changes to");
  press("Commit and push");
  await obsidian.notice(
    /^Committed 1 file\. The agent now has the changes to port\.md\. The remote/,
  );
  expect(loaded()).toEqual(["black\n", "443\n"]);

  write(memory, { "tea.md": "oolong\n" });
  typed = "white\n";
  give();
  await expect.poll(() => texts(".vaultkit-lines").sort()).toEqual(["oolong", "white"]);
  press("Cancel");
  await obsidian.run("Sync");
  await obsidian.notice(/^There are two versions of tea\.md\./);

  await obsidian.edit("Topic.md", async () => {});
  expect(give()).toBe(false);
});

test("a list too long for one Windows command line is still all committed", async () => {
  const computer = makeComputer();
  const names = Array.from({ length: 130 }, (_, n) => `${"long name ".repeat(18)}${n}.md`);
  computer.write(Object.fromEntries(names.map((name) => [name, "x\n"])));
  const obsidian = await startObsidian(computer);

  await obsidian.run("Commit and push my notes");
  expect(texts(".modal li")).toHaveLength(100);
  press("Show more (30 left)");
  expect(texts(".modal li")).toHaveLength(130);
  press("Commit and push");

  await expect
    .poll(() => obsidian.notices.filter((text) => /^Committed/.test(text)))
    .toHaveLength(2);
  expect(computer.pushedFiles()).toEqual(expect.arrayContaining(names));
  expect(Math.max(...obsidian.processes.map(({ args }) => args.join(" ").length))).toBeLessThan(
    32_000,
  );
});

test("a Bases file and an unedited CRLF note are not saved, which would rewrite them", async () => {
  const obsidian = await startObsidian(makeComputer());
  const save = vi.fn(async () => {});
  await obsidian.edit("Topic.md", save);
  const { workspace } = obsidian.app;
  workspace.getMostRecentLeaf().view.data = "# Topic\r\n";
  const leaf = workspace.getLeaf(true);
  await leaf.open(Object.assign(new (class extends TextFileView {})(leaf), { save }));

  await obsidian.run("Commit and push my notes");

  expect(save).not.toHaveBeenCalled();
});

test("with no changes there is nothing to confirm", async () => {
  const obsidian = await startObsidian(makeComputer());

  await obsidian.run("Commit and push my notes");

  await obsidian.notice(/^Found no changed note/);
  expect(find(".modal")).toBeNull();
});

test("link this session, then all the others", async () => {
  const computer = makeComputer({ [SECOND]: "# Second\n", [THIRD]: "# Third\n" });
  const obsidian = await startObsidian(computer);
  expect(obsidian.run("Link this session from the index")).toBe(false);

  await obsidian.edit(THIRD, async () => {});
  obsidian.run("Link this session from the index");
  await obsidian.notice(/^Linked 1 session from the index\./);
  expect(computer.pushed("Index.md")).toContain("first]]\n- [[2026-01-07-third]]");

  await obsidian.run("Link all unlinked sessions");
  expect(computer.pushed("Index.md")).toContain("first]]\n- [[2026-01-06-second]]\n- [[2026-01-07");

  await obsidian.run("Link all unlinked sessions");
  await obsidian.notice(/^The index already links every session\./);
});

test("a note that is not a session is refused", async () => {
  const obsidian = await startObsidian(makeComputer());
  await obsidian.edit("Topic.md", async () => {});

  obsidian.run("Link this session from the index");

  await obsidian.notice(/^Nothing was written\. .*Topic\.md/);
});
