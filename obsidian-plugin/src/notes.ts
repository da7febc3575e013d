import { type App, MarkdownView, Notice, type PaneType, type TFile, normalizePath } from "obsidian";

const WATCHER_DELAY_MS = 3000;

/** An editor saves about two seconds after the last key, and the backend reads the disk. */
export async function saveEditors(app: App): Promise<void> {
  const saves: Promise<void>[] = [];
  app.workspace.iterateAllLeaves(({ view }) => {
    // Saving rewrites a Bases file or a canvas, and a note that still has its CRLF is unedited.
    if (view instanceof MarkdownView && !view.data?.includes("\r")) saves.push(view.save());
  });
  await Promise.all(saves);
}

/** Obsidian and the disk may write one accented name in two ways. */
export function isSamePath(one?: string | null, other?: string | null): boolean {
  return !!one && one.normalize() === other?.normalize();
}

/** `line` counts from 1, as the backend does. `where` is as for `Workspace.getLeaf`. */
export async function openNote(
  app: App,
  path: string,
  line: number | null = null,
  where: PaneType | boolean = false,
): Promise<void> {
  const file = await whenKnown(app, normalizePath(path));
  if (file) {
    await app.workspace.getLeaf(where).openFile(file, line ? { eState: { line: line - 1 } } : {});
  } else {
    new Notice(`${path} is not a file in this vault.`);
  }
}

/** Obsidian learns of a file that another program wrote a moment after it appears. */
async function whenKnown(app: App, path: string): Promise<TFile | null> {
  if (!app.vault.getFileByPath(path) && (await app.vault.adapter.exists(path))) {
    const deadline = Date.now() + WATCHER_DELAY_MS;
    while (!app.vault.getFileByPath(path) && Date.now() < deadline) await sleep(50);
  }
  return app.vault.getFileByPath(path);
}
