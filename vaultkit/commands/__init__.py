"""One function for each command. Its signature is that of the `Vault` method and the MCP tool."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vaultkit.commands import (  # noqa: F401
        answer,
        archive,
        ask,
        brief,
        check,
        close,
        confirm,
        decide,
        decisions,
        dismiss,
        fix,
        graph,
        handoff,
        init,
        link,
        log,
        overview,
        prune,
        read,
        recheck,
        remember,
        report,
        resolve,
        restore,
        search,
        status,
        sync,
        update,
    )
else:

    def __getattr__(name: str) -> ModuleType:
        """Import a command's module when it is first named, as in `commands.update`."""
        if name.startswith("_"):
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")
