"""Reading one note."""

import os
from typing import TYPE_CHECKING

from vaultkit.vault.base import VaultBase

if TYPE_CHECKING:
    from vaultkit.workflows.read import NoteText


class ReadingMethods(VaultBase):
    def read(self, note: str | os.PathLike[str]) -> "NoteText":
        """A note's text and the notes that link to it. `note` is a path, a name or a wikilink.

        It reads Markdown in the vault and in the continuity folder, and refuses anything else.
        """
        from vaultkit.workflows.read import read

        return read(self._context(), note)
