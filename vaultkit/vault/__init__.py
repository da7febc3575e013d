"""The library's front door. Methods import their workflow when called, to keep start-up short."""

from vaultkit.vault.continuity import ContinuityMethods
from vaultkit.vault.graph import GraphMethods
from vaultkit.vault.memory import MemoryMethods
from vaultkit.vault.reading import ReadingMethods
from vaultkit.vault.search import SearchMethods
from vaultkit.vault.sessions import SessionMethods


class Vault(
    SessionMethods, GraphMethods, SearchMethods, ReadingMethods, MemoryMethods, ContinuityMethods
):
    """An Obsidian vault. Without a path: `VAULTKIT_VAULT`, the enclosing vault, the default."""
