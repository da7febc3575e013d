"""This machine's own settings and folders. Nothing here travels with the vault."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from vaultkit.errors import VaultkitError
from vaultkit.files import locked, read_if_present, typed_path, write_atomic
from vaultkit.tomlfile import edit_toml, parse_toml

FORMAT = 1


@dataclass(frozen=True)
class Machine:
    name: str
    name_is_fixed: bool
    default_vault: Path | None
    continuity: Path | None
    fallback: Path


def settings_path() -> Path:
    return platformdirs.user_config_path("vaultkit", appauthor=False) / "machine.toml"


def cache_folder() -> Path:
    """Holds only what can be deleted and rebuilt."""
    return platformdirs.user_cache_path("vaultkit", appauthor=False)


def state_folder() -> Path:
    """Holds what must not be lost: parked handoffs, and the queue of a vault without git."""
    return platformdirs.user_state_path("vaultkit", appauthor=False)


def load_machine() -> Machine:
    path = settings_path()
    values = parse_toml(read_if_present(path) or b"", path, FORMAT)

    def setting(key: str, variable: str = "") -> str:
        value = os.environ.get(variable) or values.get(key, "")
        if not isinstance(value, str):
            raise VaultkitError(
                "bad-config", f"`{key}` in {path} is not text.", "Put it in quotes."
            )
        return value

    def folder(key: str, variable: str = "") -> Path | None:
        value = setting(key, variable)
        return typed_path(value).absolute() if value else None

    name = setting("name", "VAULTKIT_MACHINE")
    return Machine(
        name=_safe_name(name or _host_name()),
        name_is_fixed=bool(name),
        default_vault=folder("default_vault"),
        continuity=folder("continuity", "VAULTKIT_CONTINUITY"),
        fallback=folder("fallback", "VAULTKIT_FALLBACK") or state_folder() / "parked",
    )


def save_machine(values: dict[str, str], *, overwrite: bool = True) -> Machine:
    path = settings_path()
    try:
        with locked(state_folder() / "machine.lock", 10):
            path.parent.mkdir(parents=True, exist_ok=True)
            data = read_if_present(path) or b""
            kept = {} if overwrite else parse_toml(data, path, FORMAT)
            write_atomic(path.resolve(), edit_toml(data, {"format": FORMAT, **values, **kept}))
    except OSError as error:
        raise VaultkitError(
            "cannot-write",
            f"This machine's settings cannot be saved in {path}: {error.strerror}.",
            "Mend the permissions, or set VAULTKIT_MACHINE to a name for this machine.",
        ) from error
    return load_machine()


def fix_machine_name() -> Machine:
    """Two computers often share a host name, and sharing a record would confuse the mirror."""
    return save_machine({"name": f"{_host_name()[:30]}-{os.urandom(2).hex()}"}, overwrite=False)


def _host_name() -> str:
    import socket

    return socket.gethostname().partition(".")[0].lower()


def _safe_name(name: str) -> str:
    """The name becomes part of file names and links."""
    return re.sub(r"[^\w.-]+", "-", name).strip("-.")[:40] or "machine"
