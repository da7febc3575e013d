"""What a project has now: in its working tree, its checked-out commit or its default branch."""

import os
import re
import string
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path

from vaultkit.cache import Cache
from vaultkit.files import read_note
from vaultkit.gitsync.past import MAX_BLOB_BYTES, Past
from vaultkit.gitsync.reader import Branch
from vaultkit.staleness.source_files import can_use, scripts_in, words_in

_MAX_SIEVED = 500
_MAX_OFFERED_BYTES = 40_000_000
_ANYTHING = re.compile(b"")
_COMMON_BYTES = (string.ascii_lowercase + string.digits).encode()
_BRANCH_WORD = re.compile(r"[\w./-]*\w")


def folders_of(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


class PathIndex:
    """Files and their folders, found by a whole path or by its last parts."""

    def __init__(self, files: Iterable[str]) -> None:
        self.paths = set(files)
        for folder in {path.rpartition("/")[0] for path in self.paths} - {""}:
            self.paths.update((folder, *folders_of(folder)))
        self._by_name: dict[str, list[str]] = {}
        for path in self.paths:
            self._by_name.setdefault(path.rpartition("/")[2], []).append(path)

    def ending_in(self, parts: str) -> list[str]:
        same_name = self._by_name.get(parts.rpartition("/")[2], [])
        return sorted(path for path in same_name if f"/{path}".endswith(f"/{parts}"))


class Present:
    def __init__(self, past: Past) -> None:
        self._past = past
        self._trees: dict[str, dict[str, str]] = {}
        self._offered: dict[str, bytes] = {}
        self._offered_bytes = 0

    def offer(self, blob: str, data: bytes) -> None:
        """Keep a file's newest version that was read anyway, so that a search need not read it."""
        if data and self._offered_bytes < _MAX_OFFERED_BYTES:
            self._offered[blob] = data
            self._offered_bytes += len(data)

    def tree(self, commit: str) -> dict[str, str]:
        if commit not in self._trees:
            self._trees[commit] = self._past.files_at(commit)
        return self._trees[commit]

    @cached_property
    def files(self) -> dict[str, str]:
        """Each committed path with its blob, as the checked-out commit has it if it does."""
        files: dict[str, str] = {}
        for tip in reversed(self._past.tips):
            files |= self.tree(tip)
        return files

    @cached_property
    def index(self) -> PathIndex:
        return PathIndex([*self.files, *self._past.uncommitted])

    def has_path(self, path: str) -> bool:
        if path in self.index.paths or _is_on_disk(self._past.top / path):
            return True
        # Git knows nothing of what a submodule holds.
        return any(self.files.get(folder) == "" for folder in folders_of(path))

    def branches_named_in(self, text: str) -> list[Branch]:
        """Return the unmerged branches that a note is about."""
        words = {word.removeprefix("origin/") for word in _BRANCH_WORD.findall(text)}
        named = {
            branch.name
            for branch in self._past.branches
            if branch.name in words and _is_called_a_branch(branch.name, text)
        }
        if not named:
            return []
        return [branch for branch in self._past.unmerged_branches if branch.name in named]

    def names_in_use(self, names: set[bytes], look_first_in: set[str]) -> set[bytes]:
        """Return those of `names` that stand in some file that is not a document.

        The cache knows a blob that holds each name, and the blobs in which no absent name stands,
        so after a commit only its files are read.
        """
        cache = Cache(self._past.top, "names-in-use")
        holders, absent, searched = cache.find("last") or ({}, set(), set())
        blobs = self._code_in(self._past.tips)
        holders = {name: blob for name, blob in holders.items() if blob in blobs}
        unknown = names - holders.keys() - absent
        if unknown:
            searched = set()
        # Most names that left a line are still in its file, and then the search ends early.
        missing = absent | unknown
        unread = {blob: path for blob, path in blobs.items() if blob not in searched}
        likely = {blob: path for blob, path in unread.items() if path in look_first_in}
        others = {blob: path for blob, path in unread.items() if blob not in likely}
        for group in (likely, others):
            holders |= self._search(missing - holders.keys(), group)
        cache.put("last", (holders, missing - holders.keys(), set(blobs)))
        cache.save()
        return (names & holders.keys()) | self._uncommitted_names(names - holders.keys())

    def names_on(self, branches: list[Branch], names: set[bytes]) -> set[bytes]:
        """Return those of `names` that stand in a file that only these branches have."""
        blobs = self._code_in([branch.commit for branch in branches])
        shared = set(self.files.values())
        return set(self._search(names, {b: path for b, path in blobs.items() if b not in shared}))

    def _code_in(self, commits: list[str]) -> dict[str, str]:
        trees = [self.tree(commit) for commit in commits]
        return {
            blob: path for tree in trees for path, blob in tree.items() if blob and can_use(path)
        }

    def _search(self, names: set[bytes], blobs: dict[str, str]) -> dict[bytes, str]:
        """Return, for each name that some blob holds, the first such blob."""
        holders: dict[bytes, str] = {}
        missing = set(names)
        if not missing:
            return holders
        sieve = _sieve(missing)
        at_hand = ((blob, self._offered[blob]) for blob in blobs if blob in self._offered)
        unread = [blob for blob in blobs if blob not in self._offered]
        for blob, data in chain(at_hand, zip(unread, self._past.contents(unread), strict=True)):
            if found := _held(missing, blobs[blob], data or b"", sieve):
                holders |= dict.fromkeys(found, blob)
                missing -= found
                if not missing:
                    break
        return holders

    def _uncommitted_names(self, names: set[bytes]) -> set[bytes]:
        found: set[bytes] = set()
        for path in filter(can_use, self._past.uncommitted):
            file = self._past.top / path
            with suppress(OSError):
                if names - found and file.is_file():
                    found |= _held(names, path, read_note(file, MAX_BLOB_BYTES), _ANYTHING)
        return found


def _is_on_disk(path: Path) -> bool:
    """Say whether a file is there, or a folder with more in it than a move leaves behind."""
    if not os.path.isdir(path):  # noqa: PTH112 (it must not raise for a name that is too long)
        return os.path.lexists(path)
    names = (name for _, _, files in os.walk(path) for name in files)
    return any(not name.endswith((".pyc", ".DS_Store")) for name in names)


def _sieve(names: set[bytes]) -> re.Pattern[bytes]:
    """Return a pattern that matches in every file that holds one of these names, and in few others.

    It is quicker than splitting a file into words, because it looks for each name from its first
    capital or underscore on, and those are rare. With very many names it would be slower.
    """
    if len(names) > _MAX_SIEVED:
        return _ANYTHING
    ends = sorted({name.lstrip(_COMMON_BYTES) or name for name in names})
    groups = groupby(ends, key=lambda end: end[:1])
    choices = (
        re.escape(first) + b"(?:" + b"|".join(re.escape(end[1:]) for end in group) + b")"
        for first, group in groups
    )
    return re.compile(b"|".join(choices))


def _held(names: set[bytes], path: str, data: bytes, sieve: re.Pattern[bytes]) -> set[bytes]:
    # A component is often known by its file's name alone.
    found = names.intersection(words_in(os.fsencode(path)))
    if b"\0" not in data[:1000] and sieve.search(data):
        found |= names.intersection(words_in(data))
    return found | (names & scripts_in(path, data))


def _is_called_a_branch(name: str, text: str) -> bool:
    """Say whether a text means a branch. Not every use of the word `test` or `docs` does."""
    if not name.isalpha():
        return True
    return bool(re.search(rf"(?i)branch\W+{name}\b|\b{name}\W+branch|(?:on|in) `{name}`", text))
