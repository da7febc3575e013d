import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

// The secret scanner's rules take seconds to compile, so they are shared with the Python tests.
const RULES = resolve(
  import.meta.dirname,
  "../../../.pytest_cache/d/user-cache/vaultkit/secret-rules",
);

/** One folder for the whole run. */
export default function setup({ provide }) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "vaultkit-plugin-")));
  const cache = join(scratch, "cache/vaultkit");
  for (const folder of [RULES, cache]) mkdirSync(folder, { recursive: true });
  symlinkSync(RULES, join(cache, "secret-rules"), "junction");
  provide("scratch", scratch);
  return () => rmSync(scratch, { recursive: true, force: true, maxRetries: 10 });
}
