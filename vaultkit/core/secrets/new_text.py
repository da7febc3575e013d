"""Finds the secrets that a new version of a file adds to the earlier ones."""

from collections.abc import Iterable
from functools import lru_cache

from vaultkit.core.base.text import decode, split_lines
from vaultkit.core.secrets.finding import Secret, find_secrets


def added_secrets(data: bytes, earlier: Iterable[bytes | None] = ()) -> list[Secret]:
    """Scan the whole text, since a label may stand on another line than its value.

    `earlier` is read only if there is a secret.
    """
    found = secrets_in(data)
    if not found:
        return []
    old = {line.strip() for text in earlier for line in split_lines(decode(text or b""))}
    lines = [line.strip() for line in split_lines(decode(data))]
    return [one for one in found if one.line > len(lines) or lines[one.line - 1] not in old]


def secrets_in(data: bytes) -> tuple[Secret, ...]:
    return _scanned(data) if len(data) <= 100_000 else tuple(find_secrets(data))


@lru_cache(maxsize=4096)  # a text is scanned when it is planned, and again at its commit
def _scanned(data: bytes) -> tuple[Secret, ...]:
    return tuple(find_secrets(data))
