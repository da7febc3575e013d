"""The files that Obsidian sees in a vault."""

import os
from collections.abc import Callable
from pathlib import Path


def list_files(
    root: Path,
    on_error: Callable[[str, OSError], None] | None = None,
    on_hidden: Callable[[str], None] | None = None,
) -> list[str]:
    """Return the sorted paths of a vault's files, without those that have a dot name in them.

    `on_hidden` is told of each dot name, and `on_error` of each folder that cannot be listed.
    """
    files: list[str] = []
    entered = [Path(os.path.realpath(root))]
    pending = [""]
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(f"{root}/{folder}") as listing:
                entries = list(listing)
        except OSError as error:
            if on_error:
                on_error(folder.removesuffix("/"), error)
            continue
        linked = []
        for entry in entries:
            if entry.name[0] == ".":
                if on_hidden:
                    on_hidden(folder + entry.name)
            elif entry.is_symlink() and os.path.isdir(entry):  # noqa: PTH112
                linked.append(entry.name)
            elif entry.is_dir(follow_symlinks=False):
                pending.append(f"{folder}{entry.name}/")
            else:
                files.append(folder + entry.name)
        for name in sorted(linked):
            # Like Obsidian, follow a symlink only to a folder that shares nothing with the rest.
            real = Path(os.path.realpath(root / folder / name))
            if not any(real.is_relative_to(seen) or seen.is_relative_to(real) for seen in entered):
                entered.append(real)
                pending.append(f"{folder}{name}/")
    return sorted(files)


def is_note(path: str) -> bool:
    return path[-3:].lower() == ".md"
