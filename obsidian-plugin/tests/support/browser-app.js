// The page's half of browser.js: as much of the app as the plugin needs, on top of the mocks.

import * as state from "@codemirror/state";
import * as view from "@codemirror/view";
import * as mocks from "obsidian-test-mocks/obsidian";
import { setup } from "obsidian-test-mocks/setup";

import { NoteView } from "./browser-editor.js";
import { nodeModules } from "./browser-node.js";

const ICONS = {
  "chevron-down": "m6 9 6 6 6-6",
  "chevron-right": "m9 18 6-6-6-6",
  "right-triangle": "m3 8 9 9 9-9",
  "more-horizontal": "M4 12h1m6.5 0h1m6.5 0h1",
  "more-vertical": "M12 4v1m0 6.5v1m0 6.5v1",
  "refresh-cw": "M20 8a9 9 0 1 0 1 4m0-9v5h-5",
  check: "M20 6 9 17l-5-5",
  x: "M18 6 6 18M6 6l12 12",
};
const ANY_ICON = "M12 4a8 8 0 1 0 .01 0";
const onDisk = new Map();
let app, plugin, loadPlugin, mainEl, sideEl;

setup();
window.obsidian = {
  ...mocks,
  setTooltip: (element, text) => element.setAttribute("aria-label", text),
  setIcon(element, name) {
    const path = `<path d="${ICONS[name] ?? ANY_ICON}"/>`;
    element.innerHTML = `<svg class="svg-icon" viewBox="0 0 24 24">${path}</svg>`;
  },
};

window.harness = {
  codemirror: { ...state, ...view },

  start({ root, backend, env, files, main, manifest }) {
    app = window.app = mocks.App.createConfigured__({
      adapter: mocks.FileSystemAdapter.create__(root),
    });
    app.saveLocalStorage("vaultkit-path", backend);
    const workspaceEl = drawWindow(document);
    [mainEl, sideEl] = [workspaceEl.createDiv("mod-root"), workspaceEl.createDiv("mod-side")];
    this.rescan(files);
    followDisk(app.vault);
    addWorkspace(app.workspace);
    const given = {
      obsidian: window.obsidian,
      "@codemirror/state": state,
      "@codemirror/view": view,
      ...nodeModules(env),
    };
    loadPlugin = () => {
      const module = { exports: {} };
      new Function("require", "module", main)((name) => given[name], module);
      plugin = window.plugin = new module.exports.default(app, manifest);
      plugin.load();
    };
    loadPlugin();
    app.workspace.setLayoutReady__();
  },

  rescan(files) {
    const { vault } = app;
    const present = new Map(files);
    for (const path of onDisk.keys()) {
      if (present.has(path)) continue;
      const file = vault.getFileByPath(path);
      onDisk.delete(path);
      vault.deleteVaultAbstractFile__(path);
      vault.trigger("delete", file);
    }
    for (const [path, text] of files) {
      if (onDisk.get(path) === text) continue;
      onDisk.set(path, text);
      const file = vault.getFileByPath(path);
      // The app drops a byte order mark as it reads.
      vault.adapter.writeSync__(path, text.replace(/^\uFEFF/, ""));
      if (file) vault.trigger("modify", file);
      else vault.createSync__(path, vault.adapter.readSync__(path));
    }
  },

  async run(name) {
    const command = [...plugin.commands__.values()].find((found) => found.name === name);
    const info = app.workspace.activeEditor;
    if (command.callback) await command.callback();
    else if (command.editorCallback) await command.editorCallback(info.editor, info);
    else if (command.checkCallback) return command.checkCallback(false);
    else return command.editorCheckCallback(false, info.editor, info);
  },

  async open(path, where) {
    const leaf = app.workspace.getLeaf(where);
    await leaf.openFile(app.vault.getFileByPath(path));
    return leaf.id__;
  },

  async restart() {
    const kept = [];
    app.workspace.iterateAllLeaves((leaf) => {
      if (!leaf.view) return;
      const saved = { type: leaf.view.getViewType(), state: leaf.view.getState() };
      if (sideEl.contains(leaf.view.containerEl)) kept.push(JSON.stringify(saved));
      leaf.detach();
    });
    plugin.unload();
    loadPlugin();
    for (const saved of kept) await app.workspace.getRightLeaf().setViewState(JSON.parse(saved));
  },

  sideWidth(pixels) {
    sideEl.style.width = `${pixels}px`;
  },
};

function drawWindow({ body }) {
  const label = createDiv({
    cls: "label",
    text: "Test rendering in Chromium, not the Obsidian app",
  });
  body.className = "theme-light";
  body.append(label);
  return body.appendChild(createDiv("workspace"));
}

function followDisk(vault) {
  const { write, rename } = Object.getPrototypeOf(vault.adapter);
  vault.adapter.exists = (path) => window.node("exists", path);
  vault.adapter.write = async function (path, text) {
    await window.node("write", path, text);
    onDisk.set(path, text);
    await write.call(this, path, text);
  };
  vault.adapter.rename = async function (from, to) {
    await window.node("rename", from, to);
    onDisk.set(to, onDisk.get(from)).delete(from);
    await rename.call(this, from, to);
  };
}

function addWorkspace(workspace) {
  const homes = new Map();
  let recent = null;
  const addLeaf = (parent) => {
    const leaf = workspace.createLeafInParent();
    homes.set(leaf.id__, parent.createDiv({ attr: { "data-leaf": leaf.id__ } }));
    homes.get(leaf.id__).addEventListener("focusin", () => workspace.setActiveLeaf(leaf));
    return leaf;
  };
  const popOut = () => {
    const popup = window.open("", "", `width=${innerWidth},height=${innerHeight}`).document;
    popup.write(`<!doctype html>${document.querySelector("#theme").outerHTML}<body>`);
    popup.close();
    return drawWindow(popup).createDiv("mod-root");
  };
  Object.assign(workspace, {
    getLeaf: (where) => (!where && recent) || addLeaf(where === "window" ? popOut() : mainEl),
    getRightLeaf: () => addLeaf(sideEl),
    getMostRecentLeaf: () => recent,
    getActiveFile: () => recent?.view.file ?? null,
    getActiveViewOfType: (type) =>
      workspace.activeLeaf?.view instanceof type ? workspace.activeLeaf.view : null,
    async ensureSideLeaf(type, _side, { state } = {}) {
      const leaf = workspace.getLeavesOfType(type)[0] ?? workspace.getRightLeaf();
      if (!leaf.view || state) await leaf.setViewState({ type, state });
      return leaf;
    },
    setActiveLeaf(leaf) {
      if (workspace.activeLeaf === leaf) return;
      workspace.activeLeaf = leaf;
      if (leaf.view instanceof NoteView) [recent, workspace.activeEditor] = [leaf, leaf.view];
      workspace.trigger("active-leaf-change", leaf);
    },
  });

  const Leaf = mocks.WorkspaceLeaf.prototype;
  const { setViewState, detach } = Leaf;
  Object.assign(Leaf, {
    async setViewState(viewState) {
      const { type, state = {} } = viewState;
      await setViewState.call(this, viewState);
      if (!this.view) {
        this.view = type === "markdown" ? new NoteView(this) : plugin.views__.get(type)(this);
        this.view.containerEl.addClass("workspace-leaf-content");
        this.view.contentEl.addClass("view-content");
        homes.get(this.id__).append(this.view.containerEl);
        this.view.load();
        await this.view.onOpen();
      }
      await this.view.setState(state, {});
      workspace.trigger("layout-change");
    },
    async openFile(file) {
      await this.setViewState({ type: "markdown", state: { file: file.path } });
      workspace.setActiveLeaf(this);
      workspace.trigger("file-open", file);
    },
    detach() {
      void this.view.onClose();
      this.view.unload();
      homes.get(this.id__).remove();
      if (recent === this) recent = workspace.activeEditor = null;
      detach.call(this);
      workspace.trigger("layout-change");
    },
  });
}

mocks.Notice.prototype.constructor__ = function () {
  void window.node("notice", this.messageEl.textContent);
};
Object.assign(mocks.Modal.prototype, {
  open() {
    this.containerEl.addClass("modal-container");
    this.modalEl.addClass("modal");
    this.titleEl.addClass("modal-title");
    this.modalEl.prepend(this.titleEl);
    document.body.append(this.containerEl);
    this.onOpen();
  },
  close() {
    this.containerEl.remove();
    this.onClose();
  },
});
