import { expect, test } from "vitest";

import { addMovedProject, makeComputer } from "./support/computer.js";
import { startObsidian } from "./support/obsidian.js";
import { find, openMenu, press, rows, texts, unfold } from "./support/page.js";

const LOST = "05-Sessions/2026-01-06-a&b <img src=x>.md";
const FAULTS = {
  [LOST]: "# Lost\n",
  "05-Sessions/2026-01-07-third.md": "# Third\n",
  "Topic.md": "# Topic\n\n[[Nowhere]]\n",
};

test("each note has one row, the most urgent first, which leads to its line", async () => {
  const computer = makeComputer({
    ...FAULTS,
    "05-Sessions/2026-01-08-fourth.md": "# Fourth\n",
    "05-Sessions/old/2026-01-08-fourth.md": "# Again\n",
  });
  const obsidian = await startObsidian(computer);

  await obsidian.run("Check vault");

  await obsidian.notice(/^Found 4 errors, 1 warning, \d hints?\.$/);
  const lost = "2026-01-06-a&b <img src=x>";
  const many = "Sessions missing from the index";
  expect(rows()).toEqual([many, lost, "Topic"]);
  const filter = (value) =>
    Object.assign(find("input[type=search]"), { value }).dispatchEvent(new Event("input"));
  filter("hint nowhere");
  expect(rows()).toEqual(["Topic"]);
  filter("");
  expect((await unfold(lost)).textContent).toContain("Names that another computer cannot hold");
  expect(find("img")).toBeNull();
  press("Line 3", await unfold("Topic"));
  await expect.poll(() => obsidian.opened).toEqual([{ path: "Topic.md", line: 2 }]);

  press("Link", (await unfold(many)).querySelector("li:nth-child(2)"));
  const twins = ["05-Sessions/2026-01-08-fourth", "old/2026-01-08-fourth"];
  await expect.poll(rows).toEqual([lost, ...twins, "Topic"]);
  expect(computer.pushed("Index.md")).toContain("first]]\n- [[2026-01-07-third]]\n\n");
  press("Link all");
  await expect.poll(rows).toEqual([lost, "Topic"]);

  openMenu("Topic");
  obsidian.choose("Dismiss “Links to missing notes”…");
  press("Dismiss");
  await expect.poll(rows).toEqual([lost]);
});

test("quick clicks share one check, and the pane follows an edit", async () => {
  const computer = makeComputer();
  const text = "Totals are in `src/cart.py`.\n";
  addMovedProject(computer, "shop", ["cart"], { "totals.md": text });
  const obsidian = await startObsidian(computer);
  obsidian.app.workspace.setLayoutReady__();
  const checks = () => obsidian.processes.filter(({ args }) => args[0] === "check").length;

  await Promise.all(Array.from({ length: 6 }, () => obsidian.run("Check vault")));
  expect([checks(), rows()]).toEqual([1, ["totals"]]);
  expect(texts(".vaultkit-coverage")).toEqual(["1\u00a0unreviewed"]);
  for (let click = 0; click < 6; click++) find("[aria-label='Check again']").click();
  await expect.poll(() => checks() > 1 && obsidian.idle()).toBe(true);
  expect(checks()).toBe(2);

  computer.write({ "Topic.md": "[[Nowhere]]\n" });
  obsidian.app.vault.trigger("modify", obsidian.app.vault.getFileByPath("Topic.md"));
  await expect.poll(rows).toEqual(["totals", "Topic"]);
});

test("a dialog that is open when the plugin is turned off closes, and writes nothing", async () => {
  const computer = makeComputer();
  computer.write({ "Topic.md": "edited\n" });
  const obsidian = await startObsidian(computer);
  await obsidian.run("Commit and push my notes");
  const yes = find(".modal .mod-cta");
  expect(document.activeElement, "a stray key agrees to nothing").toBe(find(".modal-title"));

  obsidian.plugin.unload();

  expect(find(".modal")).toBeNull();
  yes.click();
  await obsidian.notice(/^Nothing was written\. The plugin was turned off/);
  expect(computer.git("status", "--porcelain")).toBe(" M Topic.md");
});

test("broken settings replace the old findings with the cause", async () => {
  const computer = makeComputer(FAULTS);
  const obsidian = await startObsidian(computer);
  await obsidian.run("Check vault");
  computer.write({ "vaultkit.toml": "index = [" });

  await obsidian.run("Check vault");

  expect(texts(".vaultkit-pane [role=alert]")).toEqual([await obsidian.notice(/vaultkit\.toml/)]);
  expect(find("details")).toBeNull();
});

test("a check that had no sessions to look at says so", async () => {
  const obsidian = await startObsidian(makeComputer({ "vaultkit.toml": 'sessions = "Journal"\n' }));

  await obsidian.run("Check vault");

  await obsidian.notice(/There is no folder Journal/);
  expect(find("[role=alert]").textContent).toContain("There is no folder Journal");
});
