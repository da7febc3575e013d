"""The past: the texts that a file of the vault has had."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from vaultkit.gitsync.draft import digest
from vaultkit.gitsync.objects import REGULAR, TreeEntry, read_blob
from vaultkit.gitsync.repo import Repo

MOST_COMMITS = 100
_RAW = ("--root", "--raw", "--no-abbrev", "--no-renames")
_OWN_SUBJECT = "vaultkit: "


@dataclass
class Versions:
    """Reads a vault's history when it is first asked. A vault without git has none."""

    root: Path
    _blobs: dict[str, list[str]] = field(default_factory=dict)
    _by_others: dict[str, set[str]] = field(default_factory=dict)  # folder -> its edited files

    def texts(self, path: str) -> Iterator[bytes]:
        """Yield each text that was committed at a path, newest first."""
        for blob in self._blobs_at(path):
            yield self._read(path, blob)

    def find(self, path: str, version: str) -> bytes | None:
        """Return the text with this digest, if it was ever committed at the path."""
        if version in self._blobs_at(path):
            return self._read(path, version)
        # Line ends and filters give a blob another name than its digest.
        return next((text for text in self.texts(path) if digest(text) == version), None)

    def has(self, path: str, version: str) -> bool:
        """Say whether a text with this digest was ever committed at the path."""
        return self.find(path, version) is not None

    def last_text(self, path: str) -> bytes | None:
        """Return the text that the last commit to a path wrote, or else the one that it removed."""
        options = ("-1", "--full-history", "--no-merges", "--date-order", *_RAW, "--format=")
        blobs = [blob for blob in self._log(path, *options).split()[2:4] if blob.strip("0")]
        return self._read(path, blobs[-1]) if blobs else None

    @cached_property
    def edited(self) -> set[str]:
        """The tracked files that may differ from the last commit, by git's cache of their times."""
        if self._repo is None:
            return set()
        options = ("-z", "--name-only", "--no-renames", f"--relative={self._repo.prefix}", "HEAD")
        return set(self._repo.git.run("diff-index", *options, "--").fields)

    def last_edit(self, path: str) -> datetime.date | None:
        """Return the day of the last commit that changed the file, other than by adding it."""
        day = self._log(path, "-1", "--diff-filter=M", "--format=%as")
        return datetime.date.fromisoformat(day) if day else None

    def displaced(self, folder: str, path: str) -> bytes | None:
        """Return the text over which a commit that is not vaultkit's has put an earlier one.

        `folder` holds the path. One look at its history spares most of its files their own.
        """
        if folder not in self._by_others:
            others = ("--invert-grep", f"--grep=^{_OWN_SUBJECT}", "--no-merges", "--diff-filter=M")
            log = self._log(folder, f"-{MOST_COMMITS}", *others, "--name-only", "-z", "--format=")
            self._by_others[folder] = set(log.split("\0"))
        if self._repo is None or self._repo.prefix + path not in self._by_others[folder]:
            return None
        # Each line gives a commit's subject, or the blobs before and after that commit.
        log = self._log(path, f"-{MOST_COMMITS}", "--no-merges", *_RAW, "--format=>%s")
        changes = [line.split()[2:4] for line in log.splitlines() if line.startswith(":")]
        if not changes or log.startswith(f">{_OWN_SUBJECT}"):
            return None
        (before, after), *earlier = changes
        is_earlier = before != after and any(after == blob for _, blob in earlier)
        return (
            self._read(path, before)
            if is_earlier and before.strip("0") and after.strip("0")
            else None
        )

    @cached_property
    def _repo(self) -> Repo | None:
        return Repo.find(self.root)

    def _read(self, path: str, blob: str) -> bytes:
        assert self._repo
        return read_blob(self._repo, self._repo.prefix + path, TreeEntry(REGULAR, blob)) or b""

    def _blobs_at(self, path: str) -> list[str]:
        if path not in self._blobs:
            options = ("--full-history", "-m", *_RAW)
            log = self._log(path, f"-{MOST_COMMITS}", *options, "--date-order", "--format=")
            blobs = (line.split()[3] for line in log.splitlines() if line.startswith(":"))
            self._blobs[path] = [blob for blob in dict.fromkeys(blobs) if blob.strip("0")]
        return self._blobs[path]

    def _log(self, path: str, *options: str) -> str:
        if self._repo is None:
            return ""
        literal = f":(literal){self._repo.prefix}{path}"
        plain = ("--no-follow", "--no-show-signature")
        return self._repo.git.value("log", *plain, *options, "HEAD", "--", literal) or ""
