// The editor extension and the banner, in real CodeMirror in Chromium.

import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";

import { startBrowser, useChromium } from "./support/browser.js";
import { addMovedProject, makeComputer, write } from "./support/computer.js";

useChromium();

const MIRROR = "04-Memory/claude-memory/shop";
const [CART, TAX] = [`${MIRROR}/cart.md`, `${MIRROR}/tax.md`];
const CLAIMS = ["src/cart.py", "starts at two", "costs one euro", "src/post.py"];
const CART_TEXT = `Totals are in \`src/cart.py\`, and the total starts at two.

Shipping costs one euro. 😊 The rates are in \`src/post.py\`.
`;

/** A fact with a BOM and CRLF that has a false, a due and two stale claims, and a true fact. */
function makeShop() {
  const computer = makeComputer();
  const modules = ["cart", "post", "total", "shipping", "tax_rate"];
  const { repo, commit, agentHas } = addMovedProject(computer, "shop", modules, {
    "cart.md": `\uFEFF${CART_TEXT.replaceAll("\n", "\r\n")}`,
    "tax.md": "The tax rate is one percent.\n",
  });
  const claim = (says, name, correction) => {
    const proof = [{ path: `lib/${name}.py`, quote: `${name} = 1` }];
    return { says, verdict: correction ? "false" : "true", correction, proof };
  };
  const cart = [
    claim("starts at two", "total", "starts at one"),
    claim("costs one euro", "shipping"),
  ];
  const verdicts = [
    { note: "cart", claims: cart },
    { note: "tax", claims: [claim("is one percent", "tax_rate")] },
  ];
  write(computer.home, { "verdicts.json": JSON.stringify({ verdicts }) });
  computer.vaultkit("recheck", `--file=${computer.home}/verdicts.json`, `--repo=${repo}`);
  write(repo, { "lib/shipping.py": "shipping = 7\n" });
  execFileSync("git", ["commit", "-qam", "Raise the postage"], { cwd: repo });
  return { computer, reviewed: commit, agentHas };
}

const marks = (leaf) => leaf.locator(".vaultkit-claim").allTextContents();
const review = (leaf) => leaf.locator(".vaultkit-banner-review").textContent();
const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
const checks = ({ processes }) => processes.filter(({ args }) => args[0] === "check").length;

/** Types over the first `old` in a leaf's editor, in one transaction. */
function edit(leaf, old, insert) {
  return leaf.evaluate(
    (element, [old, insert]) => {
      const { harness } = window.opener ?? window;
      const editor = harness.codemirror.EditorView.findFromDOM(element);
      const from = editor.state.doc.toString().indexOf(old);
      editor.dispatch({ changes: { from, to: from + old.length, insert } });
    },
    [old, insert],
  );
}

test("claims are underlined in every view of a note, and fixed from their cards", async () => {
  const { computer, reviewed, agentHas } = makeShop();
  const obsidian = await startBrowser(computer, { width: 760, height: 400, once: ["status"] });
  const { page } = obsidian;
  const left = await obsidian.open(CART);
  await expect.poll(() => marks(left)).toEqual(CLAIMS);
  const lines = await left
    .locator(".vaultkit-claim")
    .evaluateAll((found) => found.map((mark) => getComputedStyle(mark).textDecorationStyle));
  expect(lines).toEqual(["dashed", "wavy", "dotted", "dashed"]);
  expect(await review(left)).not.toMatch(/verified/i);
  await left.getByText("starts at two").hover();
  expect(await left.locator(".vaultkit-hover").textContent()).toContain("total = 1");
  // The card stays while the pointer travels to it.
  const words = await left.locator(".vaultkit-claim-false").boundingBox();
  await page.mouse.move(words.x + words.width / 2, words.y + words.height + 8, { steps: 16 });
  expect(await left.locator(".vaultkit-hover").count()).toBe(1);
  await obsidian.screenshot("plugin-editor");
  await page.mouse.move(0, 0);

  const right = await obsidian.open(TAX, "split");
  await expect
    .poll(() => review(right))
    .toMatch(
      new RegExp(`^Verified on \\d{4}-\\d\\d-\\d\\d against commit ${reviewed.slice(0, 8)}$`),
    );
  expect(await marks(right)).toEqual([]);
  await press(left, "4 warnings");
  expect(await left.locator(".vaultkit-banner .vaultkit-card").count()).toBe(4);
  await obsidian.screenshot("plugin-editor-split");
  await press(left, "4 warnings");

  await right.locator(".cm-content").click();
  await obsidian.open("Topic.md");
  await expect.poll(() => right.locator(".vaultkit-banner").count()).toBe(0);
  await obsidian.open(CART);
  await expect.poll(() => marks(right)).toEqual(CLAIMS);
  expect(checks(obsidian), "one answer serves every view").toBe(1);

  // By keyboard. The card stays inside its leaf, which would cut it off.
  await obsidian.run("Go to next finding");
  const card = right.locator(".vaultkit-hover");
  expect(await card.textContent()).toContain("src/cart.py → lib/cart.py");
  await page.keyboard.press("Escape");
  expect(await card.count()).toBe(0);
  await obsidian.run("Go to previous finding");
  await obsidian.run("Show finding at the cursor");
  await expect.poll(async () => (await card.boundingBox()).y).toBeGreaterThan(0);
  const [inner, outer] = [await card.boundingBox(), await right.boundingBox()];
  expect([inner.x >= outer.x, inner.x + inner.width <= outer.x + outer.width]).toEqual([
    true,
    true,
  ]);
  await page.keyboard.press("Enter");
  await obsidian.notice(/^Made 1 change/);
  expect(agentHas("cart.md")).toMatch(/src\/cart\.py.*starts at two.*lib\/post\.py/s);
  for (const leaf of [left, right]) expect(await marks(leaf)).toEqual(CLAIMS.slice(0, 3));

  const popped = await obsidian.open(CART, "window");
  await popped.getByRole("button", { name: "3 warnings" }).waitFor();
  await popped.getByText("starts at two").hover();
  await popped.locator(".vaultkit-hover").waitFor();
  await obsidian.screenshot("plugin-editor-window", popped.page());
  await press(popped.locator(".vaultkit-hover"), "Correct");
  await expect.poll(() => agentHas("cart.md")).toContain("starts at one");
  await expect.poll(() => marks(popped)).toEqual([CLAIMS[0], CLAIMS[2]]);

  // Reading view has no editor, and keeps the banner.
  await page.evaluate(() => app.workspace.activeLeaf.view.setState({ mode: "preview" }));
  expect(await obsidian.run("Go to next finding")).toBe(false);
  await press(popped, "Fix all in this note");
  await press(page.locator(".modal"), "Fix");
  await expect.poll(() => agentHas("cart.md")).toContain("lib/cart.py");

  await page.evaluate(() => plugin.unload());
  for (const leaf of [left, popped]) expect(await leaf.locator(".vaultkit-banner").count()).toBe(0);
});

test("marks follow the text, and an answer about another text is not drawn", async () => {
  const { computer, agentHas } = makeShop();
  let answer;
  const obsidian = await startBrowser(computer, {
    answer: (...given) => answer?.(...given),
    once: ["status"],
  });
  const { page } = obsidian;
  const save = () => page.evaluate(() => app.workspace.activeEditor.save());
  /** Keeps back the next answer of `check`. Resolves once there is one, with a way to let it go. */
  const holdAnswer = () =>
    new Promise((held) => {
      answer = ([command]) => command === "check" && new Promise((go) => held(go));
    });

  // While the first answer is on its way, other lines with the same words take their places.
  const first = holdAnswer();
  const leaf = await obsidian.open(CART);
  const release = await first;
  const second = holdAnswer();
  const decoy = "Labels are in `src/cart.py`, and the queue starts at two.\n\n";
  await edit(leaf, "", decoy);
  await save();
  release();
  await expect.poll(() => review(leaf)).toBe("Changed since the last check");
  expect(await marks(leaf)).toEqual([]);
  await edit(leaf, decoy, "");
  await save();
  const go = await second;
  answer = undefined;
  go();
  await expect.poll(() => marks(leaf)).toEqual(CLAIMS);

  // From here no answer arrives, so each mark is the editor's own work.
  const held = holdAnswer();
  await leaf.locator(".cm-content").focus();
  await edit(leaf, "", decoy);
  await edit(leaf, ", and the total", "; the total");
  expect(await marks(leaf)).toEqual(CLAIMS);
  expect(await marks(leaf.locator(".cm-line", { hasText: "Labels" }))).toEqual([]);
  for (const typed of ["total starts at 2", "total starts at twofold", ""]) {
    await edit(leaf, "total starts at two", typed);
    expect(await marks(leaf)).toEqual(CLAIMS.filter((words) => words !== "starts at two"));
    await page.keyboard.press("ControlOrMeta+z");
    expect(await marks(leaf)).toEqual(CLAIMS);
  }

  // A table cell and an embed have editors of their own, which are told of the same file.
  const parts = await page.evaluate((line) => {
    const { EditorView } = harness.codemirror;
    const info = obsidian.editorInfoField.init(() => app.workspace.activeEditor);
    return ["Labels are in `src/cart.py`", `Before\n${line}\nAfter`].map((doc) => {
      const editor = new EditorView({ doc, extensions: [info, plugin.editorExtensions__] });
      const found = [...editor.dom.querySelectorAll(".vaultkit-claim")];
      editor.destroy();
      return found.map((mark) => mark.textContent);
    });
  }, CART_TEXT.split("\n")[0]);
  expect(parts).toEqual([[], CLAIMS.slice(0, 2)]);

  // Another program changes the first and last lines, and the app replaces the whole document.
  await save();
  computer.write({ [CART]: `New start\n${CART_TEXT}New end\n` });
  await obsidian.rescan();
  expect(await leaf.textContent()).toContain("New end");
  expect(await marks(leaf)).toEqual(CLAIMS);
  const last = await held;
  answer = undefined;
  last();

  await obsidian.open(TAX);
  await expect.poll(() => review(leaf)).toMatch(/^Verified/);
  await edit(leaf, "one", "two");
  expect(await review(leaf)).toBe("Changed since the last check");
  await save();
  await expect.poll(() => review(leaf)).toBe("1 due passage");
  await obsidian.screenshot("plugin-editor-edited");
  await press(leaf, "Save and give to agent");
  await expect.poll(() => agentHas("tax.md")).toBe("The tax rate is two percent.\n");
  await expect.poll(() => leaf.getByRole("button").count()).toBe(0);
});

test("2,000 marks follow typing and a rename, and an ordinary note starts no check", async () => {
  const lines = Array.from({ length: 2000 }, (_, n) => `Part ${n} is in src/old${n}.py today.`);
  const computer = makeComputer({ "Parts.md": lines.join("\n") });
  let [path, isBroken] = ["Parts.md", false];
  const finding = (line, n) => ({
    ...{
      code: "stale-reference",
      title: "Lost names",
      severity: "warning",
      path,
      line: n + 1,
      command: null,
    },
    ...{ message: `Number ${n} is gone.`, fix: "Correct it.", target: null },
    places: [{ line: n + 1, column: line.indexOf("src") + 1, text: `src/old${n}.py` }],
  });
  const answer = ([command], stdout) => {
    if (command !== "check") return stdout;
    return isBroken ? "" : JSON.stringify({ ...JSON.parse(stdout), findings: lines.map(finding) });
  };
  const obsidian = await startBrowser(computer, { width: 300, answer, once: ["status", "check"] });
  const leaf = await obsidian.open(path);
  await press(leaf, "2,000 warnings");
  await obsidian.screenshot("plugin-editor-narrow");
  expect(await leaf.locator(".vaultkit-card").count()).toBe(100);
  await press(leaf, "2,000 warnings");

  await leaf.locator(".cm-content").focus();
  await obsidian.page.keyboard.type("Many new words. ");
  await obsidian.run("Go to previous finding");
  await expect.poll(async () => (await marks(leaf)).at(-1)).toBe("src/old1999.py");
  expect((await marks(leaf)).length, "only what is in view is drawn").toBeLessThan(200);

  // The status bar asks at every pause.
  const before = obsidian.processes.length;
  await expect.poll(() => obsidian.processes.slice(before).some(({ ended }) => ended)).toBe(true);
  expect(checks(obsidian)).toBe(1);

  path = "Pieces.md";
  await obsidian.page.evaluate(() => app.vault.rename(app.workspace.getActiveFile(), "Pieces.md"));
  await expect.poll(() => checks(obsidian)).toBe(2);
  await expect.poll(async () => (await marks(leaf)).at(-1)).toBe("src/old1999.py");

  isBroken = true;
  await obsidian.run("Check vault");
  await expect.poll(() => review(leaf)).toMatch(/^Not checked\. /);
});
