// Tables of sessions and facts, as a file for Obsidian's Bases.

import { type BasesConfigFile, Notice, requireApiVersion, stringifyYaml } from "obsidian";

import type { Layout, Status } from "./backend/replies";
import type { Host } from "./host";
import { openNote } from "./notes";
import { Problem } from "./problem";

const FILE = "Sessions and facts.base";
// The first public release with Bases. The early ones had another syntax.
const FIRST_WITH_BASES = "1.9.10";
// vaultkit writes these under `metadata`, as Claude Code does. Older facts have them at the top.
const OF_A_FACT = ["type", "date", "verified", "rechecked", "expires"];
const OF_A_SESSION = ["date", "title", "project", "machine", "agent", "verified"];
// In the names of conflict copies: vaultkit's, Syncthing's, and those of Dropbox and Obsidian Sync.
const COPY_MARKS = [".conflict-", ".sync-conflict-", "conflicted copy"];

export function showTables(host: Host): Promise<void> {
  return host.attempt("Opening the tables", async () => {
    if (!requireApiVersion(FIRST_WITH_BASES)) {
      throw new Problem(
        `This Obsidian is too old for Bases, which came with ${FIRST_WITH_BASES}.`,
        "Update Obsidian, and run the command again.",
      );
    }
    const { vault } = host.app;
    // The user may have moved it, and to a Mac or to Windows another letter case is the same name.
    const existing = vault.getFiles().find(({ name }) => name.toLowerCase() === FILE.toLowerCase());
    if (!existing && !(await vault.adapter.exists(FILE))) {
      const { layout } = await host.read<Status>(["status"]);
      await vault.create(FILE, stringifyYaml(tablesFor(layout)));
      new Notice(`Created ${FILE}, which is yours to edit. It needs the core plugin Bases.`);
    }
    await openNote(host.app, existing?.path ?? FILE);
  });
}

function tablesFor({ sessions, mirror, everywhere, archive, lists }: Layout): BasesConfigFile {
  const quoted = (text: string) => JSON.stringify(text);
  const inFolder = (folder: string) => `file.inFolder(${quoted(folder)})`;
  const isNotNamed = (name: string) => `!file.path.lower().endsWith(${quoted(`/${name}`)})`;
  const formulas = Object.fromEntries([
    ["folder", `file.folder.replace(${quoted(`${mirror}/`)}, "")`] as const,
    ...OF_A_FACT.map((key) => {
      const [top, nested] = [`note[${quoted(key)}]`, `note.metadata[${quoted(key)}]`];
      return [key, `if(${top}, ${top}, if(note.metadata, ${nested}))`] as const;
    }),
  ]);
  const columns = Object.keys(formulas).map((key) => `formula.${key}`);
  const views = [
    {
      type: "table",
      name: "Sessions",
      filters: {
        and: [inFolder(sessions), ...lists.map((path) => `file.path != ${quoted(path)}`)],
      },
      order: ["file.name", ...OF_A_SESSION],
      sort: ["date", "file.name"].map((property) => ({ property, direction: "DESC" })),
    },
    {
      type: "table",
      name: "Facts",
      filters: { and: [{ or: [mirror, everywhere].map(inFolder) }, isNotNamed("memory.md")] },
      order: ["file.name", "description", ...columns],
      sort: ["formula.folder", "file.name"].map((property) => ({ property, direction: "ASC" })),
    },
  ];
  const filters = [
    'file.ext == "md"',
    `!${inFolder(archive)}`,
    isNotNamed("readme.md"),
    ...COPY_MARKS.map((mark) => `!file.name.lower().contains(${quoted(mark)})`),
  ];
  return { filters: { and: filters }, formulas, views };
}
