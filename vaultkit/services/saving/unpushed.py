"""The door's reading of commits that were made earlier: by the owner, or while offline."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from vaultkit.core.base.files import read_if_present
from vaultkit.core.base.text import decode, split_lines
from vaultkit.core.context import Context
from vaultkit.core.git.committed import readable_by_remote
from vaultkit.core.git.filters import is_git_crypt
from vaultkit.core.git.objects import REGULAR, SUBMODULE, SYMLINK, TreeEntry, read_blob
from vaultkit.core.git.privacy import protecting_filters
from vaultkit.core.git.reader import Commit, FileChange
from vaultkit.core.git.repo import Repo
from vaultkit.core.secrets.finding import ALLOW_MARKER, find_secrets, is_allowed
from vaultkit.core.secrets.new_text import added_secrets

# The largest file that is scanned. The usual hosts take no larger one, except through Git LFS.
MAX_SCANNED_BYTES = 100_000_000
# Records and tombstones. They hold facts' names, hashes and dates, and no note's text.
BOOKKEEPING = ".vaultkit/"
# What the name of an archived text, or of a conflict copy, has that its note's lacks.
_OF_A_COPY = re.compile(r"(?:\.conflict-[\w.-]+?)?(?:\.\d{4}-\d\d-\d\d(?:-\d+)?)?(?=\.\w+$)")
_TAKE_OUT = (
    f"Take each secret out. If it is none, add <!-- {ALLOW_MARKER} --> to its line instead, or run "
    "`vaultkit init --allow-secrets PATH`."
)
_ENCRYPT = "To encrypt a file, run `git-crypt unlock` if need be, and `git add --renormalize .`."
_DELETE = "Take an excluded project's files out with `git rm -f`."


class Problem(NamedTuple):
    place: str
    remedy: str


@dataclass
class Unpushed:
    repo: Repo
    context: Context
    commits: list[Commit]

    def problems(self) -> Iterator[Problem]:
        yield from self._secrets()
        if self.context.consent.excluded:
            yield from (
                Problem(f"{path}, of an excluded project", _DELETE) for path in self._excluded()
            )

    def _secrets(self) -> Iterator[Problem]:
        """Describe each secret, and each plain text that should have been encrypted."""
        repo, commits = self.repo, self.commits
        headers = readable_by_remote(repo, [commit.id for commit in commits])
        for commit, data in zip(commits, headers, strict=True):
            for secret in find_secrets((data or b"").partition(b"\n\n")[2]):
                yield Problem(f"the message of {commit.id[:8]} ({secret.kind})", _TAKE_OUT)
        files = [(commit, file) for commit in commits for file in self._written(commit)]
        names = [file.path.removeprefix(repo.prefix) for _, file in files]
        filters = protecting_filters(repo, names)
        blobs = readable_by_remote(repo, [file.new_blob for _, file in files], MAX_SCANNED_BYTES)
        for (commit, file), name, data in zip(files, names, blobs, strict=True):
            if data and is_git_crypt(filters.get(name, "")) and file.new_mode != SYMLINK:
                yield Problem(f"{name}, which git-crypt covers, as plain text", _ENCRYPT)
            elif self._is_exempt(name):
                continue
            elif not _earlier(file) and (in_name := find_secrets(name)):
                yield Problem(f"a file's name in {commit.id[:8]} ({in_name[0].kind})", _TAKE_OUT)
            elif data:
                for secret in added_secrets(data, self._known_texts(commit, file)):
                    place = f"{name}, line {secret.line} in {commit.id[:8]} ({secret.kind})"
                    yield Problem(place, _TAKE_OUT)

    def _excluded(self) -> Iterator[str]:
        """Yield the facts and handoffs of the projects that were excluded after these commits."""
        # These are slow to import, and seldom needed.
        from vaultkit.content.handoffs.private import is_excluded_handoff
        from vaultkit.content.memory.mirror import Mirror
        from vaultkit.content.memory.record import record_path

        repo, context = self.repo, self.context
        mirror, record = Mirror.read(context), repo.prefix + record_path(context.machine.name)
        for commit in self.commits:
            # The owner's own edit to a copy, or a prune, leaves the record alone.
            is_mirroring = any(file.path == record for file in commit.changes)
            for file in self._written(commit):
                path = file.path.removeprefix(repo.prefix)
                held = mirror.holding(path) if is_mirroring else None
                if held and held[0].place.is_excluded:
                    yield path
                elif not _earlier(file) and path.startswith(f"{context.settings.continuity}/"):
                    data = read_blob(repo, file.path, TreeEntry(REGULAR, file.new_blob))
                    if is_excluded_handoff(context, data or b""):
                        yield path

    def _written(self, commit: Commit) -> list[FileChange]:
        written = filter(_is_written, commit.changes)
        return [file for file in written if file.path.startswith(self.repo.prefix)]

    def _is_exempt(self, path: str) -> bool:
        settings = self.context.settings
        note = _OF_A_COPY.sub("", path.removeprefix(f"{settings.archive}/"), count=1)
        is_listed = any(is_allowed(name, settings.allow_secrets) for name in (path, note))
        return is_listed or path.startswith(BOOKKEEPING)

    def _known_texts(self, commit: Commit, file: FileChange) -> Iterator[bytes | None]:
        """Yield the texts whose lines are no news: the earlier versions, and those now allowed."""
        moved = (blob for one in commit.changes if not _is_written(one) for blob in _earlier(one))
        yield from readable_by_remote(self.repo, [*_earlier(file), *moved])
        present = decode(read_if_present(self.repo.top / file.path) or b"")
        for line in split_lines(present):
            if ALLOW_MARKER in line:
                yield line.replace(f"<!-- {ALLOW_MARKER} -->", "").encode(errors="replace")


def _is_written(file: FileChange) -> bool:
    return bool(file.new_blob) and file.new_mode != SUBMODULE


def _earlier(file: FileChange) -> list[str]:
    """Return the blobs that the commit's parents have at the file's path."""
    sides = ((file.old_mode, file.old_blob), *file.other_parents)
    return [blob for mode, blob in sides if blob and mode != SUBMODULE]
