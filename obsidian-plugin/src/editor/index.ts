import { EditorView } from "@codemirror/view";
import { MarkdownView, type Plugin } from "obsidian";

import type { Host } from "../host";
import { Banners } from "./banner";
import type { Mark } from "./marks";
import { Readings } from "./readings";
import { Underlines } from "./underlines";

/** Show each open note's findings in that note. */
export function addToEditors(plugin: Plugin, host: Host): void {
  const { workspace } = plugin.app;
  const readings = new Readings(host);
  const underlines = new Underlines(host, readings);
  plugin.registerEditorExtension(underlines.extension);
  workspace.onLayoutReady(() => {
    plugin.addChild(new Banners(host, readings));
    plugin.addChild(readings);
  });

  type On<Result> = (editor: EditorView) => Result;
  const add = (id: string, name: string, marks: On<Mark[]>, act: On<void>) =>
    plugin.addCommand({
      id,
      name,
      checkCallback: (checking) => {
        const view = workspace.getActiveViewOfType(MarkdownView);
        const editor = view?.getMode() === "source" && EditorView.findFromDOM(view.contentEl);
        if (!editor || marks(editor).length === 0) return false;
        if (!checking) act(editor);
        return true;
      },
    });
  const all: On<Mark[]> = (editor) => underlines.marks(editor);
  add("next-finding", "Go to next finding", all, (editor) => underlines.step(editor, 1));
  add("previous-finding", "Go to previous finding", all, (editor) => underlines.step(editor, -1));
  add(
    "show-finding",
    "Show finding at the cursor",
    (editor) => underlines.atCursor(editor),
    (editor) => underlines.open(editor, true),
  );
}
