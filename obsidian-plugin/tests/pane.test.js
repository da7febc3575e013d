import { expect, test } from "vitest";

import { makeComputer } from "./support/computer.js";
import { startObsidian } from "./support/obsidian.js";
import { find, press, texts } from "./support/page.js";

const LOST = "05-Sessions/2026-01-06-a&b <img src=x>.md";
const ALSO_LOST = "05-Sessions/2026-01-07-third.md";
const FAULTS = {
  [LOST]: "# Lost\n",
  [ALSO_LOST]: "# Third\n",
  "Topic.md": "# Topic\n\n[[Nowhere]]\n",
};

test("findings are grouped, and a click on one or on the picture opens the note", async () => {
  const obsidian = await startObsidian(makeComputer(FAULTS));

  await obsidian.run("Check vault");

  await obsidian.notice(/^Found 2 errors, 1 warning, \d hints?\.$/);
  expect(texts("details[open] summary")).toEqual([
    "Sessions missing from the index2",
    "Names that another computer cannot hold1",
  ]);
  expect(texts("details:not([open]) summary")).toContain("Links to missing notes1");
  expect(texts("details[open] a")).toEqual([LOST, ALSO_LOST, LOST]);
  press("Topic.md:3");
  await expect.poll(() => obsidian.opened).toEqual([{ path: "Topic.md", line: 2 }]);

  await expect.poll(() => find(".vaultkit-picture svg")).not.toBeNull();
  const node = [...document.querySelectorAll("[data-path]")].find((el) => el.dataset.path === LOST);
  (node.lastElementChild ?? node).dispatchEvent(new MouseEvent("click", { bubbles: true }));
  await expect.poll(() => obsidian.opened[1]).toEqual({ path: LOST });
  expect(find("img")).toBeNull();

  press("Enlarge");
  find(".modal [data-path='Index.md']").dispatchEvent(new MouseEvent("click", { bubbles: true }));
  await expect.poll(() => obsidian.opened[2]).toEqual({ path: "Index.md" });
  expect(find(".modal")).toBeNull();
});

test("the link buttons fix unlinked sessions, and the pane follows", async () => {
  const computer = makeComputer({ ...FAULTS, "05-Sessions/2026-01-08-fourth.md": "# Fourth\n" });
  const obsidian = await startObsidian(computer);
  await obsidian.run("Show unlinked sessions");
  expect(texts("summary")).toEqual(["Sessions missing from the index3"]);

  press("Link", find("li:nth-child(2)"));
  await expect.poll(() => texts("summary")).toEqual(["Sessions missing from the index2"]);
  expect(computer.pushed("Index.md")).toContain("first]]\n- [[2026-01-07-third]]\n\n");

  press("Link all");
  await expect.poll(() => texts("[role=status]")).toEqual(["Found no unlinked session."]);
  expect(computer.pushed("Index.md")).toContain("[[2026-01-08-fourth]]");
});

test("any other fix asks first", async () => {
  const fact = "04-Memory/claude-memory/project_freeze.md";
  const computer = makeComputer({
    "vaultkit.toml": 'format = 1\nsources = ["~"]\n',
    [fact]: "---\nname: freeze\nexpires: 2020-01-31\n---\nNo releases in January 2020.\n",
  });
  const obsidian = await startObsidian(computer);
  await obsidian.run("Check vault");

  press("Prune");
  expect(texts(".modal li")).toEqual([expect.stringMatching(/^vaultkit prune /)]);
  press("Cancel");
  expect(obsidian.processes.map(({ args }) => args[0])).not.toContain("prune");

  press("Prune");
  press("Run");
  await obsidian.notice(/^Ran vaultkit prune/);
  expect(computer.pushedFiles()).not.toContain(fact);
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

  await obsidian.run("Show unlinked sessions");

  await obsidian.notice(/There is no folder Journal/);
  expect(find("[role=alert]").textContent).toContain("There is no folder Journal");
});
