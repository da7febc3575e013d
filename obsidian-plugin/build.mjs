// Bundles src/ into main.js and styles.css. With --check, only compares.
import { build } from "esbuild";
import { readFileSync, writeFileSync } from "node:fs";

const GENERATED = "/* @generated from obsidian-plugin/src by `npm run build`. Do not edit. */";
const { outputFiles } = await build({
  entryPoints: ["src/main.ts"],
  outfile: "main.js",
  banner: { js: GENERATED, css: GENERATED },
  bundle: true,
  // The app supplies these. A second copy of CodeMirror would not work with its editors.
  external: ["obsidian", "@codemirror/state", "@codemirror/view"],
  platform: "node",
  format: "cjs",
  target: "es2021",
  write: false,
});
for (const { path, text } of outputFiles) {
  const name = path.endsWith(".css") ? "styles.css" : "main.js";
  if (!process.argv.includes("--check")) {
    writeFileSync(name, text);
  } else if (text !== readFileSync(name, "utf8")) {
    console.error(
      `${name} is out of date. Run \`npm run build\` in obsidian-plugin and commit it.`,
    );
    process.exit(1);
  }
}
