import { type Plugin, PluginSettingTab, Setting } from "obsidian";

import type { Backend } from "../backend/backend";
import { DEFAULT_SECONDS, type Preferences } from "../preferences";
import { explain } from "../problem";

interface Row {
  name: string;
  desc: string;
  render: (setting: Setting) => void;
}

export class SettingsTab extends PluginSettingTab {
  constructor(
    plugin: Plugin,
    private readonly preferences: Preferences,
    private readonly backend: Backend,
    private readonly onTested: () => void,
  ) {
    super(plugin.app, plugin);
  }

  override getSettingDefinitions(): Row[] {
    return [
      {
        name: "Path of the vaultkit command",
        desc: "Kept on this computer only. If empty, PATH and the folders of uv, pipx and Homebrew are searched.",
        render: (setting) => this.drawPath(setting),
      },
      {
        name: "Read the shell's profile",
        desc: "Gives the command the variables and PATH of a new terminal, however Obsidian was started. After you change the profile, press Test.",
        render: (setting) => this.drawProfile(setting),
      },
      {
        name: "Time limit",
        desc: "Seconds that a command may take before it is stopped.",
        render: (setting) => this.drawLimit(setting),
      },
    ];
  }

  /** Obsidian before 1.13 does not read the definitions. */
  override display(): void {
    this.containerEl.empty();
    for (const { name, desc, render } of this.getSettingDefinitions()) {
      render(new Setting(this.containerEl).setName(name).setDesc(desc));
    }
  }

  private drawPath(setting: Setting): void {
    const outcome = setting.infoEl.createDiv({ cls: "vaultkit-outcome", attr: { role: "status" } });
    setting.addText((text) =>
      text.setValue(this.preferences.path).onChange((path) => (this.preferences.path = path)),
    );
    setting.addButton((test) =>
      test.setButtonText("Test").onClick(async () => {
        outcome.setText("Testing…");
        outcome.setText(await this.backend.test().catch(explain));
        this.onTested();
      }),
    );
  }

  private drawProfile(setting: Setting): void {
    setting.addToggle((toggle) =>
      toggle.setValue(this.preferences.readsProfile).onChange((isOn) => {
        this.preferences.readsProfile = isOn;
        this.onTested();
      }),
    );
  }

  private drawLimit(setting: Setting): void {
    setting.addText((text) => {
      text.inputEl.type = "number";
      text.inputEl.min = "1";
      text.setPlaceholder(String(DEFAULT_SECONDS)).setValue(String(this.preferences.seconds));
      text.onChange((seconds) => (this.preferences.seconds = Number(seconds)));
    });
  }
}
