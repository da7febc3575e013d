"""How alike two files are in what is their own."""

import re
from collections import Counter
from collections.abc import Iterable

# A licence, a title or a template's properties, which unrelated files share.
_HEADER = re.compile(
    rb'(?:\s*+(?:/\*.*?\*/|<!--.*?-->|""".*?"""|---\r?\n.*?\n---|(?:#|//|--|;|<\?)[^\n]*+))*+',
    re.DOTALL,
)
_WORD = re.compile(rb"[\w\x80-\xff]")
_CLOSE = 0.8
_CLOSE_WITH_ITS_NAME = 0.6  # a file that keeps its name often has its imports rewritten


class Body:
    """The lines of a file after its opening comments, without those that are only punctuation."""

    def __init__(self, data: bytes) -> None:
        header = _HEADER.match(data)
        assert header, "the pattern matches an empty header too"
        lines = [line.strip() for line in data[header.end() :].splitlines() if _WORD.search(line)]
        self._last = hash(lines[-1]) if lines else None
        self._sizes: Counter[int] = Counter()
        for line in lines:
            self._sizes[hash(line)] += len(line)
        self._size = self._sizes.total()

    def likeness(self, other: "Body") -> float:
        """Return the share of the larger body that both have, from 0 to 1."""
        shared = self._sizes.keys() & other._sizes.keys()
        size = sum(min(self._sizes[line], other._sizes[line]) for line in shared)
        return size / max(self._size, other._size, 1)

    def ends_like(self, other: "Body") -> bool:
        """Say whether either has the other's last line, which a shared opening cannot explain."""
        return self._last in other._sizes or other._last in self._sizes


def is_same_file(was: Body, now: Body, rivals: Iterable[Body], keeps_its_name: bool) -> bool:
    """Say whether an edited file is certainly the earlier one: it is close, and no rival is."""
    close = _CLOSE_WITH_ITS_NAME if keeps_its_name else _CLOSE
    is_close = was.likeness(now) >= close and (keeps_its_name or was.ends_like(now))
    return is_close and all(max(x.likeness(was), x.likeness(now)) < close for x in rivals)
