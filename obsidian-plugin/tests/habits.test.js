// Links, menus, completion and Bases.

import { Menu, parseYaml } from "obsidian-test-mocks/obsidian";
import { expect, test, vi } from "vitest";

import { startBrowser, useChromium } from "./support/browser.js";
import { makeComputer } from "./support/computer.js";
import { startObsidian } from "./support/obsidian.js";
import { find } from "./support/page.js";

useChromium();

test("a link takes modifiers, previews, has a menu, and closes its dialog", async () => {
  const obsidian = await startObsidian(makeComputer({ "Topic.md": "[[Index]] [[Nowhere]]\n" }));
  const { workspace, metadataCache, vault } = obsidian.app;
  delete metadataCache.resolvedLinks["Index.md"]["Topic.md"];
  await obsidian.run("Compare with Obsidian's links");
  const [link, getLeaf, hovers] = [find(".modal a"), vi.spyOn(workspace, "getLeaf"), []];
  const send = (type, more) => link.dispatchEvent(new MouseEvent(type, more));
  workspace.on("hover-link", (hover) => hovers.push(hover));
  workspace.on("file-menu", (menu, file) => menu.addItem((item) => item.setTitle(file.path)));

  send("mouseover");
  expect(hovers, "a preview would open behind the dialog").toEqual([]);

  send("auxclick", { button: 2 });
  send("click", { ctrlKey: true, altKey: true, shiftKey: true });
  expect(find(".modal")).not.toBeNull();
  send("click");
  expect(find(".modal")).toBeNull();
  send("click", { ctrlKey: true });
  send("auxclick", { button: 1 });
  send("contextmenu");
  obsidian.choose("Open to the right");
  await expect.poll(() => obsidian.opened).toEqual(Array(5).fill({ path: "Index.md", line: 8 }));
  expect(getLeaf.mock.calls.flat()).toEqual(["window", false, "tab", "tab", "split"]);
  const titles = (menu) => menu.menuItems__.map((item) => item.title__);
  expect(titles(obsidian.menus[0]), "another plugin's item").toContain("Index.md");

  await obsidian.run("Check vault");
  const targetEl = find(".vaultkit-note a");
  targetEl.dispatchEvent(new MouseEvent("mouseover"));
  expect(hovers).toMatchObject([{ linktext: "Topic.md", targetEl, state: { scroll: 0 } }]);
  expect(obsidian.plugin.hoverLinkSources__.has(hovers[0].source)).toBe(true);
  const inExplorer = new Menu();
  workspace.trigger("file-menu", inExplorer, vault.getFileByPath("Topic.md"), "file-explorer");
  expect(titles(inExplorer)).toContainEqual(expect.stringMatching(/^Dismiss/));
});

/** The mocks keep no keys. In the app, the top scope gets each key first, and then its parents. */
function addKeymap() {
  const { Scope, Modal } = window.obsidian;
  const [stack, parents, handlers] = [[], new Map(), []];
  Scope.prototype.constructor__ = function (parent) {
    parents.set(this, parent);
  };
  Scope.prototype.register = function (modifiers, key, act) {
    handlers.push({ scope: this, hasMod: modifiers.includes("Mod"), key, act });
  };
  app.keymap.pushScope = (scope) => stack.push(scope);
  app.keymap.popScope = (scope) => stack.splice(stack.indexOf(scope), 1);
  const { open, close } = Modal.prototype;
  Modal.prototype.open = function () {
    this.scope.register([], "Escape", () => this.close());
    app.keymap.pushScope(this.scope);
    open.call(this);
  };
  Modal.prototype.close = function () {
    app.keymap.popScope(this.scope);
    close.call(this);
  };
  const onKey = (event) => {
    const fits = (one) => one.key === event.key && one.hasMod === event.ctrlKey;
    for (let scope = stack.at(-1); scope; scope = parents.get(scope)) {
      const handler = handlers.find((one) => one.scope === scope && fits(one));
      if (handler) return handler.act(event) === false && event.preventDefault();
    }
  };
  window.addEventListener("keydown", onKey, true);
  window.scopes = stack;
}

test("the form completes links and projects, and every key keeps its use", async () => {
  const computer = makeComputer({
    "05-Sessions/2026-01-06-api.md": "---\nproject: shop-api\n---\n",
    "05-Sessions/2026-01-07-web.md": "---\nproject: website\n---\n",
    "Areas/Größe 数据.md": "",
    "Topic #2.md": "",
  });
  const obsidian = await startBrowser(computer, { width: 640, height: 620 });
  const { page } = obsidian;
  const { keyboard } = page;
  const [body, project] = ["body", "project"].map((name) => page.locator(`[name=${name}]`));
  const options = () => page.locator("[role=option] > :first-child").allTextContents();
  await page.evaluate(addKeymap);
  await obsidian.run("Update second brain");
  await keyboard.type("Postage");

  await body.pressSequentially("See [[");
  await obsidian.screenshot("plugin-completion");
  await keyboard.type("topi");
  expect(await options(), "no link can name the other").toEqual(["Topic"]);
  await keyboard.press("Enter");
  await keyboard.press("Enter");
  await keyboard.type("[[");
  const input = await page.context().newCDPSession(page);
  await input.send("Input.imeSetComposition", { text: "数", selectionStart: 1, selectionEnd: 1 });
  await body.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  await body.dispatchEvent("keydown", { key: "Escape", isComposing: true });
  expect(await body.inputValue()).toBe("See [[Topic]]\n[[数");
  await input.send("Input.insertText", { text: "数" });
  await page.getByRole("option").click();
  await keyboard.type(" [[ind");
  await keyboard.press("Escape");
  expect(await options()).toEqual([]);
  expect(await body.inputValue()).toBe("See [[Topic]]\n[[Größe 数据]] [[ind");

  await body.fill("[[ic|this]]");
  await body.evaluate((field) => field.setSelectionRange(2, 2));
  await keyboard.type("top");
  await keyboard.press("Tab");
  await keyboard.type(".");
  expect(await body.inputValue()).toBe("[[Topic|this]].");

  await expect.poll(() => project.click().then(options)).toEqual(["shop-api", "website"]);
  await keyboard.press("ArrowUp");
  await obsidian.screenshot("plugin-completion-project");
  await keyboard.press("Enter");
  expect(await project.inputValue()).toBe("website");
  await project.fill("shop");
  expect(await options()).toEqual(["shop-api"]);
  await keyboard.press("Enter");
  const saved = async (pattern) =>
    computer.pushed((await obsidian.notice(pattern)).match(/\S+\.md/)[0]);
  expect(await saved(/^Saved .*postage/)).toMatch(/^project: shop$/m);

  await obsidian.run("Update second brain");
  await keyboard.type("Labels");
  await body.pressSequentially("[[top");
  await keyboard.press("Control+Enter");
  expect(await saved(/^Saved .*labels/)).toMatch(/\[\[top$/);
  expect(await page.evaluate("scopes.length")).toBe(0);

  await page.evaluate(() => (window.obsidian.requireApiVersion = () => false));
  await obsidian.run("Show tables of sessions and facts");
  await obsidian.notice(/^This Obsidian is too old for Bases/);
  expect(computer.git("status", "--porcelain")).toBe("");
});

test("the tables are for the vault's own folders, and are never made twice", async () => {
  const [file, show] = ["Sessions and facts.base", "Show tables of sessions and facts"];
  const sessions = `Log: "mine" & #1`;
  const computer = makeComputer({
    "vaultkit.toml": `sessions = '${sessions}'\nmirror = "Memory"\narchive = "Memory/Old"\n`,
    "Index.md": `# Index\n\n![[${file}]]\n`,
    [`${sessions}/2026-01-06-lost.md`]: "# Lost\n",
  });
  const obsidian = await startObsidian(computer);
  const { vault } = obsidian.app;

  await obsidian.run(show);

  const text = await vault.read(vault.getFileByPath(file));
  const { filters, formulas, views } = parseYaml(text);
  expect(filters.and).toContain('!file.inFolder("Memory/Old")');
  expect(views[0].filters.and[0]).toBe(String.raw`file.inFolder("Log: \"mine\" & #1")`);
  expect(views[1].filters.and[0].or).toEqual([
    'file.inFolder("Memory")',
    'file.inFolder("Everywhere-facts")',
  ]);
  expect(formulas.type).toContain('note.metadata["type"]');

  computer.write({ [file]: text });
  expect(computer.vaultkit("sync", "--all", "--dry-run").included).toEqual([file]);
  expect(computer.vaultkit("status").unlinked, "a table makes no link").toHaveLength(1);

  const moved = `Areas/${file.toUpperCase()}`;
  await vault.delete(vault.getFileByPath(file));
  await vault.create(moved, "views: []\n");
  await obsidian.run(show);
  expect(obsidian.opened).toEqual([{ path: file }, { path: moved }]);
  expect(vault.getFileByPath(file)).toBeNull();
  expect(await vault.read(vault.getFileByPath(moved))).toBe("views: []\n");
});
