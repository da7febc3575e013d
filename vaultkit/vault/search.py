"""Finding notes."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from vaultkit.vault.base import VaultBase

if TYPE_CHECKING:
    from vaultkit.workflows.search import SearchResult


class SearchMethods(VaultBase):
    def search(
        self, query: str, limit: int = 10, *, progress: Callable[[int, int], None] | None = None
    ) -> "SearchResult":
        """The notes, mirrored facts and handoffs that best answer a plain question.

        The result is a sequence of hits. `progress` is told the notes read and their total.
        """
        from vaultkit.workflows.search import search

        return search(self._context(), query, limit, progress)
