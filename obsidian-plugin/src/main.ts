import { Plugin } from "obsidian";

import { Backend } from "./backend/backend";
import { Host } from "./host";
import { Preferences } from "./preferences";
import { showBrief } from "./ui/brief";
import { showComparison } from "./ui/compare";
import { reviewDecisions } from "./ui/decisions";
import { NoteFindings } from "./ui/note-findings";
import { PANE, Pane, showPane } from "./ui/pane";
import { Search } from "./ui/search";
import { SettingsTab } from "./ui/settings";
import { StatusBar } from "./ui/status-bar";
import { UpdateForm } from "./ui/update-form";
import { commitMyNotes, link, sync } from "./writes";

export default class VaultkitPlugin extends Plugin {
  override onload(): void {
    const preferences = new Preferences(this.app);
    const host = new Host(this.app, new Backend(this.app, preferences));
    this.addCommands(host);
    this.registerView(PANE, (leaf) => new Pane(leaf, host));

    const item = this.addStatusBarItem();
    item.addClass("mod-clickable");
    this.registerDomEvent(item, "click", () => showPane(host, "everything"));
    const status = new StatusBar(host, item);
    this.addSettingTab(
      new SettingsTab(this, preferences, host.backend, () => void status.refresh()),
    );
    this.app.workspace.onLayoutReady(() => {
      this.addChild(status);
      this.addChild(new NoteFindings(host));
    });
  }

  private addCommands(host: Host): void {
    const { workspace } = this.app;
    const add = (id: string, name: string, callback: () => unknown) =>
      this.addCommand({ id, name, callback });

    let form: UpdateForm | undefined;
    add("update", "Update second brain", () => {
      form ??= new UpdateForm(host);
      form.openWith(workspace.activeEditor?.editor?.getSelection() ?? "");
    });
    add("sync", "Sync", () => sync(host));
    add("commit-my-notes", "Commit and push my notes", () => commitMyNotes(host));
    add("overview", "Show overview", () => showPane(host, "overview"));
    add("check", "Check vault", () => showPane(host, "everything"));
    add("show-unlinked", "Show unlinked sessions", () => showPane(host, "unlinked"));
    this.addCommand({
      id: "link-this",
      name: "Link this session from the index",
      checkCallback: (checking) => {
        const file = workspace.getActiveFile();
        if (file?.extension !== "md") return false;
        if (!checking) void link(host, file.path);
        return true;
      },
    });
    add("link-all", "Link all unlinked sessions", () => link(host));
    add("compare-links", "Compare with Obsidian's links", () => showComparison(host));
    add("brief", "Show brief", () => showBrief(host));
    add("review-decisions", "Review proposed decisions", () => reviewDecisions(host));
    add("search", "Search", () => new Search(host).open());
  }
}
