import { expect, test } from "vitest";

import { makeComputer } from "./support/computer.js";
import { startObsidian } from "./support/obsidian.js";
import { press, texts } from "./support/page.js";

const COMPARE = "Compare with Obsidian's links";

test("a file name in NFD is no difference", async () => {
  const computer = makeComputer({
    "Topic.md": "[[Öl]] [[Öl]] [[Nowhere]]\n",
    "Öl.md": "[[Topic]]",
  });
  const obsidian = await startObsidian(computer);
  computer.git("mv", "Öl.md", "Öl.md".normalize("NFD"));

  await obsidian.run(COMPARE);

  expect(texts(".modal p")).toEqual(["Both agree on 4 links. 0 differences."]);
});

test("each kind of difference is listed, and opens at its line", async () => {
  const computer = makeComputer({ "New.md": "[[Topic]]\n" });
  const obsidian = await startObsidian(computer);
  const { resolvedLinks } = obsidian.app.metadataCache;
  delete resolvedLinks["Index.md"]["Topic.md"];
  delete resolvedLinks["New.md"];
  resolvedLinks["Topic.md"] = { "Index.md": 2 };
  resolvedLinks["Gone.md"] = { "Index.md": 1 };

  await obsidian.run(COMPARE);

  expect(texts(".modal p")[0]).toBe("Both agree on 1 link. 4 differences.");
  expect(texts(".modal li, .modal h4")).toEqual([
    "Index.md:9To Topic.md: vaultkit counts 1, Obsidian 0.",
    "Topic.mdTo Index.md: vaultkit counts 0, Obsidian 2.",
    "Notes that only vaultkit read",
    "New.md",
    "Notes that only Obsidian read",
    "Gone.md",
  ]);
  press("Index.md:9");
  await expect.poll(() => obsidian.opened).toEqual([{ path: "Index.md", line: 8 }]);
});
