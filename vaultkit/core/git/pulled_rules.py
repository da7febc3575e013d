"""Keeps this machine's files ignored or encrypted when a pull takes away the rule that did so."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from vaultkit.core.base.files import read_if_present
from vaultkit.core.base.text import some
from vaultkit.core.git.filters import ATTRIBUTES, filters_of
from vaultkit.core.git.objects import (
    Difference,
    exact_pattern,
    ignored_among,
    read_blob,
    with_folders,
)
from vaultkit.core.git.privacy import protecting_filters
from vaultkit.core.git.repo import Repo
from vaultkit.core.git.runner import Git

_IGNORE = ".gitignore"


@dataclass
class PulledRules:
    """Works before the pull lands, so that no crash can leave a file exposed."""

    repo: Repo
    changes: dict[str, Difference]  # what the pull changes, from the repository's top
    scratch: Callable[[], Path]

    def keep(self) -> list[str]:
        """Put in this clone's own rules what the pull would uncover, and return warnings of it."""
        names = {path.rpartition("/")[2] for path in self.changes}
        warnings = self._keep_ignored() if _IGNORE in names else []
        return warnings + (self._keep_filtered() if ATTRIBUTES in names else [])

    def _keep_ignored(self) -> list[str]:
        status = ("status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "-unormal")
        entries = self._in_vault.run(*status, "--", ".").fields
        ignored = [entry[3:] for entry in entries if entry.startswith("!! ")]
        # A folder may still be ignored, and yet a new rule makes an exception of a file in it.
        files = ("ls-files", "-z", "--full-name", "--others", "--ignored", "--exclude-standard")
        paths = [*ignored, *self._in_vault.run(*files).fields]
        uncovered = set(paths) - ignored_among(self._after_the_pull(_IGNORE, paths), paths)
        places = {place for path in uncovered for place in with_folders(path)}
        exposed = sorted(places.intersection(ignored))
        if not exposed:
            return []
        file = self._add_rules("exclude", [exact_pattern(path) for path in exposed])
        return [
            f"The remote's {_IGNORE} no longer covers {some(exposed)}. On this machine vaultkit "
            f"still leaves that out, until you take it out of {file}."
        ]

    def _keep_filtered(self) -> list[str]:
        prefix = self.repo.prefix
        files = self._in_vault.run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        # A file that the pull itself changes or removes is as its sender wants it.
        own = [path for path in files.fields if prefix + path not in self.changes]
        before = {prefix + path: name for path, name in protecting_filters(self.repo, own).items()}
        after = filters_of(self._after_the_pull(ATTRIBUTES, list(before)), before)
        exposed = sorted(path for path in before if path not in after)
        if not exposed:
            return []
        # An attribute's pattern ends at a space, even an escaped one.
        patterns = {path: exact_pattern(path).replace("\\ ", "[[:space:]]") for path in exposed}
        file = self._add_rules("attributes", [f"{patterns[p]} filter={before[p]}" for p in exposed])
        return [
            f"The remote's {ATTRIBUTES} no longer filters {some(exposed)}. This machine still "
            f"does, until you take that out of {file}."
        ]

    @property
    def _in_vault(self) -> Git:
        return Git(self.repo.top / self.repo.prefix)

    def _after_the_pull(self, name: str, paths: list[str]) -> Git:
        """Return a git whose work tree holds only the rule files, as the pull will leave them."""
        repo, tree = self.repo, self.scratch()
        for file in {
            str(folder / name) for path in paths for folder in PurePosixPath(path).parents
        }:
            change = self.changes.get(file)
            data = read_blob(repo, file, change.new) if change else read_if_present(repo.top / file)
            if data is not None:
                (tree / file).parent.mkdir(parents=True, exist_ok=True)
                (tree / file).write_bytes(data)
        places = {"GIT_DIR": repo.git_dir, "GIT_WORK_TREE": tree, "GIT_INDEX_FILE": tree / ".none"}
        return Git(tree, {key: str(place) for key, place in places.items()})

    def _add_rules(self, name: str, lines: list[str]) -> Path:
        file = self.repo.common_dir / "info" / name
        file.parent.mkdir(exist_ok=True)
        with file.open("ab") as rules:
            rules.write(os.fsencode("".join(f"\n{line}" for line in lines) + "\n"))
        return file
