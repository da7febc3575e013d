"""What was pruned, so that no machine's next sync brings it back. One file each, so none clash."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass

from vaultkit.gitsync.draft import Draft, digest
from vaultkit.notes.names import slugify, stem_of
from vaultkit.text import decode

FORMAT = 1
FOLDER = ".vaultkit/pruned"


@dataclass(frozen=True)
class Tombstone:
    source: str
    name: str
    hashes: list[str]  # every version that a machine was known to hold
    date: str
    archived: str
    replaced: bool = False  # a newer fact took over, which says nothing about the topic's worth


def read_tombstones(draft: Draft) -> list[Tombstone]:
    found = []
    for path in sorted(draft.listing(FOLDER)):
        # An unreadable tombstone only lets a pruned fact be mirrored again.
        with suppress(OSError, ValueError, TypeError, KeyError):
            stored = json.loads(decode(draft.working(path) or draft.read(path) or b""))
            found.append(Tombstone(**{key: stored[key] for key in Tombstone.__annotations__}))
    return found


def write_tombstone(draft: Draft, tombstone: Tombstone) -> None:
    data = json.dumps({"format": FORMAT, **asdict(tombstone)}, indent=1).encode() + b"\n"
    draft.write(f"{FOLDER}/{tombstone.date}-{digest(data)[:12]}.json", data)


def topic_of(name: str) -> str:
    """A fact that comes back may have another type, and hyphens for underscores."""
    return re.sub(r"^(feedback|reference|project|user)-|-\d$", "", slugify(stem_of(name)))
