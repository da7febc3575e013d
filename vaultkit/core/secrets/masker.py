"""Masks the secrets in texts, and in every result or error, whichever command made it.

Clean texts are remembered, and `detect` is imported only for the others, since it is slow to load.
"""

import zlib
from collections.abc import Callable, Collection, Iterable
from dataclasses import fields, is_dataclass, replace
from functools import cache, cached_property
from pathlib import Path, PurePath
from typing import Any, Self, TypeVar, cast

from vaultkit.core.base.cache import Cache, digest_of
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.machine import cache_folder
from vaultkit.core.base.results import ALREADY_MASKED
from vaultkit.core.base.text import decode, readable
from vaultkit.core.secrets.scanner import installation

_MOST_REMEMBERED = 10_000
_TEXTS_A_GROUP = 128  # on average


# The line and kind of each secret in a file, by the id that git gives to the file's bytes.
Scans = dict[str, tuple[tuple[int, str], ...]]

T = TypeVar("T")

_NOT_MASKED = (
    "The secret scanner did not load, so no secret in this reply is masked. Reinstall vaultkit."
)


@cache
def _scanner_version() -> int | None:
    """Return a number that changes with the scanner's release, or None if it is not installed."""
    try:
        return installation()
    except VaultkitError:  # no result is stored under None, so the next scan runs and reports it
        return None


def committed_scans(vault: Path) -> Scans:
    """Return what `check` last found in the vault's committed notes. It holds no text."""
    return Cache(vault, "secrets").find("scans", _scanner_version()) or {}


def save_committed_scans(vault: Path, scans: Scans) -> None:
    with Cache(vault, "secrets") as stored:
        stored.put("scans", scans, _scanner_version())


class Masker:
    """Mask a text before it is cut or folded, which could part a value from its label.

    A `with` block saves what was learned. The methods raise `no-scanner` if they need the scanner
    and it does not load.
    """

    def __init__(self, vault: Path | None = None) -> None:
        self._vault = vault or cache_folder()
        self._clean = Cache(self._vault, "clean-texts", _MOST_REMEMBERED)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.save()

    def save(self) -> None:
        self._clean.save()

    def text(self, text: str) -> str:
        digest = digest_of(text)
        if not text or self._clean.find(digest, _scanner_version()):
            return text
        from vaultkit.core.secrets.detect import mask_secrets

        shown = mask_secrets(text)
        if shown == text:
            self._clean.put(digest, True, _scanner_version())
        return shown

    def note(self, path: str, data: bytes, allowed: Collection[str]) -> str | None:
        """Return a note's masked text, or None if it has no secret or `allowed` exempts it."""
        from vaultkit.core.git.draft import blob_id

        if self._committed.get(blob_id(data)) == ():
            return None
        if allowed:
            from vaultkit.core.secrets.detect import is_allowed

            if is_allowed(path, allowed):
                return None
        text = decode(data)
        shown = self.text(text)
        return readable(shown) if shown != text else None

    def changes(self, texts: Iterable[str]) -> dict[str, str]:
        """Return the masked form of each text that holds a secret.

        Texts are scanned in groups, which is much quicker than one by one. A text's own checksum
        decides whether it ends a group, so a new text leaves the other groups known as clean.
        """
        found: dict[str, str] = {}
        group: list[str] = []
        for text in dict.fromkeys(texts):
            group.append(text)
            if zlib.crc32(text.encode(errors="surrogatepass")) % _TEXTS_A_GROUP == 0:
                found |= self._changes_in(group)
                group = []
        return found | self._changes_in(group)

    def _changes_in(self, group: list[str]) -> dict[str, str]:
        joined = "\n\n".join(group)
        if (shown := self.text(joined)) == joined:
            return {}
        if len(group) == 1:
            return {joined: shown}
        middle = len(group) // 2
        return self._changes_in(group[:middle]) | self._changes_in(group[middle:])

    @cached_property
    def _committed(self) -> Scans:
        return committed_scans(self._vault)


def masked_call(call: Callable[[], T], vault: Path | None) -> T:
    """Return a call's result, or raise its refusal, with each secret masked."""
    try:
        result = call()
    except VaultkitError as error:
        error.message, error.fix = masked((error.message, error.fix), vault)
        error.args = (error.code, error.message, error.fix)
        raise
    return masked(result, vault)


def masked(value: T, vault: Path | None = None) -> T:
    """Mask each text and path in a value, through its dataclasses, tuples, lists and dicts.

    Without a scanner the value comes back as it is, with a warning if it has a place for one: an
    error here would hide that a write has been saved.
    """
    texts: dict[str, None] = {}
    _collect([value], texts)
    try:
        with Masker(vault) as masker:
            changes = masker.changes(texts)
    except VaultkitError:
        result: Any = value
        if hasattr(result, "warnings"):
            result = replace(result, warnings=(*result.warnings, _NOT_MASKED))
        return cast(T, result)
    return cast(T, _replaced(changes, value)) if changes else value


def _collect(values: Iterable[Any], texts: dict[str, None]) -> None:
    for value in values:
        if isinstance(value, str):
            texts[value] = None
        elif value is None or isinstance(value, int):  # a shortcut, for 100,000 findings
            continue
        elif names := _fields_to_mask(value.__class__):
            _collect([getattr(value, name) for name in names], texts)
        elif isinstance(value, tuple | list):
            _collect(value, texts)
        elif isinstance(value, dict):
            _collect(value.values(), texts)
        elif isinstance(value, PurePath):
            texts[str(value)] = None


def _replaced(changes: dict[str, str], value: Any) -> Any:
    if isinstance(value, str):
        return changes.get(value, value)
    if names := _fields_to_mask(value.__class__):
        return replace(value, **{name: _replaced(changes, getattr(value, name)) for name in names})
    if isinstance(value, tuple | list):
        make = getattr(value, "_make", type(value))  # a named tuple has `_make`
        return make(_replaced(changes, item) for item in value)
    if isinstance(value, dict):
        return {key: _replaced(changes, item) for key, item in value.items()}
    if isinstance(value, PurePath):
        return type(value)(changes.get(str(value), value))
    return value


@cache
def _fields_to_mask(kind: type) -> tuple[str, ...]:
    found = fields(kind) if is_dataclass(kind) else ()
    return tuple(field.name for field in found if field.metadata != ALREADY_MASKED)
