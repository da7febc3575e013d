"""Masks the secrets in texts, and remembers the clean ones, since the scanner is slow to load."""

import hashlib
import zlib
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import Self

from vaultkit.cached import CachedValues
from vaultkit.machine import cache_folder
from vaultkit.masking.scanned import CommittedScans, Scans, rules_version
from vaultkit.text import decode, readable

_MOST_REMEMBERED = 10_000
_TEXTS_A_GROUP = 128  # on average


class Masker:
    """Mask a text before it is cut or folded, which could part a value from its label.

    A `with` block saves what was learned. The methods raise `no-scanner` if they need the scanner
    and it does not load.
    """

    def __init__(self, vault: Path | None = None) -> None:
        self._vault = vault or cache_folder()
        self._clean = CachedValues("clean", self._vault, rules_version(), _MOST_REMEMBERED)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.save()

    def save(self) -> None:
        self._clean.save()

    def text(self, text: str) -> str:
        digest = hashlib.sha256(_bytes_of(text)).hexdigest()[:24]
        if not text or self._clean.get(digest):
            return text
        from vaultkit.admission.secrets import mask_secrets

        masked = mask_secrets(text)
        if masked == text:
            self._clean.set(digest, True)
        return masked

    def note(self, path: str, data: bytes, allowed: Collection[str]) -> str | None:
        """Return a note's masked text, or None if it has no secret or `allowed` exempts it."""
        from vaultkit.gitsync.draft import blob_id

        if self._committed.get(blob_id(data)) == ():
            return None
        if allowed:
            from vaultkit.admission.secrets import is_allowed

            if is_allowed(path, allowed):
                return None
        text = readable(decode(data))
        return masked if (masked := self.text(text)) != text else None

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
        return CommittedScans(self._vault).known


def _bytes_of(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
