"""The checks. `checks.run` is the way in, and each module of `rules/` declares its findings."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vaultkit.services.checks.runner import run
else:

    def __getattr__(name: str) -> object:
        """Import `run` on its first use, so that importing one module here loads no others."""
        if name != "run":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from vaultkit.services.checks.runner import run

        return run


__all__ = ["run"]
