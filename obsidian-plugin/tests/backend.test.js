// Finding and running the command. Scripts stand in only for faults the real one cannot show.

import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";

import { BACKEND, PLUGIN, makeComputer, write } from "./support/computer.js";
import { startObsidian } from "./support/obsidian.js";
import { field, submitUpdate } from "./support/page.js";

const { version } = JSON.parse(readFileSync(join(PLUGIN, "manifest.json"), "utf8"));
const installedForAll = ["/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"].some((folder) =>
  existsSync(join(folder, "vaultkit")),
);

function startWithScript(source) {
  const computer = makeComputer();
  write(computer.home, { "faulty.cjs": `#!${process.execPath}\n${source}` }, 0o755);
  return startObsidian(computer, { backend: "~/faulty.cjs" });
}

/** The settings tab, drawn as Obsidian 1.13 does or as older versions do. */
function openSettings({ plugin }, declarative = true) {
  const [tab] = plugin.settingTabs__;
  const controls = [];
  const definitions = tab.getSettingDefinitions().map((row) => ({
    ...row,
    render(setting) {
      row.render(setting);
      controls.push(...setting.components);
    },
  }));
  tab.getSettingDefinitions = () => definitions;
  if (declarative) tab.update();
  tab.renderTab__();
  const [path, button, limit] = controls;
  const pressTest = async () => {
    await button.clickHandler();
    return tab.containerEl.querySelector("[role=status]").textContent;
  };
  return { path, limit, pressTest };
}

test.for([true, false])(
  "the test button shows the version (declarative: %s)",
  async (declarative) => {
    const obsidian = await startObsidian(makeComputer(), { backend: "" });
    const settings = openSettings(obsidian, declarative);

    settings.path.setValue(` "${BACKEND}" `);

    expect(await settings.pressTest()).toBe(`vaultkit ${version} at ${BACKEND}`);
    expect(obsidian.app.loadLocalStorage("vaultkit-path")).toBe(BACKEND);
    expect(obsidian.plugin.data__).toEqual({});
    expect(obsidian.processes.map(({ args }) => args)).toEqual([["--version"]]);
  },
);

test.skipIf(installedForAll)("with the Dock's bare PATH, uv's folder is searched", async () => {
  const computer = makeComputer();
  write(computer.root, { vaultkit: "#!/bin/sh\n" }, 0o755);
  vi.stubEnv("PATH", ".::/usr/bin:/bin");
  const obsidian = await startObsidian(computer, { backend: "" });

  await obsidian.run("Sync");
  await obsidian.notice(/^The vaultkit command was not found\.\n.*Settings > Vaultkit/);

  const installed = join(computer.home, ".local/bin/vaultkit");
  mkdirSync(join(installed, ".."), { recursive: true });
  symlinkSync(BACKEND, installed);
  expect(await openSettings(obsidian).pressTest()).toBe(`vaultkit ${version} at ${installed}`);
});

test.for(["vaultkit", "./vaultkit", "~/missing", "~/.gitconfig", "/"])(
  "the path %s is not run",
  async (backend) => {
    const obsidian = await startObsidian(makeComputer(), { backend });

    await obsidian.run("Sync");

    await obsidian.notice(/is not the full path of a program/);
    expect(obsidian.processes).toEqual([]);
  },
);

test.for([
  ["a newer schema", `console.log('{"schema": 2}')`, /schema 2.*\n.*vaultkit setup obsidian/],
  ["another program", `console.log("Usage: other")`, /did not answer.*\(exit 0\)\. Usage: other/],
  ["a broken install", `console.error("No module x"); process.exit(1)`, /\(exit 1\)\. No module x/],
  ["a kill", `process.kill(process.pid, "SIGKILL")`, /\(exit SIGKILL\)/],
  ["a bare exit 4", `console.log('{"schema": 1}'); process.exitCode = 4`, /\(exit 4\)/],
  [
    "a crash",
    `console.log('{"schema": 1, "error": {"message": "Disk full.", "fix": "Free space."}}');
     process.exitCode = 4`,
    /^Vaultkit failed\. Disk full\.\nFree space\.$/,
  ],
])("%s gets a notice, and the form keeps its unread text", async ([, source, pattern]) => {
  const obsidian = await startWithScript(source);
  const body = "more than a pipe holds\n".repeat(20_000);

  submitUpdate(obsidian, { title: "Kept", body });

  await obsidian.notice(pattern);
  expect(field("body").value === body).toBe(true);
  expect(field("body").matches(":disabled")).toBe(false);
});

test("an install whose Python has gone gets a notice", async () => {
  const computer = makeComputer();
  write(computer.home, { stale: "#!/no/such/python\n" }, 0o755);
  const obsidian = await startObsidian(computer, { backend: "~/stale" });

  await obsidian.run("Sync");

  await obsidian.notice(/stale did not start/);
});

test("a vault whose folder has gone is named as the cause", async () => {
  const computer = makeComputer();
  const obsidian = await startObsidian(computer);
  rmSync(computer.root, { recursive: true });

  await obsidian.run("Sync");

  await obsidian.notice(/There is no vault folder/);
});

test("a hung command is interrupted at the time limit, and killed if it ignores that", async () => {
  const obsidian = await startWithScript(
    "process.on('SIGINT', () => {}); setInterval(() => {}, 1000)",
  );
  openSettings(obsidian).limit.setValue("2");

  await obsidian.run("Sync");

  await obsidian.notice(/stopped after 2 s/);
  await expect.poll(() => obsidian.processes[0].child.signalCode).toBe("SIGKILL");
});

test("megabytes of output arrive whole, with no character cut in two", async () => {
  const obsidian = await startWithScript(
    `console.log(JSON.stringify({ schema: 1, text: "数🌱".repeat(1e6), warnings: [] }))`,
  );

  await obsidian.run("Show brief");

  expect(document.querySelector("pre").textContent === "数🌱".repeat(1e6)).toBe(true);
});
