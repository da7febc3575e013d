import { Buffer } from "node:buffer";
import { type ChildProcess, spawn } from "node:child_process";
import { platform } from "node:process";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";

import { Problem } from "../problem";
import { SET_PATH } from "./locate";
import type { Variables } from "./shell";

const MAX_OUTPUT_MB = 256;
// The backend gives each of its own children four seconds to end.
const GRACE_MS = 10_000;

export interface Ended {
  /** The exit code, or the name of the signal that ended it. */
  code: number | string;
  stdout: string;
  stderr: string;
}

/** For a command that the user follows and can stop, which therefore has no time limit. */
export interface Watch {
  signal: AbortSignal;
  /** Gets each line of stderr as it comes. */
  onLine: (line: string) => void;
}

interface Options {
  cwd: string;
  env: Variables;
  stdin: string;
  seconds: number;
  watch?: Watch;
}

/** Run a program with no shell, and stop it if it takes too long or says too much. */
export function execute(
  program: string,
  args: string[],
  { cwd, env, stdin, seconds, watch }: Options,
): Promise<Ended> {
  return new Promise((resolve, reject) => {
    watch?.signal.throwIfAborted();
    const child = spawn(program, args, { cwd, env, windowsHide: true });
    const stop = (cause: string, fix: string) => {
      window.clearTimeout(timer);
      interrupt(child);
      reject(new Problem(cause, fix));
    };
    const giveUp = () =>
      stop(
        `Vaultkit was stopped after ${seconds} s without an answer.`,
        "Sync finishes any work that it had accepted. The time limit is under Settings > Vaultkit.",
      );
    const timer = watch ? undefined : window.setTimeout(giveUp, seconds * 1000);
    if (watch) {
      watch.signal.addEventListener("abort", () => interrupt(child));
      createInterface({ input: child.stderr }).on("line", watch.onLine);
    }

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

/** Do as Ctrl-C does, so that the backend stops its git or its client. A kill would leave them. */
function interrupt(child: ChildProcess): void {
  const hasEnded = child.exitCode !== null || child.signalCode !== null;
  if (child.pid === undefined || child.killed || hasEnded) return;
  if (platform === "win32") {
    const options = { windowsHide: true };
    spawn("taskkill", ["/F", "/T", "/PID", String(child.pid)], options).on("error", () =>
      child.kill(),
    );
    return;
  }
  child.kill("SIGINT");
  const timer = window.setTimeout(() => child.kill("SIGKILL"), GRACE_MS);
  child.on("exit", () => window.clearTimeout(timer));
}
