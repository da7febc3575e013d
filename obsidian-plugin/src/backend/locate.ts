import { constants } from "node:fs";
import { access, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { env as ownVariables, platform } from "node:process";

import { Problem } from "../problem";
import type { Variables } from "./shell";

const WINDOWS = platform === "win32";
const PROGRAM = WINDOWS ? "vaultkit.exe" : "vaultkit";
export const SET_PATH = "Set its full path under Settings > Vaultkit.";

/** The shell's PATH, the app's, then where uv, pipx and Homebrew put commands. */
export function searchFolders(env: Variables): string[] {
  const folders = [
    ...(env.PATH ?? "").split(delimiter),
    ...(ownVariables.PATH ?? "").split(delimiter),
    env.UV_TOOL_BIN_DIR,
    env.PIPX_BIN_DIR,
    env.XDG_BIN_HOME,
    join(homedir(), ".local", "bin"),
    ...(WINDOWS ? [] : ["/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin"]),
  ];
  // A relative entry would mean a folder inside the vault.
  return [...new Set(folders.filter((folder): folder is string => isAbsolute(folder ?? "")))];
}

export async function locate(configured: string, env: Variables): Promise<string> {
  if (configured) {
    const path = configured.replace(/^~(?=[\\/])/, () => homedir());
    if (isAbsolute(path) && (await isProgram(path))) return path;
    throw new Problem(
      `${configured} is not the full path of a program.`,
      "Correct it under Settings > Vaultkit, or clear it to look in the usual places.",
    );
  }
  for (const folder of searchFolders(env)) {
    if (await isProgram(join(folder, PROGRAM))) return join(folder, PROGRAM);
  }
  throw new Problem(
    "The vaultkit command was not found.",
    `Install it as the project's README says. Already installed? ${SET_PATH}`,
  );
}

async function isProgram(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return (await stat(path)).isFile();
  } catch {
    return false;
  }
}
