"""Where Claude Code keeps a project's memory on this machine."""

import json
import os
import re
import string
import struct
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from vaultkit.files import home_relative, within
from vaultkit.gitsync.checkout import main_checkout
from vaultkit.memory.claude import chosen_memory_folder, config_folder, expand, known_projects

__all__ = [
    "Found",
    "candidates",
    "discover",
    "expand",
    "memory_folder",
    "portable",
    "project_root",
    "slug",
]

MAX_SLUG = 200
DISCOVER_SECONDS = 3.0
_HOME_SLUG = re.compile(r"(?i)(?:[a-z]-|-var)?-(?:users|home)-.|-root$")
_CWD = re.compile(rb'"cwd": ?("(?:[^"\\]|\\.)*")')


@dataclass(frozen=True)
class Found:
    folder: Path
    project: str | None  # the source that leads to this folder, if one does
    files: int


def slug(path: Path | str) -> str:
    """Claude Code's name for an absolute path. Like JavaScript, it counts UTF-16 units."""
    data = str(path).encode("utf-16-le", "surrogatepass")
    units = struct.unpack(f"<{len(data) // 2}H", data)
    name = re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    if len(name) <= MAX_SLUG:
        return name
    number = 0
    for unit in units:
        number = (number * 31 + unit) % 2**32
    number, digits = min(number, 2**32 - number), ""
    while number or not digits:
        number, digit = divmod(number, 36)
        digits = (string.digits + string.ascii_lowercase)[digit] + digits
    return f"{name[:MAX_SLUG]}-{digits}"


def project_root(folder: Path) -> Path:
    """The folder whose memory an agent started in `folder` uses."""
    real = Path(os.path.realpath(folder))
    # A project that is absent here must not inherit the memory of a repository above it.
    return (main_checkout(real) if os.path.lexists(real) else None) or real


def memory_folder(project: Path) -> Path:
    """Neither the project nor the folder need exist."""
    root = project_root(project)
    if chosen := chosen_memory_folder(root):
        return chosen
    projects = config_folder() / "projects"
    fixed = os.environ.get("CLAUDE_CONFIG_DIR") and os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    if fixed:
        return projects / fixed / "memory"
    folders = (projects / name / "memory" for name in _spellings(root, projects))
    return next(filter(os.path.isdir, folders), projects / slug(root) / "memory")


def portable(project: Path) -> str:
    """`~` or `~/code/shop`. A project outside the home folder keeps its absolute path."""
    return home_relative(os.path.normpath(project.absolute()))


def discover() -> list[Found]:
    """Every memory folder here that holds a file. Past the time limit, those found so far."""
    found: dict[Path, Found] = {}
    # Naming projects walks the disk, so it comes second: a dead mount then hides no folder.
    for step in (_list_folders, _name_projects):
        with suppress(OSError):
            within(DISCOVER_SECONDS, partial(step, found))
    return sorted(found.copy().values(), key=lambda entry: entry.folder)


def candidates(source: str) -> list[Path]:
    """The memory folders that `source` probably meant, likeliest first."""
    project, home = project_root(expand(source)), project_root(Path.home())
    own = memory_folder(project)
    others = [entry for entry in discover() if entry.folder != own]
    if project == home:
        # A folder beside this home is another home, not a project, even where it exists.
        unowned = [
            entry.folder
            for entry in others
            if not entry.project
            or (home.parent.name and expand(entry.project).parent == home.parent)
        ]
        beside = slug(home.parent / "x")[:-1]
        homes = [f for f in unowned if _HOME_SLUG.match(n := f.parent.name) or n.startswith(beside)]
        # A slug that extends another home's slug is a project in that home.
        likely = [
            folder
            for folder in homes
            if not any(folder.parent.name.startswith(f"{other.parent.name}-") for other in homes)
        ] or unowned
    else:
        whole = project.relative_to(home) if project.is_relative_to(home) else project.name
        likely = [
            entry.folder
            for tail in (whole, project.name)
            for entry in others
            if entry.folder.parent.name.lower().endswith(f"-{slug(tail)}".lower())
        ]
    # Where it was before `CLAUDE_CONFIG_DIR` or `autoMemoryDirectory` was set.
    earlier = (
        config / "projects" / slug(project) / "memory"
        for config in (config_folder(), expand("~/.claude"))
    )
    return list(dict.fromkeys([*(f for f in earlier if f != own and _count(f)), *likely]))


def _spellings(root: Path, projects: Path) -> Iterator[str]:
    """macOS may hand over either Unicode form, and VS Code lowers a drive letter."""
    yield (name := slug(root))
    yield from (slug(unicodedata.normalize(form, str(root))) for form in ("NFC", "NFD"))
    if root.drive:
        yield name[0].swapcase() + name[1:]
    if len(name) > MAX_SLUG:
        # The hash is undocumented and may change. Another project can share the prefix, though.
        alike = [
            folder for folder in _entries(projects) if folder.name.startswith(name[:MAX_SLUG] + "-")
        ]
        if len(alike) == 1 and all(project_root(c) == root for c in _transcript_cwds(alike[0])):
            yield alike[0].name


def _list_folders(found: dict[Path, Found]) -> None:
    for holder in _entries(config_folder() / "projects"):
        if files := _count(holder / "memory"):
            found[holder / "memory"] = Found(holder / "memory", None, files)


def _name_projects(found: dict[Path, Found]) -> None:
    home = Path(os.path.realpath(Path.home()))

    def name(project: Path) -> None:
        # Beside this home lie other people's, and the other machine's on a shared disk.
        is_foreign = home.parent.name in ("home", "Users") and project.is_relative_to(home.parent)
        if project.is_relative_to(home) or (os.path.lexists(project) and not is_foreign):
            folder = memory_folder(project)
            entry = found.get(folder) or Found(folder, None, _count(folder))
            if entry.files and entry.project is None:
                found[folder] = replace(entry, project=portable(project_root(project)))

    for project in (home, *map(expand, known_projects())):
        name(project)
    for folder in list(found):
        holder = folder.parent
        guesses = (
            _transcript_cwds(holder),
            _walk(home, holder.name),
            _walk(Path(home.anchor), holder.name),
        )
        for guess in guesses:
            while found[folder].project is None and (guessed := next(guess, None)):
                name(guessed)


def _walk(folder: Path, wanted: str) -> Iterator[Path]:
    """A slug cannot be reversed, so follow the folders whose own slug begins it."""
    name = slug(folder).lower()
    if name == wanted.lower():
        yield folder
    elif wanted.lower().startswith(name[:MAX_SLUG] if folder.name else name):
        for child in _entries(folder):
            yield from _walk(child, wanted)


def _transcript_cwds(holder: Path) -> Iterator[Path]:
    for transcript in sorted(holder.glob("*.jsonl"))[:5]:
        with suppress(OSError, ValueError):
            if transcript.is_file():
                with transcript.open("rb") as file:
                    match = _CWD.search(file.read(200_000))
                if match and "\0" not in (cwd := json.loads(match[1])):
                    yield expand(cwd)


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []


def _count(folder: Path) -> int:
    count = 0
    for _, folders, names in os.walk(folder):
        folders[:] = (name for name in folders if not name.startswith("."))
        count += sum(not name.startswith(".") for name in names)
    return count
