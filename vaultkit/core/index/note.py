"""What the index keeps of one note or canvas."""

import datetime
import marshal
from typing import NamedTuple

from vaultkit.core.notes.links import Link


class ParsedNote(NamedTuple):
    """It holds plain values, for the cache, which depend only on the file's path and bytes."""

    title: str
    day: str = ""
    aliases: tuple[str, ...] = ()
    name: str = ""  # a memory fact's `name:`
    supersedes: tuple[str, ...] = ()  # link targets
    says_superseded: bool = False  # of itself, in its properties
    bad_frontmatter: tuple[int, str] | None = None  # line and reason
    unreadable: str = ""  # the reason
    has_stray_bytes: bool = False  # some of its bytes are not UTF-8
    conflict_line: int | None = None  # where git's first conflict marker is
    # Packed, these two take a fifth of the memory.
    packed_anchors: str = ""
    packed_links: bytes = b""

    @property
    def date(self) -> datetime.date | None:
        return datetime.date.fromisoformat(self.day) if self.day else None

    def dated(self, day: datetime.date) -> "ParsedNote":
        return self._replace(day=day.isoformat())

    @property
    def anchors(self) -> list[str]:
        return self.packed_anchors.split("\n") if self.packed_anchors else []

    @property
    def links(self) -> list[Link]:
        rows = marshal.loads(self.packed_links) if self.packed_links else ()
        return [tuple.__new__(Link, row) for row in rows]


def pack_links(links: list[Link]) -> bytes:
    return marshal.dumps([link[:] for link in links]) if links else b""
