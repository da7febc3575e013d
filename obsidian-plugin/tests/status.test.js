import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";

import { makeComputer, makeSampleComputer } from "./support/computer.js";
import { startObsidian } from "./support/obsidian.js";
import { texts } from "./support/page.js";

async function expectStatus({ statusItem }, text) {
  await expect.poll(() => statusItem.textContent).toBe(`Vaultkit: ${text}`);
}

test("it follows the vault, one process at a time, and writes nothing", async () => {
  const computer = makeComputer();
  const obsidian = await startObsidian(computer);
  const save = vi.fn(async () => {});
  await obsidian.edit("Topic.md", save);
  // The mock's leaf does not take its type from its view.
  const { workspace } = obsidian.app;
  const leavesOfType = workspace.getLeavesOfType.bind(workspace);
  const leaf = workspace.activeLeaf;
  workspace.getLeavesOfType = (type) => (type === "markdown" ? [leaf] : leavesOfType(type));
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const type = () => {
    obsidian.app.vault.trigger("modify", obsidian.app.vault.getFileByPath("Topic.md"));
  };
  const settled = async () => {
    do await pause(100);
    while (!obsidian.idle());
    await pause(100);
    const runs = obsidian.processes.filter(({ args }) => args[0] === "status");
    return [obsidian.statusItem.textContent, runs.length];
  };

  expect(await settled()).toEqual(["", 0]);
  obsidian.app.workspace.setLayoutReady__();
  expect(await settled()).toEqual(["Vaultkit: in sync", 1]);

  computer.git("commit", "--allow-empty", "-m", "By hand");
  computer.write({ "Topic.md": "edited\n", "05-Sessions/2026-02-02-new.md": "# New\n" });
  const before = [computer.git("rev-parse", "HEAD"), computer.git("status", "--porcelain")];
  for (let key = 0; key < 20; key++) {
    type();
    vi.advanceTimersByTime(1000);
  }
  expect(await settled()).toEqual(["Vaultkit: in sync", 1]);

  // Five pauses in typing while the first refresh still runs.
  for (let burst = 0; burst < 5; burst++) {
    type();
    vi.advanceTimersByTime(3000);
  }
  expect(await settled()).toEqual(["Vaultkit: 2 uncommitted, not pushed, 1 unlinked", 3]);

  type();
  obsidian.plugin.unload();
  vi.advanceTimersByTime(3000);
  expect((await settled())[1]).toBe(3);
  // The open note is checked once, and not again at each pause in typing.
  expect(obsidian.processes.map(({ args }) => args[0]).sort()).toEqual([
    "check",
    ...Array(3).fill("status"),
  ]);
  expect(obsidian.processes.slice(2).map(({ others }) => others)).toEqual([0, 0]);
  expect([computer.git("rev-parse", "HEAD"), computer.git("status", "--porcelain")]).toEqual(
    before,
  );
  expect(save).not.toHaveBeenCalled();
});

test("a stale mirror shows until a sync, and a click opens the findings", async () => {
  const computer = makeSampleComputer();
  const { unreviewed } = computer.vaultkit("status").coverage;
  const obsidian = await startObsidian(computer);
  obsidian.app.workspace.setLayoutReady__();
  await expectStatus(obsidian, `mirror outdated, 3 unlinked, ${unreviewed} unreviewed`);

  await obsidian.run("Sync");
  await expectStatus(obsidian, `3 unlinked, ${unreviewed} unreviewed`);

  obsidian.statusItem.querySelector("span").click();
  await expect.poll(() => texts(".vaultkit-note")).toHaveLength(3);
});

test.for([
  ["no remote", ({ git }) => git("remote", "remove", "origin")],
  ["no branch, 1 warning", ({ git }) => git("switch", "--detach")],
  ["not in git", ({ root }) => rmSync(join(root, ".git"), { recursive: true })],
  ["in sync", ({ write }) => write({ ".obsidian/workspace.json": "{}" })],
])("the bar can read: %s", async ([text, arrange]) => {
  const computer = makeComputer();
  arrange(computer);
  const obsidian = await startObsidian(computer);

  obsidian.app.workspace.setLayoutReady__();

  await expectStatus(obsidian, text);
});

test("a missing backend shows in the bar, with no notice", async () => {
  const computer = makeComputer();
  const obsidian = await startObsidian(computer, { backend: join(computer.home, "missing") });

  obsidian.app.workspace.setLayoutReady__();

  await expectStatus(obsidian, "unavailable");
  expect(obsidian.statusItem.querySelector("span").getAttribute("aria-label")).toContain(
    "Settings > Vaultkit",
  );
  expect(obsidian.notices).toEqual([]);
});
