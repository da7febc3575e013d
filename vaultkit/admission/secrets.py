"""Refuses text that holds a secret. A secret's value never leaves this package."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import accumulate

from vaultkit.admission.prose import prose_secrets
from vaultkit.admission.scanner import start_loading, vendor_tokens
from vaultkit.admission.values import is_sample
from vaultkit.errors import VaultkitError
from vaultkit.text import decode, readable

ALLOW_MARKER = "vaultkit:allow-secret"
_MAX_NAMED = 10
# UTF-16 or UTF-32 with no byte-order mark, alone or inside a binary file.
_WIDE = re.compile(r"(?:[\t-~]\0{1,3}){8,}")


@dataclass(frozen=True)
class Secret:
    line: int
    kind: str


def warm_up() -> None:
    """Start loading the scanner in the background."""
    start_loading()


def find_secrets(data: bytes | str) -> list[Secret]:
    """At most one for each line, in order. Lines with the allow marker are left out."""
    if isinstance(data, str):
        return _in_text(readable(data))
    found = _in_text(decode(data))
    if not found and data[:2] in (b"\xff\xfe", b"\xfe\xff"):
        # Plain text appended to a UTF-16 file decodes as noise.
        return _in_text(data.decode("latin-1"))
    return found


def is_allowed(path: str, allowed: Iterable[str]) -> bool:
    """Whether `allow_secrets` names this vault path, a folder above it, or a glob for it."""
    entries = (entry.replace("\\", "/").removeprefix("./").rstrip("/") for entry in allowed)
    return any(f"{path}/".startswith(f"{entry}/") or fnmatchcase(path, entry) for entry in entries)


def refuse_secrets(texts: Mapping[str, bytes | str], allowed: Iterable[str] = ()) -> None:
    """Raise if any text, or its label, holds a secret. Labels are vault paths or plain words."""
    allowed = tuple(allowed)
    places = []
    for label, data in texts.items():
        if is_allowed(label, allowed):
            continue
        if in_label := find_secrets(label):
            places.append(f"a file's name ({in_label[0].kind})")
        else:
            places += [f"{label}, line {hit.line} ({hit.kind})" for hit in find_secrets(data)]
    if not places:
        return
    more = f", and {len(places) - _MAX_NAMED:,} more" if len(places) > _MAX_NAMED else ""
    raise VaultkitError(
        "secret",
        f"This looks like a secret: {'; '.join(places[:_MAX_NAMED])}{more}.",
        "Take the value out, and say where it is kept. If it is no secret, add "
        f"<!-- {ALLOW_MARKER} --> to that line, or list the file under `allow_secrets` in "
        "vaultkit.toml.",
    )


def _in_text(text: str) -> list[Secret]:
    if "\0" in text:
        text = _WIDE.sub(lambda match: match[0].replace("\0", ""), text).replace("\0", " ")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    ends = list(accumulate(len(line) + 1 for line in lines))
    kinds: dict[int, str] = {}
    for line, kind, value in vendor_tokens(text):
        if not is_sample(kind, value):
            kinds.setdefault(line, kind)
    for offset, kind in prose_secrets(text):
        kinds.setdefault(bisect_right(ends, offset) + 1, kind)
    return [Secret(n, kinds[n]) for n in sorted(kinds) if ALLOW_MARKER not in lines[n - 1]]
