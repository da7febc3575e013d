"""The vault for a hook that can also do without one."""

from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.context import Context, unattended_context


def context_or_none(vault: str) -> Context | None:
    """Return the vault that a hook may use, or None if this machine has none that works."""
    try:
        return unattended_context(vault or None)
    except VaultkitError:
        return None
