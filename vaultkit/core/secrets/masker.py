"""Masks the secrets in texts, and remembers the clean ones, since the scanner is slow to load."""

import zlib
from collections.abc import Collection, Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Self

from vaultkit.core.base.cache import Cache, digest_of
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.machine import cache_folder
from vaultkit.core.base.text import decode, readable
from vaultkit.core.secrets.scanner import installation

_MOST_REMEMBERED = 10_000
_TEXTS_A_GROUP = 128  # on average


# The line and kind of each secret in a file, by the id that git gives to the file's bytes.
Scans = dict[str, tuple[tuple[int, str], ...]]


@cache
def scanner_version() -> int | None:
    """Return a number that changes with the scanner's release, or None if it is not installed."""
    try:
        return installation()
    except VaultkitError:  # no result is stored under None, so the next scan runs and reports it
        return None


def committed_scans(vault: Path) -> Scans:
    """Return what `check` last found in the vault's committed notes. It holds no text."""
    return Cache(vault, "secrets").find("scans", scanner_version()) or {}


def save_committed_scans(vault: Path, scans: Scans) -> None:
    with Cache(vault, "secrets") as stored:
        stored.put("scans", scans, scanner_version())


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
        if not text or self._clean.find(digest, scanner_version()):
            return text
        from vaultkit.core.secrets.finding import mask_secrets

        masked = mask_secrets(text)
        if masked == text:
            self._clean.put(digest, True, scanner_version())
        return masked

    def note(self, path: str, data: bytes, allowed: Collection[str]) -> str | None:
        """Return a note's masked text, or None if it has no secret or `allowed` exempts it."""
        from vaultkit.core.git.draft import blob_id

        if self._committed.get(blob_id(data)) == ():
            return None
        if allowed:
            from vaultkit.core.secrets.finding import is_allowed

            if is_allowed(path, allowed):
                return None
        text = decode(data)
        return readable(masked) if (masked := self.text(text)) != text else None

    def changes(self, texts: Iterable[str]) -> dict[str, str]:
        """Return the masked form of each text that holds a secret.

        Texts are scanned in groups, which is much quicker than one by one. A text's own checksum
        decides whether it ends a group, so a new text leaves the other groups known as clean.
        """
        found: dict[str, str] = {}
        group: list[str] = []
        for text in dict.fromkeys(texts):
            group.append(text)
            if zlib.crc32(_bytes_of(text)) % _TEXTS_A_GROUP == 0:
                found |= self._changes_in(group)
                group = []
        return found | self._changes_in(group)

    def _changes_in(self, group: list[str]) -> dict[str, str]:
        joined = "\n\n".join(group)
        if (masked := self.text(joined)) == joined:
            return {}
        if len(group) == 1:
            return {joined: masked}
        middle = len(group) // 2
        return self._changes_in(group[:middle]) | self._changes_in(group[middle:])

    @cached_property
    def _committed(self) -> Scans:
        return committed_scans(self._vault)


def _bytes_of(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
