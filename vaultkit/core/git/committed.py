"""Reads many committed files at once, as the remote can read them. It uses no network."""

import re
from collections.abc import Iterator, Sequence

from vaultkit.core.base.files import MAX_NOTE_BYTES, read_file
from vaultkit.core.base.text import CIPHERTEXT_START, stand_in
from vaultkit.core.git import reader
from vaultkit.core.git.repo import Repo

_LFS_ID = re.compile(rb"oid sha256:([0-9a-f]{64})")


def readable_by_remote(
    repo: Repo, ids: Sequence[str], limit: int = MAX_NOTE_BYTES
) -> Iterator[bytes | None]:
    """Yield the bytes of each object.

    They are empty if git-crypt has encrypted them, and None if this clone lacks them or they are
    past the limit.
    """
    for data in reader.blobs(reader.offline(repo.top), ids, limit):
        yield data and _text(repo, data, limit)


def _text(repo: Repo, data: bytes, limit: int) -> bytes | None:
    if data.startswith(CIPHERTEXT_START):
        return b""
    pointer = _LFS_ID.search(data) if stand_in(data) else None
    if pointer is None:
        return data
    # Git LFS sends the remote the text too, from its own store.
    store, id = repo.common_dir / repo.config.get("lfs.storage", "lfs"), pointer[1].decode()
    try:
        return read_file(store / "objects" / id[:2] / id[2:4] / id, limit)
    except OSError:
        return None
