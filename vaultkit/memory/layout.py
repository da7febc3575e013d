"""Where things are in the mirror folder."""

import re
import shlex

from vaultkit.config import Settings
from vaultkit.notes.names import slugify

HOME_SOURCE = "~"
_CONFLICT = re.compile(r"(.+)\.conflict-([\w.-]+?)(\.[^./]+)?")


def mirror_folder(settings: Settings, source: str) -> str:
    """The home folder's memory lies flat in the mirror; each other project has a subfolder."""
    source = source.replace("\\", "/").rstrip("/")
    if source == HOME_SOURCE:
        return settings.mirror
    name = slugify(source if source.startswith("~/") else f"root {source}", "project")
    if len(source.encode(errors="replace")) > 70:  # the slug was cut, and may lack what differs
        from zlib import crc32

        name += f"-{crc32(source.encode(errors='replace')):08x}"
    return f"{settings.mirror}/{name}"


def is_fact_name(name: object) -> bool:
    """Whether it could be a path in a memory folder. Stored names are checked before use."""
    parts = name.split("/") if isinstance(name, str) and "\0" not in name else [""]
    return all(part and part[0] != "." and "..\\" not in part for part in parts)


def with_suffix(name: str, suffix: str) -> str:
    """`a.md` and `-x` give `a-x.md`."""
    stem, dot, extension = name.rpartition(".")
    return f"{stem}{suffix}.{extension}" if dot and "/" not in extension else name + suffix


def conflict_copy(name: str, machine: str) -> str:
    return with_suffix(name, f".conflict-{machine}")


def conflict_warning(path: str, machine: str) -> str:
    return (
        f"{path} has two versions; this machine's is {conflict_copy(path, machine)}. Choose with "
        f"`vaultkit resolve {shlex.quote(path)} --keep MACHINE`, or `--keep both`."
    )


def conflict_of(name: str) -> tuple[str, str] | None:
    """The fact and the machine that a conflict copy is named for."""
    match = _CONFLICT.fullmatch(name) if ".conflict-" in name else None
    return (match[1] + (match[3] or ""), match[2]) if match else None


def is_conflict_copy(name: str) -> bool:
    return conflict_of(name) is not None
