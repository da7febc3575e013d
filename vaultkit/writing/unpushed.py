"""The door's reading of commits that were made earlier: by the owner, or while offline."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from vaultkit.admission.new_text import added_secrets
from vaultkit.admission.secrets import ALLOW_MARKER, find_secrets, is_allowed
from vaultkit.context import Context
from vaultkit.files import read_if_present
from vaultkit.gitsync.committed import readable_by_remote
from vaultkit.gitsync.filters import is_git_crypt
from vaultkit.gitsync.outgoing import Commit, Touched
from vaultkit.gitsync.privacy import protecting_filters
from vaultkit.gitsync.repo import Repo
from vaultkit.text import decode, split_lines

# The largest file that is scanned. The usual hosts take no larger one, except through Git LFS.
MAX_SCANNED_BYTES = 100_000_000
# Records and tombstones. They hold facts' names, hashes and dates, and no note's text.
BOOKKEEPING = ".vaultkit/"
# What the name of an archived text, or of a conflict copy, has that its note's lacks.
_OF_A_COPY = re.compile(r"(?:\.conflict-[\w.-]+?)?(?:\.\d{4}-\d\d-\d\d(?:-\d+)?)?(?=\.\w+$)")


@dataclass
class Unpushed:
    repo: Repo
    context: Context
    commits: list[Commit]

    def secrets(self) -> Iterator[str]:
        """Describe each secret, and each plain text that should have been encrypted."""
        repo, commits = self.repo, self.commits
        headers = readable_by_remote(repo, [commit.id for commit in commits])
        for commit, data in zip(commits, headers, strict=True):
            for secret in find_secrets((data or b"").partition(b"\n\n")[2]):
                yield f"the message of {commit.id[:8]} ({secret.kind})"
        files = [(commit, file) for commit in commits for file in commit.files if file.blob]
        names = [file.path.removeprefix(repo.prefix) for _, file in files]
        filters = protecting_filters(repo, names)
        blobs = readable_by_remote(repo, [file.blob or "" for _, file in files], MAX_SCANNED_BYTES)
        for (commit, file), name, data in zip(files, names, blobs, strict=True):
            if data and is_git_crypt(filters.get(name, "")) and not file.is_symlink:
                yield f"{name}, which git-crypt now covers, as plain text"
            elif self._is_exempt(name):
                continue
            elif not file.earlier and (in_name := find_secrets(name)):
                yield f"a file's name in {commit.id[:8]} ({in_name[0].kind})"
            elif data:
                for secret in added_secrets(data, self._known_texts(commit, file)):
                    yield f"{name}, line {secret.line} in {commit.id[:8]} ({secret.kind})"

    def excluded_memory(self) -> list[str]:
        """List the facts that these commits mirrored from a project that was excluded since."""
        if not self.context.consent.excluded:
            return []
        from vaultkit.memory.mirror import Mirror  # slow to import
        from vaultkit.memory.record import record_path

        record = self.repo.prefix + record_path(self.context.machine.name)
        mirroring = (one for one in self.commits if any(file.path == record for file in one.files))
        files = (file for commit in mirroring for file in commit.files if file.blob)
        mirror, found = Mirror.read(self.context), []
        for path in dict.fromkeys(file.path.removeprefix(self.repo.prefix) for file in files):
            if (held := mirror.holding(path)) and held[0].place.is_excluded:
                found.append(path)
        return found

    def _is_exempt(self, path: str) -> bool:
        settings = self.context.settings
        note = _OF_A_COPY.sub("", path.removeprefix(f"{settings.archive}/"), count=1)
        is_listed = any(is_allowed(name, settings.allow_secrets) for name in (path, note))
        return is_listed or path.startswith(BOOKKEEPING)

    def _known_texts(self, commit: Commit, file: Touched) -> Iterator[bytes | None]:
        """Yield the texts whose lines are no news: the earlier versions, and those now allowed."""
        moved = (blob for one in commit.files if not one.blob for blob in one.earlier)
        yield from readable_by_remote(self.repo, [*file.earlier, *moved])
        present = decode(read_if_present(self.repo.top / file.path) or b"")
        for line in split_lines(present):
            if ALLOW_MARKER in line:
                yield line.replace(f"<!-- {ALLOW_MARKER} -->", "").encode(errors="replace")
