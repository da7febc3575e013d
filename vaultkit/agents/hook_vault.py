"""The vault for a hook that can also do without one."""

from vaultkit.context import Context, names_a_folder, unattended_vault
from vaultkit.errors import VaultkitError


def context_or_none(vault: str) -> Context | None:
    """Return the vault that a hook may use, or None if this machine has none that works."""
    try:
        return Context.load(unattended_vault(vault or None), is_named=names_a_folder(vault or None))
    except VaultkitError:
        return None
