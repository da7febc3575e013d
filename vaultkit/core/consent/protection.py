"""Which of the vault's folders are encrypted or external, so that a change is noticed.

A folder is named by its setting, as in `mirror` or `mirror/code-shop`, so it may move.
"""

from collections.abc import Iterable
from contextlib import suppress

from vaultkit.core.base.config import EXTERNAL, Settings
from vaultkit.core.git.privacy import protecting_filters
from vaultkit.core.git.repo import Repo

# The settings that name a folder into which vaultkit writes new text.
_WRITTEN_FOLDERS = ("sessions", "mirror", "continuity")


def protection_of(repo: Repo | None, settings: Settings) -> dict[str, str]:
    """Map those folders, and the mirrored projects', to what keeps their text off the remote."""
    found = {"continuity": EXTERNAL} if settings.continuity == EXTERNAL else {}
    if repo is None:
        return found
    names = list(_WRITTEN_FOLDERS)
    with suppress(OSError):
        inner = (repo.top / repo.prefix / settings.mirror).iterdir()
        names += (f"mirror/{entry.name}" for entry in inner if not entry.name.endswith(".md"))
    return _filters(repo, settings, names) | found


def lost_protection(repo: Repo, settings: Settings, before: dict[str, str]) -> dict[str, str]:
    """Map each vault path of a folder that has lost its filter, to that filter."""
    before = {name: how for name, how in before.items() if how != EXTERNAL}
    now = _filters(repo, settings, before) if before else {}
    return {_path(settings, name): how for name, how in before.items() if now.get(name) != how}


def _filters(repo: Repo, settings: Settings, names: Iterable[str]) -> dict[str, str]:
    probes = {f"{_path(settings, name)}/note.md": name for name in names}
    return {probes[path]: how for path, how in protecting_filters(repo, probes).items()}


def _path(settings: Settings, name: str) -> str:
    setting, slash, inner = name.partition("/")
    return f"{getattr(settings, setting)}{slash}{inner}"
