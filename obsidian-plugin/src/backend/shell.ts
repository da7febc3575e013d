import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { env, platform } from "node:process";

import { Refusal } from "../problem";

export type Variables = Record<string, string | undefined>;

/** Set while the profile is read, so that it can skip what only a terminal needs. */
const FLAG = "VAULTKIT_READING_PROFILE";
// It parts the variables from each other and from whatever the profile prints.
const MARK = "<vaultkit-variable>";
const END = `${MARK}${MARK}`;
// One quoted word means the same in every shell. `env -0` is not on every system.
const PRINT = `/usr/bin/env awk 'BEGIN { for (n in ENVIRON) printf "${MARK}%s=%s", n, ENVIRON[n]; print "${END}" }'`;

/**
 * The variables of a new terminal. An app that is started from an icon lacks those that the
 * shell's profile sets. They may hold secrets, so they are neither stored nor shown.
 */
export function shellVariables(seconds: number): Promise<Variables> {
  const shell = env.SHELL;
  // On Windows, an app gets the user's variables however it is started.
  if (!shell || platform === "win32") return Promise.resolve(env);
  return new Promise((resolve, reject) => {
    // csh takes `-l` only as its sole argument.
    const child = spawn(shell, [...(shell.endsWith("csh") ? [] : ["-l"]), "-i", "-c", PRINT], {
      // In the vault, a tool such as direnv would load variables from a synced file.
      cwd: homedir(),
      env: { ...env, [FLAG]: "1" },
      stdio: ["ignore", "pipe", "ignore"],
      // Or it would take over the terminal from which Obsidian was started.
      detached: true,
    });
    const fail = (why: string) => {
      window.clearTimeout(timer);
      reject(
        new Refusal(
          `Your shell's variables are unknown: ${shell} ${why}.`,
          `Have its profile skip tmux or prompts while ${FLAG} is set, or turn off "Read the shell's profile". Then press Test under Settings > Vaultkit.`,
        ),
      );
    };
    const timer = window.setTimeout(() => {
      child.kill("SIGKILL");
      fail(`did not answer in ${seconds} s`);
    }, seconds * 1000);
    child.on("error", (error) => fail(`did not start (${error.message})`));
    child.on("close", () => fail("ended before it gave them"));

    let output = "";
    // A program that the profile started may keep the pipe open, so its end is not awaited.
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      output += text;
      if (!output.includes(END)) return;
      window.clearTimeout(timer);
      const entries = output.slice(0, output.indexOf(END)).split(MARK).slice(1);
      const pairs = entries.map((entry) => entry.split(/=(.*)/s, 2) as [string, string]);
      resolve(Object.fromEntries(pairs.filter(([name]) => name !== FLAG)));
    });
  });
}
