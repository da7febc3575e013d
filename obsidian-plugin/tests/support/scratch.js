import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** One folder for the whole run, so that the secret scanner compiles its rules once. */
export default function setup({ provide }) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "vaultkit-plugin-")));
  provide("scratch", scratch);
  return () => rmSync(scratch, { recursive: true, force: true, maxRetries: 10 });
}
