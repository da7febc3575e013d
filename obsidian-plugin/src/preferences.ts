import type { App } from "obsidian";

const PATH_KEY = "vaultkit-path";
const SECONDS_KEY = "vaultkit-seconds";
const PROFILE_KEY = "vaultkit-profile";
export const DEFAULT_SECONDS = 180;
const MAX_SECONDS = 86_400;

/**
 * This machine's settings. They are in local storage because data.json syncs with the vault,
 * and a synced file must not choose which program runs.
 */
export class Preferences {
  constructor(private readonly app: App) {}

  get path(): string {
    return this.load(PATH_KEY);
  }

  set path(value: string) {
    // Windows' "Copy as path" adds the quotes.
    this.app.saveLocalStorage(PATH_KEY, value.trim().replace(/^(["'])(.*)\1$/, "$2"));
  }

  get seconds(): number {
    const seconds = Number(this.load(SECONDS_KEY));
    return seconds > 0 ? Math.min(seconds, MAX_SECONDS) : DEFAULT_SECONDS;
  }

  set seconds(value: number) {
    this.app.saveLocalStorage(SECONDS_KEY, String(value));
  }

  get readsProfile(): boolean {
    return this.load(PROFILE_KEY) !== "off";
  }

  set readsProfile(value: boolean) {
    this.app.saveLocalStorage(PROFILE_KEY, value ? "on" : "off");
  }

  private load(key: string): string {
    const value: unknown = this.app.loadLocalStorage(key);
    return typeof value === "string" ? value : "";
  }
}
