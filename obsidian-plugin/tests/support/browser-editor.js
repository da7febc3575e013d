// A Markdown view around real CodeMirror, which saves, reloads and shares edits as the app does.

import { Annotation, EditorState } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { MarkdownView, debounce, editorInfoField } from "obsidian-test-mocks/obsidian";

const SAVE_MS = 2000;
const fromElsewhere = Annotation.define();

export class NoteView extends MarkdownView {
  cm = null;
  isDirty = false;
  undos = [];
  requestSave = debounce(() => this.save(), SAVE_MS);

  onload() {
    const parent = this.contentEl.createDiv("markdown-source-view mod-cm6");
    this.cm = new EditorView({ parent });
    this.editor.getValue = () => this.getViewData();
    this.editor.focus = () => this.cm.focus();
    this.registerEvent(
      this.app.vault.on("modify", (file) => {
        if (file === this.file && !this.isDirty) this.replace(this.app.vault.readSync__(file));
      }),
    );
    this.register(() => this.cm.destroy());
  }

  getState() {
    return { file: this.file?.path, mode: this.mode };
  }

  async setState({ file = this.file.path, mode = this.mode }) {
    this.mode = mode;
    this.cm.dom.parentElement.hidden = mode === "preview";
    if (file === this.file?.path) return;
    await this.save();
    this.file = this.app.vault.getFileByPath(file);
    this.undos = [];
    const extensions = [
      editorInfoField.init(() => this),
      EditorView.lineWrapping,
      EditorView.updateListener.of((update) => this.onUpdate(update)),
      keymap.of([{ key: "Mod-z", run: () => this.undo() }]),
      window.plugin.editorExtensions__,
    ];
    this.cm.setState(EditorState.create({ doc: this.app.vault.readSync__(this.file), extensions }));
  }

  getViewData() {
    return this.cm.state.doc.toString();
  }

  async save() {
    if (!this.isDirty) return;
    this.isDirty = false;
    await this.app.vault.modify(this.file, this.getViewData());
  }

  /** One change that covers the whole document, the worst that the app can do. */
  replace(text) {
    const insert = this.cm.state.toText(text);
    if (insert.eq(this.cm.state.doc)) return;
    const changes = { from: 0, to: this.cm.state.doc.length, insert };
    this.cm.dispatch({ changes, annotations: fromElsewhere.of(true) });
  }

  undo() {
    this.cm.dispatch({ changes: this.undos.pop(), userEvent: "undo" });
    return true;
  }

  onUpdate({ docChanged, changes, startState, transactions: [first] }) {
    if (!docChanged || first.annotation(fromElsewhere)) return;
    if (!first.isUserEvent("undo")) this.undos.push(changes.invert(startState.doc));
    this.isDirty = true;
    this.requestSave();
    this.app.workspace.iterateAllLeaves(({ view }) => {
      if (view instanceof NoteView && view.file === this.file) view.replace(this.getViewData());
    });
    this.app.workspace.trigger("editor-change", this.editor, this);
  }
}
