"""Refuses or masks text that holds a secret. A secret's value never leaves this package."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import accumulate, product
from typing import NamedTuple

from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.text import UNKNOWN_CHARACTER, decode, readable, some, split_lines
from vaultkit.core.secrets.candidates import MAX_VALUE
from vaultkit.core.secrets.labels import labels_in, with_labels_restored
from vaultkit.core.secrets.prose import prose_secrets
from vaultkit.core.secrets.scanner import start_loading, vendor_tokens
from vaultkit.core.secrets.shapes import shaped_secrets
from vaultkit.core.secrets.values import is_sample

ALLOW_MARKER = "vaultkit:allow-secret"
MASK = "[secret masked]"
_MAX_NAMED = 10
# UTF-16 or UTF-32 with no byte-order mark, alone or inside a binary file.
_WIDE = re.compile(r"(?:[\t-~]\0{1,3}){8,}")
# A key's opening line, its headers and Base64, and its closing line unless the paste was cut off.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:\s|\\n|>){1,20}+(?:[\w-]+: [^\r\n\\]*"
    r"|[A-Za-z0-9+/=]+(?=[\r\n\\\"]|\Z)|[A-Za-z0-9+/=]{20,}))++"
    r"(?:(?:\s|\\n|>){0,20}+-----END [A-Z ]{0,40}-----)?"
)


@dataclass(frozen=True)
class Secret:
    """Where a secret is, and what kind it is."""

    line: int
    kind: str


class _Hit(NamedTuple):
    line: int
    kind: str
    value: str
    is_whole: bool  # a rule for a token's shape may match only its start


def warm_up() -> None:
    """Start loading the scanner in the background."""
    start_loading()


def find_secrets(data: bytes | str) -> list[Secret]:
    """Return at most one secret for each line, in order, but none for a line that is allowed."""
    if isinstance(data, str):
        return _in_text(data)
    found = _in_text(decode(data))
    if not found and data[:2] in (b"\xff\xfe", b"\xfe\xff"):
        # Plain text appended to a UTF-16 file decodes as noise.
        return _in_text(data.decode("latin-1"))
    return found


def is_allowed(path: str, allowed: Iterable[str]) -> bool:
    """Say whether `allow_secrets` names this vault path, a folder above it, or a glob for it."""
    entries = (entry.replace("\\", "/").removeprefix("./").rstrip("/") for entry in allowed)
    return any(f"{path}/".startswith(f"{entry}/") or fnmatchcase(path, entry) for entry in entries)


def refuse_secrets(texts: Mapping[str, bytes | str], allowed: Iterable[str] | None = None) -> None:
    """Raise if any text, or its label, holds a secret.

    With `allowed`, the vault's `allow_secrets`, the labels are paths in the vault. Without it
    they are plain words, and the advice does not offer a setting that could not help.
    """
    allowed_paths = tuple(allowed or ())
    places = []
    for label, data in texts.items():
        if is_allowed(label, allowed_paths):
            continue
        if in_label := find_secrets(label):
            places.append(f"a file's name ({in_label[0].kind})")
        else:
            places += [f"{label}, line {hit.line} ({hit.kind})" for hit in find_secrets(data)]
    if not places:
        return
    named = some(places, _MAX_NAMED, "; ")
    way_out = f"add <!-- {ALLOW_MARKER} --> to that line"
    if allowed is not None:
        way_out += ", or list the file under `allow_secrets` in vaultkit.toml"
    raise VaultkitError(
        "secret",
        f"This looks like a secret: {named}.",
        f"Take the value out, and say where it is kept. If it is no secret, {way_out}.",
    )


def mask_secrets(text: str) -> str:
    """Put `MASK` in place of each secret, or of its whole line if it is encoded, as in Base64."""
    values = {hit.value: hit.is_whole for hit in _hits(text)}
    if not values and UNKNOWN_CHARACTER not in readable(text):
        return text
    text = _PRIVATE_KEY.sub(MASK, text)
    for value in sorted(values, key=len, reverse=True):
        if values[value]:
            text = text.replace(value, MASK)
            continue
        # The rest of the secret ends with its quotes or its word.
        start = re.escape(value)
        quoted = rf"""(?<=["'`“‘]){start}[^"'`”’\r\n]*(?=["'`”’])"""
        text = re.sub(rf"""{quoted}|{start}(?:[^\s"'`<>]*[A-Za-z0-9=])?""", MASK, text)
    lines = split_lines(text)
    still_secret = {secret.line for secret in find_secrets(text)}
    for number, line in enumerate(lines, 1):
        if number in still_secret or _may_hide_secret(readable(line)):
            lines[number - 1] = re.sub(r"[^\r\n]+", MASK, line)
    return "".join(lines)


def _may_hide_secret(line: str) -> bool:
    """Say whether stray bytes leave it unknown if a label has a value, or where a value ends."""
    if UNKNOWN_CHARACTER not in line:
        return False
    return MASK in line or any(labels_in(with_labels_restored(line)))


def _in_text(text: str) -> list[Secret]:
    kinds: dict[int, str] = {}
    for hit in _hits(text):
        kinds.setdefault(hit.line, hit.kind)
    return [Secret(line, kind) for line, kind in sorted(kinds.items())]


def _hits(text: str) -> Iterator[_Hit]:
    """Yield each secret on a line without the allow marker."""
    text, is_binary = readable(text), "\0" in text
    if is_binary:
        text = _WIDE.sub(lambda match: match[0].replace("\0", ""), text).replace("\0", " ")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    line_ends = list(accumulate(len(line) + 1 for line in lines))
    allowed = {number for number, line in enumerate(lines, 1) if ALLOW_MARKER in line}
    for line, kind, value in vendor_tokens(text):
        if line not in allowed and not is_sample(kind, value):
            yield _Hit(line, kind, value, is_whole=False)
    readings = [text] if is_binary else _readings(text)
    for reading, find in product(readings, (shaped_secrets, prose_secrets)):
        for offset, kind, value in find(reading):
            line = bisect_right(line_ends, offset) + 1
            if line not in allowed:
                yield _Hit(line, kind, value, find is prose_secrets and len(value) < MAX_VALUE)


def _readings(text: str) -> list[str]:
    """List the text with each thing that its stray bytes may be: a letter, space, quote or dash.

    Each of them changes whether a value belongs to a label. All readings have the same length.
    """
    if UNKNOWN_CHARACTER not in text:
        return [text]
    restored = with_labels_restored(text)
    return [text, *(restored.replace(UNKNOWN_CHARACTER, other) for other in 'é "–')]
