"""One function for each command. Its signature is that of the `Vault` method and the MCP tool."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if not TYPE_CHECKING:

    def __getattr__(name: str) -> ModuleType:
        """Import a command's module when it is first named, as in `vaultkit.commands.update`."""
        if name.startswith("_"):
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")
