"""Reads one agent memory folder. A folder that cannot be read is never taken as empty."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from vaultkit.files import MAX_NOTE_BYTES, home_relative, within
from vaultkit.memory.claude import expand
from vaultkit.memory.discovery import candidates
from vaultkit.memory.layout import is_conflict_copy, is_fact_name
from vaultkit.memory.locate import memory_folder

SECONDS = 10.0


@dataclass
class Source:
    name: str  # the portable project path
    folder: Path
    files: dict[str, bytes] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # a file or subfolder -> why
    problem: str | None = None  # why the whole folder is of no use
    is_readable: bool = True

    def was_skipped(self, name: str) -> bool:
        return any(f"{name}/".startswith(f"{skipped}/") for skipped in self.skipped)

    def diagnosis(self, has_copies: bool = False) -> tuple[str, str]:
        """What is wrong with the folder, with the folders that were probably meant, and the fix."""
        message = f"The agent memory for {self.name} {self.problem}: tried {self.folder}."
        if not self.is_readable:
            return message, "Check that its disk is mounted and readable, then run `vaultkit sync`."
        found = candidates(self.name)[:3]
        if found:
            return f"{message} Found {', '.join(map(str, found))}.", (
                f"If that is this project's memory, move it to {home_relative(self.folder)}, where "
                "the agent looks here. Otherwise correct `sources` in vaultkit.toml."
            )
        fill = "Run `vaultkit restore` to fill it" if has_copies else "Let the agent save a fact"
        return message, f"{fill}, or correct `sources` in vaultkit.toml."


def read_source(name: str) -> Source:
    source = Source(name, expand(name))
    try:
        source.folder = within(SECONDS, lambda: memory_folder(expand(name)))
        source.files, source.skipped = within(SECONDS, lambda: _read(source.folder))
    except (FileNotFoundError, NotADirectoryError):
        source.problem = "is missing"
    except ValueError:  # a NUL in the path
        source.problem, source.is_readable = "cannot be read (it is not a path)", False
    except OSError as error:
        source.problem, source.is_readable = f"cannot be read ({error.strerror})", False
    else:
        source.problem = None if source.files or source.skipped else "is empty"
    return source


def _read(folder: Path) -> tuple[dict[str, bytes], dict[str, str]]:
    files: dict[str, bytes] = {}
    skipped: dict[str, str] = {}
    real, waiting = folder.resolve(), [""]
    while waiting:
        prefix = waiting.pop()
        try:
            entries = list(os.scandir(folder / prefix))
        except OSError as error:
            if not prefix:
                raise
            skipped[prefix[:-1]] = f"it cannot be read ({error.strerror})"
            continue
        for entry in (entry for entry in entries if not entry.name.startswith(".")):
            name = prefix + entry.name
            try:
                if entry.is_symlink() and not Path(os.path.realpath(entry)).is_relative_to(real):
                    skipped[name] = "it is a symlink that leaves the memory folder"
                elif entry.is_dir(follow_symlinks=False):
                    waiting.append(f"{name}/")
                elif is_conflict_copy(name):
                    skipped[name] = "the mirror keeps such names for its conflict copies"
                elif not is_fact_name(name):
                    skipped[name] = "its name would lead to another folder on Windows"
                elif not entry.is_file():
                    skipped[name] = "it is not a plain file, and reading it could hang"
                elif entry.stat().st_size > MAX_NOTE_BYTES:
                    skipped[name] = f"it is larger than {MAX_NOTE_BYTES / 1e6:g} MB"
                else:
                    # Thousands of facts are read on every sync, and pathlib would double the cost.
                    with open(entry, "rb", buffering=0) as file:  # noqa: PTH123
                        files[name] = file.readall()
            except OSError as error:
                skipped[name] = f"it cannot be read ({error.strerror})"
    return files, skipped
