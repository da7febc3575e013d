import { Plugin } from "obsidian";

import { Backend } from "./backend/backend";
import { addBrowsing } from "./browsing";
import { ChangeWatcher } from "./changes";
import { addToEditors } from "./editor";
import { Host } from "./host";
import { addPane } from "./pane";
import { Preferences } from "./preferences";
import { addReviewCommands } from "./review";
import { SettingsTab } from "./ui/settings";
import { addStatusBar } from "./ui/status-bar";
import { UpdateForm } from "./ui/update-form";
import { addSavingCommands } from "./writes";

export default class VaultkitPlugin extends Plugin {
  override onload(): void {
    const { workspace } = this.app;
    const preferences = new Preferences(this.app);
    const host = new Host(this.app, new Backend(this.app, preferences));
    this.register(() => host.close());

    let form: UpdateForm | undefined;
    this.addCommand({
      id: "update",
      name: "Update second brain",
      callback: () => {
        form ??= new UpdateForm(host);
        form.openWith(workspace.activeEditor?.editor?.getSelection() ?? "");
      },
    });
    addPane(this, host);
    addSavingCommands(this, host);
    addReviewCommands(this, host);
    addBrowsing(this, host);
    addStatusBar(this, host);
    addToEditors(this, host);
    this.addSettingTab(
      new SettingsTab(this, preferences, host.backend, () => void host.status.refresh()),
    );
    // Obsidian reports every file as created while it starts.
    workspace.onLayoutReady(() => this.addChild(new ChangeWatcher(host)));
  }
}
