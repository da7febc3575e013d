"""Keep coding agents' memory in an Obsidian vault under git. Start with `Vault`."""

from vaultkit.errors import VaultkitError
from vaultkit.vault import Vault

__version__ = "0.1.0"
__all__ = ["Vault", "VaultkitError", "__version__"]
