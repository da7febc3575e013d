import { expect, test, vi } from "vitest";

import { makeComputer, makeSampleComputer } from "./support/computer.js";
import { startObsidian } from "./support/obsidian.js";

function rowOf(search, hit) {
  const row = createDiv();
  search.renderSuggestion(hit, row);
  return [...row.children].map((part) => part.textContent);
}

test("typing runs one search, whose hits are labelled and open at their line", async () => {
  const computer = makeSampleComputer();
  const obsidian = await startObsidian(computer);
  obsidian.run("Search");
  const [search] = obsidian.modals;

  const typed = ["-", "--why", '--why was the "barcode" check digit wrong?'];
  const answers = await Promise.all(typed.map((query) => search.getSuggestions(query)));

  expect(obsidian.processes).toHaveLength(1);
  expect(answers[0]).toEqual(answers[2]);
  const path = "05-Sessions/2026-10-06-barcode-check-digit.md";
  const [best] = answers[2];
  expect(rowOf(search, best)).toEqual([path, expect.stringMatching(/check digit/i), "2026-10-06"]);
  const getLeaf = vi.spyOn(obsidian.app.workspace, "getLeaf");
  search.selectSuggestion(best, new KeyboardEvent("keydown", { key: "Enter", ctrlKey: true }));
  await expect.poll(() => obsidian.opened).toEqual([{ path, line: best.line - 1 }]);
  expect(computer.read(path).split("\n")[best.line - 1]).toMatch(/check digit/i);
  expect(getLeaf.mock.calls).toEqual([["tab"]]);

  const hits = await search.getSuggestions("qw-notes-push germination spreadsheet");
  const labels = (name) =>
    rowOf(
      search,
      hits.find((hit) => hit.path.endsWith(name)),
    )[2];
  expect(labels("reference_vault_sync.md")).toContain("superseded");
  expect(labels("Germination spreadsheet.md")).toContain("archived");
});

test("no match and a failure read differently", async () => {
  const computer = makeComputer();
  const obsidian = await startObsidian(computer);
  obsidian.run("Search");
  const [search] = obsidian.modals;

  expect(await search.getSuggestions("zeppelin")).toEqual([]);
  expect(search.emptyStateText).toBe("Nothing matches.");

  computer.write({ "vaultkit.toml": "index = [" });
  expect(await search.getSuggestions("topic")).toEqual([]);
  expect(search.emptyStateText).toContain("vaultkit.toml");
});

test("filters narrow a search, and alone they list the newest", async () => {
  const obsidian = await startObsidian(makeSampleComputer());
  obsidian.run("Search");
  const [search] = obsidian.modals;
  const dates = async (typed) => (await search.getSuggestions(typed)).map(({ date }) => date);

  expect(await dates("kind:session since:2026-10-10")).toEqual(["2026-10-22", "2026-10-13"]);
  expect(await dates('barcode kind:"session" until:2026-10-05')).toEqual(["2026-06-24"]);
});
