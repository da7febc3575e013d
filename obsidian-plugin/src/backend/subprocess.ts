import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { delimiter } from "node:path";
import { env } from "node:process";
import type { Readable } from "node:stream";

import { Problem } from "../problem";
import { SET_PATH, searchFolders } from "./locate";

const MAX_OUTPUT_MB = 256;

export interface Ended {
  /** The exit code, or the name of the signal that ended it. */
  code: number | string;
  stdout: string;
  stderr: string;
}

/** Run a program with no shell, and stop it if it takes too long or says too much. */
export function execute(
  program: string,
  args: string[],
  { cwd, stdin, seconds }: { cwd: string; stdin: string; seconds: number },
): Promise<Ended> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, {
      cwd,
      windowsHide: true,
      // The wider PATH also lets the backend find Homebrew's git, and git its helpers.
      env: { ...env, PATH: searchFolders().join(delimiter), PYTHONUTF8: "1" },
    });
    const stop = (cause: string, fix: string) => {
      window.clearTimeout(timer);
      child.kill("SIGKILL");
      reject(new Problem(cause, fix));
    };
    const timer = window.setTimeout(() => {
      stop(
        `Vaultkit was stopped after ${seconds} s without an answer.`,
        "Sync finishes any work that it had accepted. The time limit is under Settings > Vaultkit.",
      );
    }, seconds * 1000);

    let size = 0;
    const collect = (stream: Readable) => {
      const chunks: Buffer[] = [];
      stream.on("data", (chunk: Buffer) => {
        size += chunk.length;
        if (size <= MAX_OUTPUT_MB * 1e6) chunks.push(chunk);
        else stop(`The answer is over ${MAX_OUTPUT_MB} MB.`, "Run the command in a terminal.");
      });
      // Decoded at the end, since a chunk can stop inside a character.
      return () => Buffer.concat(chunks).toString("utf8");
    };
    const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];

    child.on("error", (error) => stop(`${program} did not start: ${error.message}`, SET_PATH));
    child.on("close", (code, signal) => {
      window.clearTimeout(timer);
      resolve({ code: code ?? String(signal), stdout: stdout(), stderr: stderr() });
    });
    // A refusal can come before the body is read. The reply tells that story, not the pipe.
    child.stdin.on("error", () => undefined);
    child.stdin.end(stdin, "utf8");
  });
}
