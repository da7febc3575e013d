import type { Plugin } from "obsidian";

import type { Host } from "../host";
import { NoteFindings } from "./banner";

/** Show each open note's findings in that note. */
export function addToEditors(plugin: Plugin, host: Host): void {
  plugin.app.workspace.onLayoutReady(() => plugin.addChild(new NoteFindings(host)));
}
