"""Read-only questions about the past. Paths are relative to the vault."""

import datetime
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from vaultkit.gitsync.repo import Repo

RENAME_COMMITS = 500
Renames = list[tuple[str, str]]


@dataclass(frozen=True)
class Touch:
    """One commit's change to one file."""

    age: int  # 0 for the newest of the commits asked about
    day: datetime.date
    is_edit: bool  # as opposed to the file's arrival or removal


def renames_by_commit(repo: Repo, known: Mapping[str, Renames]) -> dict[str, Renames]:
    """List the renames of recent commits, newest first. Those in `known` are not read again."""
    listed = repo.git.value("rev-list", "--no-merges", f"-{RENAME_COMMITS}", "HEAD", "--") or ""
    found = {commit: known.get(commit, []) for commit in listed.split()}
    if unknown := "".join(f"{commit}\n" for commit in found if commit not in known):
        output = repo.git.run("diff-tree", "--stdin", "-r", *_renames(repo), stdin=unknown.encode())
        for commit, old, new in _pairs(output.fields):
            found[commit].append((old, new))
    return found


def staged_renames(repo: Repo) -> Renames:
    output = repo.git.run("diff-index", "--cached", *_renames(repo), "HEAD", "--", check=False)
    return [(old, new) for _, old, new in _pairs(output.fields)]


def latest_names(newest_first: Iterable[Renames]) -> dict[str, str]:
    """Map each former path to where a chain of renames has taken it."""
    names: dict[str, str] = {}
    for renames in newest_first:
        moved = {old: names.get(new, new) for old, new in renames}
        names |= moved
    return names


def touches(repo: Repo, paths: Iterable[str]) -> dict[str, list[Touch]]:
    """List the commits that touched each path, newest first."""
    wanted = "".join(f"{repo.prefix}{path}\n" for path in paths if "\n" not in path)
    output = repo.git.run(
        *("--literal-pathspecs", "log", "--stdin", "-z", "--name-status", "--no-renames"),
        *("--date-order", "--no-follow", "--no-show-signature", "--root", "--format=%as"),
        f"--relative={repo.prefix}",
        stdin=os.fsencode(f"HEAD\n--\n{wanted}"),
        check=False,
    )
    found: dict[str, list[Touch]] = {}
    age, day = -1, datetime.date.min
    fields = iter(output.fields)
    for field in map(str.strip, fields):
        if len(field) == 1:
            found.setdefault(next(fields), []).append(Touch(age, day, field == "M"))
        else:
            age, day = age + 1, datetime.date.fromisoformat(field)
    return found


def edited_since_commit(repo: Repo) -> set[str]:
    output = repo.git.run("status", "--porcelain", "-z", "-uno", "--no-renames")
    return {entry[3:].removeprefix(repo.prefix) for entry in output.fields if "M" in entry[:2]}


def _renames(repo: Repo) -> tuple[str, ...]:
    # -l bounds the search for edited renames, which is quadratic in a commit's files.
    # At git's usual 50%, any two notes from one template would pass for a rename.
    return ("-z", "-M90%", "-l200", "--diff-filter=R", "--name-status", f"--relative={repo.prefix}")


def _pairs(fields: list[str]) -> Iterator[tuple[str, str, str]]:
    commit = ""
    remaining = iter(fields)
    for field in remaining:
        if field.startswith("R"):
            yield commit, next(remaining), next(remaining)
        else:
            commit = field
