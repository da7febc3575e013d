"""Keep coding agents' memory in an Obsidian vault under git. Start with `Vault`."""

from importlib import import_module
from typing import TYPE_CHECKING

from vaultkit.errors import VaultkitError

__version__ = "0.1.0"
__all__ = ["Finding", "Hit", "Vault", "VaultkitError", "WriteResult", "__version__"]

if TYPE_CHECKING:
    from vaultkit.audit.finding import Finding
    from vaultkit.results import WriteResult
    from vaultkit.vault import Vault
    from vaultkit.workflows.search import Hit
else:
    # Imported on first use, since every command and hook pays for this module.
    _HOMES = {
        "Finding": "audit.finding",
        "Hit": "workflows.search",
        "Vault": "vault",
        "WriteResult": "results",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'vaultkit' has no attribute {name!r}")
        return getattr(import_module(f"vaultkit.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
