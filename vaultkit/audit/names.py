"""Paths that work on this disk, and would not on a Mac or on Windows."""

import re
from collections.abc import Iterable, Iterator

from vaultkit.audit.finding import finding
from vaultkit.audit.survey import Survey
from vaultkit.gitsync.spelling import composed
from vaultkit.gitsync.uncommitted import shared_paths
from vaultkit.results.audit import Finding
from vaultkit.text import caseless

_FORBIDDEN_CHARACTER = re.compile(r'[<>:"\\|?*\x00-\x1f]')
# Devices, with any extension, and the short name that Windows gives to `.git`.
_RESERVED_NAME = re.compile(
    r"(?i)(con|prn|aux|nul|com[1-9]|lpt[1-9]|conin\$|conout\$) *(?:\.|\Z)|(git~1)\Z"
)
# Finder keeps a folder's icon in this file, which vaultkit never commits.
_FINDER_ICON = "Icon\r"


def find(survey: Survey) -> list[Finding]:
    files = shared_paths(survey.context.root) if survey.repo else survey.index.files
    paths = _with_folders(path for path in files if path.rpartition("/")[2] != _FINDER_ICON)
    return [*_twins(paths), *_impossible_on_windows(paths)]


def _with_folders(files: Iterable[str]) -> list[str]:
    paths = set()
    for path in files:
        while path and path not in paths:
            paths.add(path)
            path = path.rpartition("/")[0]
    return sorted(paths)


def _twins(paths: list[str]) -> Iterator[Finding]:
    """Report each spelling but the first. For two folders, their files are not reported again."""
    if len(set(caseless("\0".join(paths)).split("\0"))) == len(paths):
        return  # as in most vaults, and much quicker to tell
    first_spellings: dict[tuple[str, str], str] = {}
    for path in paths:
        folder, _, name = path.rpartition("/")
        twin = first_spellings.setdefault((folder, caseless(name)), path)
        if twin == path:
            continue
        if composed(twin) == composed(path):
            cause = "in how its accents are encoded, so a Mac takes"
        else:
            cause = "in letter case, so a Mac or Windows takes"
        message = f"Its path differs from {twin} only {cause} the two for one."
        fix = "Give one of them another name with `git mv`, and commit that."
        yield finding("name-clash", path, message, fix, target=twin)


def _impossible_on_windows(paths: list[str]) -> Iterator[Finding]:
    for path in paths:
        if reason := _why_windows_refuses(path.rpartition("/")[2]):
            message = f"This name cannot exist on Windows, because {reason}."
            yield finding("name-clash", path, message, "Rename it in Obsidian, which mends links.")


def _why_windows_refuses(name: str) -> str | None:
    if character := _FORBIDDEN_CHARACTER.search(name):
        shown = f"`{character[0]}`" if character[0].isprintable() else "a control character"
        return f"it holds {shown}"
    if name.endswith((".", " ")):
        return "it ends in a dot or a space"
    if reserved := _RESERVED_NAME.match(name):
        return f"{reserved[1] or reserved[2]} is reserved there"
    return None
