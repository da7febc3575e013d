import { expect, test, vi } from "vitest";

import { makeComputer } from "./support/computer.js";
import { startObsidian } from "./support/obsidian.js";
import { find, press, texts } from "./support/page.js";

test("the brief shows as plain text, for the vault, a named project or the open note's", async () => {
  const computer = makeComputer({
    "Continuity/00_START_HERE/00_START_HERE.md": "# Start\n\nAsk <b>before</b> releasing.\n",
    "Continuity/03_projects/shop.md": "# Shop\n\nPostage is charged by weight.\n",
    "Topic.md": '---\nproject: "[[shop|The shop]]"\n---\n',
  });
  const obsidian = await startObsidian(computer);

  await obsidian.run("Show brief");
  expect(find(".modal pre").textContent).toContain("Ask <b>before</b> releasing.");
  expect(find(".modal pre").textContent).not.toContain("Postage");

  find(".modal input").value = "shop";
  press("Show");
  await expect.poll(() => find(".modal pre")?.textContent).toContain("charged by weight");

  obsidian.modals[0].close();
  await obsidian.edit("Topic.md", async () => {});
  await obsidian.run("Show brief");
  expect(find(".modal pre").textContent).toContain("charged by weight");
});

test("only the proposal that is confirmed becomes a decision", async () => {
  const computer = makeComputer();
  const obsidian = await startObsidian(computer);
  await obsidian.run("Review proposed decisions");
  await obsidian.notice(/^Found no proposed decision\./);
  for (const title of ["Drop faxes", "Use bands"]) {
    computer.vaultkit(
      "decide",
      title,
      "--why",
      "It costs less.",
      "--consequence",
      "Prices change.",
    );
  }

  await obsidian.run("Review proposed decisions");
  expect(texts(".modal strong")).toEqual(["Drop faxes", "Use bands"]);
  const row = find(".modal li:nth-child(2)");
  expect(row.textContent).toContain("Why: It costs less.Consequence: Prices change.");

  // The backend's guard holds for an Obsidian that an agent started.
  vi.stubEnv("CLAUDECODE", "1");
  press("Confirm", row);
  await obsidian.notice(/^Nothing was written\..*only a human/);
  vi.stubEnv("CLAUDECODE", undefined);

  press("Confirm", row);
  await obsidian.notice(/^Recorded in .*04_decisions.*use-bands\.md/);
  expect(texts(".modal button")).toEqual(["Confirm", "Confirmed"]);
  expect(computer.vaultkit("decisions").proposals.map(({ title }) => title)).toEqual([
    "Drop faxes",
  ]);
  expect(computer.pushedFiles()).toContainEqual(expect.stringMatching(/decisions\/[^/]*use-bands/));
});
