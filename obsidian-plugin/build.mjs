// Bundles src/ into main.js. With --check, only compares.
import { build } from "esbuild";
import { readFileSync } from "node:fs";

const checking = process.argv.includes("--check");
const { outputFiles } = await build({
  entryPoints: ["src/main.ts"],
  outfile: "main.js",
  banner: { js: "// @generated from obsidian-plugin/src by `npm run build`. Do not edit." },
  bundle: true,
  external: ["obsidian"],
  platform: "node",
  format: "cjs",
  target: "es2021",
  write: !checking,
});
if (checking && outputFiles[0].text !== readFileSync("main.js", "utf8")) {
  console.error("main.js is out of date. Run `npm run build` in obsidian-plugin and commit it.");
  process.exit(1);
}
