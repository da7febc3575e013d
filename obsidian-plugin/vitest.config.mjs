import { realpathSync } from "node:fs";
import { defineConfig } from "vitest/config";

export default defineConfig({
  // node_modules may be a link, as in a second worktree.
  server: { fs: { allow: [".", realpathSync("node_modules")] } },
  test: {
    environment: "jsdom",
    globalSetup: "tests/support/scratch.js",
    setupFiles: "obsidian-test-mocks/vitest-setup",
    // The obsidian package holds only types, so there is nothing for Vite to resolve.
    alias: { obsidian: "obsidian-test-mocks/obsidian" },
    // The plugin would read the profile of whoever runs the tests.
    env: { SHELL: "" },
    restoreMocks: true,
    unstubEnvs: true,
    maxWorkers: 2,
    minWorkers: 2,
    testTimeout: 120_000,
    expect: { poll: { timeout: 20_000, interval: 25 } },
  },
});
