"""Moves `machine.toml` from format 1, which accepted whole vaults, to consent for each project."""

from contextlib import suppress
from pathlib import Path

from vaultkit.core.base.errors import TooNew, VaultkitError
from vaultkit.core.base.files import home_relative, typed_path
from vaultkit.core.base.machine import FORMAT, Machine, save_machine, vault_state_folder
from vaultkit.core.base.statefile import JsonFormat, Values
from vaultkit.core.consent.authorship import written_here
from vaultkit.core.consent.choices import (
    Accepted,
    Consent,
    Consents,
    change_consents,
    is_same_vault,
)
from vaultkit.core.consent.destination import Destination
from vaultkit.core.git.runner import GitError
from vaultkit.core.projects.project import Project

_MOVED_KEYS = ("accepted_vaults", "auto_sync", "all_memory", "no_memory")
_UNREADABLE = (OSError, TooNew, ValueError, KeyError, TypeError, AttributeError)
# `content.memory` owns these two files. Their keys are read here as they were stored.
_LEDGER: JsonFormat[Values] = JsonFormat(2, dict, migrations={1: dict})
_RECORD: JsonFormat[Values] = JsonFormat(1, dict)


def migrate(machine: Machine) -> Consents:
    """Carry over what each vault already got, and what was excluded.

    If the settings cannot be written, the result still holds for this command.
    """
    old = machine.format_1 or {}
    vaults = [machine.default_vault, *map(typed_path, old.get("accepted_vaults", ()))]
    consents = {root: _consent(root, machine, old) for root in filter(None, vaults)}
    with suppress(VaultkitError):
        consents = change_consents(lambda stored: consents | stored)
        save_machine({"format": FORMAT, **dict.fromkeys(_MOVED_KEYS)})
    return consents


def _consent(root: Path, machine: Machine, old: Values) -> Consent:
    excluded = tuple(old.get("no_memory", ()))
    projects = [
        project
        for source, project in _mirrored(root, machine.name).items()
        if not any(name in excluded for name in (source, *project.names))
    ]
    takes_all = "all_memory" in old and is_same_vault(root, typed_path(old["all_memory"]))
    is_main = takes_all or is_same_vault(root, machine.default_vault)
    allowed: tuple[str, ...] = ()
    with suppress(VaultkitError, GitError):
        # Format 1 honoured every entry, so trusting a forged author allows nothing new.
        allowed = tuple(
            sorted(written_here(root, lambda settings: settings.allow_secrets, by_author=True))
        )
    consent = Consent(
        projects=tuple(dict.fromkeys(projects)),
        excluded=excluded,
        auto_sync=old.get("auto_sync") if is_main else None,
        takes_later_projects=takes_all,
        allow_secrets=allowed,
    ).with_owners_of(*projects)
    with suppress(VaultkitError, GitError):
        if root.is_dir():  # a vault on an unmounted disk has its remote recorded at its next write
            return Destination(root).recorded_in(consent)
    return consent


def _mirrored(root: Path, machine: str) -> dict[str, Accepted]:
    """Return each source that this machine has mirrored, or has chosen and not yet synced."""
    ledger: Values = {}
    with suppress(*_UNREADABLE):
        file = vault_state_folder(Path(home_relative(root))) / "memory.json"
        ledger = _LEDGER.read(file) or {}
    found = {}
    with suppress(*_UNREADABLE):
        for source, path in ledger.get("chosen", {}).items():
            found[source] = Accepted.of(Project.at(typed_path(path)))
        # The ledger's copy comes first, since anyone who can push can change the vault's.
        in_vault = root / ".vaultkit" / "machines" / f"{machine}.json"
        record = (ledger.get("record") or "").encode() or in_vault.read_bytes()
        for source, own in _RECORD.from_bytes(record, in_vault)["sources"].items():
            if own.get("paths"):
                checkout = ledger.get("checkouts", {}).get(source, "")
                remote = "".join(own.get("remotes", [])[-1:])
                found[source] = Accepted(own["paths"][-1], remote, checkout)
            elif own.get("checked"):
                found[source] = Accepted.of(Project.at(typed_path(source)))
    return found
