"""Reads many committed notes at once, as the remote has them. It uses no network."""

import hashlib
from collections.abc import Iterator, Mapping

from vaultkit.files import MAX_NOTE_BYTES, read_file
from vaultkit.gitsync.draft import blob_id
from vaultkit.gitsync.objects import algorithm
from vaultkit.gitsync.past import Past
from vaultkit.gitsync.repo import Repo
from vaultkit.text import CIPHERTEXT_START, stand_in


def committed_notes(repo: Repo, blobs: Mapping[str, str]) -> Iterator[tuple[str, bytes | None]]:
    """Yield each vault path in `blobs` with the bytes of its blob.

    They are empty if git-crypt has encrypted them, and None if this clone lacks them or they are
    past the limit for a note.
    """
    past, empty = Past(repo.top), blob_id(b"", algorithm(repo))
    for (path, blob), data in zip(blobs.items(), past.contents([*blobs.values()]), strict=True):
        if data == b"" and blob != empty:  # `contents` passes over a large file
            fits = int(past.git.run("cat-file", "-s", blob).text) <= MAX_NOTE_BYTES
            data = past.git.run("cat-file", "blob", blob).data if fits else None
        yield path, data and _text(repo, path, data)


def _text(repo: Repo, path: str, data: bytes) -> bytes | None:
    if not stand_in(data):
        return data
    if data.startswith(CIPHERTEXT_START):
        return b""
    # Git LFS sends the remote the text too. Its pointer says whether the checkout has that text.
    try:
        text = read_file(repo.top / repo.prefix / path, MAX_NOTE_BYTES)
    except OSError:
        return None
    return text if hashlib.sha256(text).hexdigest().encode() in data else None
