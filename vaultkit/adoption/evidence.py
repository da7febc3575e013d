"""Finds a vault's index, its sessions folder and its other parts."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from vaultkit.adoption import words
from vaultkit.adoption.guess import Contender, Guess
from vaultkit.adoption.index_note import guess_index
from vaultkit.adoption.sessions_folder import guess_sessions_folder
from vaultkit.config import Settings
from vaultkit.gitsync.draft import FolderTree
from vaultkit.graph.index import LinkIndex, Progress, load_index
from vaultkit.graph.scope import Scope
from vaultkit.graph.walk import is_note
from vaultkit.notes.sync_copies import sync_copy
from vaultkit.sessions.kinds import is_session_note

NEW_INDEX = b"# Index\n\n## Sessions\n"


@dataclass(frozen=True)
class Evidence:
    """What a vault's own files say about its layout. They are read when first needed, and once."""

    root: Path
    progress: Progress | None = None

    @cached_property
    def graph(self) -> LinkIndex:
        return load_index(self.root, self.progress)

    def sessions(self) -> Guess:
        usual = Settings()
        if any(is_session_note(usual, path) for path in self.graph.notes):
            return Guess((Contender(usual.sessions, "vaultkit's usual folder"),), is_sure=True)
        return guess_sessions_folder(self.graph, self._notes_in_use)

    def index(self, sessions_folder: str) -> Guess:
        notes = self._notes_in_use
        if is_untouched_index(self.root):
            notes = [path for path in notes if path != Settings.index]
        return guess_index(self.graph, notes, sessions_folder)

    def other_parts(self) -> dict[str, str]:
        """Return the vault's mirror, archive and continuity folders, by their settings' names."""
        notes = self.graph.notes
        parents = {parent for path in notes for parent in Path(path).parents[:-1]}
        folders = sorted((parent.as_posix() for parent in parents), key=lambda f: (len(f), f))
        with_memory = (f for f in folders if f"{f}/MEMORY.md" in notes)
        with_handoffs = (posixpath.dirname(f) for f in folders if f.endswith("/05_handoffs"))
        found = {
            "mirror": _first(with_memory, r"(?!.*archiv).*(memor|claude).*"),
            "archive": _first(folders, r"[^/a-z]*archiv(e|es|ed|o)?"),
            "continuity": next(with_handoffs, None),
        }
        return {key: folder for key, folder in found.items() if folder}

    @cached_property
    def _notes_in_use(self) -> list[str]:
        """The notes that are not templates, archived, excluded in Obsidian or conflict copies."""
        scope = Scope(self.root, Settings())
        is_set_aside = cache(words.SET_ASIDE.is_in)
        return [
            path
            for path in self.graph.notes
            if is_note(path)
            and not is_set_aside(posixpath.dirname(path))
            and not scope.is_quiet(path)
            and not sync_copy(path)
        ]


def is_untouched_index(root: Path) -> bool:
    """Tell whether the default index is still exactly as `init` created it."""
    data = FolderTree(root).read(Settings.index) or b""
    return data.replace(b"\r\n", b"\n") == NEW_INDEX


def _first(folders: Iterable[str], pattern: str) -> str | None:
    return next((folder for folder in folders if re.fullmatch(pattern, folder.lower())), None)
