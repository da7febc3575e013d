"""What every group of Vault methods shares."""

import os
from collections.abc import Sequence
from pathlib import Path

from vaultkit.context import Context, find_vault


class VaultBase:
    path: Path

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = find_vault(path)

    def __repr__(self) -> str:
        return f"Vault({str(self.path)!r})"

    def _context(self) -> Context:
        # Read for each call: a sync may have pulled new settings since the last one.
        return Context.load(self.path)


def as_list(paths: Sequence[str | os.PathLike[str]] | os.PathLike[str]) -> list[str]:
    """One path given in place of a list must not be read letter by letter."""
    return [
        os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]
