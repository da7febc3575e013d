"""What was pruned, so that no machine's next sync brings it back. One file each, so none clash."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from vaultkit.gitsync.draft import Draft, digest
from vaultkit.memory.layout import is_fact_name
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


@dataclass
class Tombstones:
    readable: list[Tombstone] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)  # paths


def read_tombstones(draft: Draft) -> Tombstones:
    found = Tombstones()
    for path in sorted(path for path in draft.listing(FOLDER) if path.endswith(".json")):
        try:
            found.readable.append(_parse(draft.working(path) or draft.read(path) or b""))
        except (OSError, ValueError, TypeError, KeyError, RecursionError):
            found.unreadable.append(path)
    return found


def _parse(data: bytes) -> Tombstone:
    stored = json.loads(decode(data))
    tombstone = Tombstone(**{key: stored[key] for key in Tombstone.__annotations__})
    if stored["format"] > FORMAT or not isinstance(tombstone.hashes, list):
        raise ValueError("another format")
    texts = (tombstone.source, *tombstone.hashes)
    if not is_fact_name(tombstone.name) or not all(isinstance(text, str) for text in texts):
        raise ValueError("not a fact's name or hash")
    return tombstone


def write_tombstone(draft: Draft, tombstone: Tombstone) -> None:
    data = json.dumps({"format": FORMAT, **asdict(tombstone)}, indent=1).encode() + b"\n"
    draft.write(f"{FOLDER}/{tombstone.date}-{digest(data)[:12]}.json", data)


def times_pruned(tombstones: Iterable[Tombstone]) -> dict[str, int]:
    """By topic. Two machines that prune the same text have pruned it once."""
    times: dict[str, int] = {}
    seen: set[str] = set()
    for tombstone in (tombstone for tombstone in tombstones if not tombstone.replaced):
        topic = topic_of(tombstone.name)
        times[topic] = times.get(topic, 0) + (not seen.issuperset(tombstone.hashes))
        seen.update(tombstone.hashes)
    return times


def topic_of(name: str) -> str:
    """A fact that comes back may have another type, and hyphens for underscores."""
    return re.sub(r"^(feedback|reference|project|user)-|-\d$", "", slugify(stem_of(name)))
