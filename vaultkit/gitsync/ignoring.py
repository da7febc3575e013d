"""Keeps ignoring this machine's files when a pull takes their rule out of `.gitignore`."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from vaultkit.gitsync.objects import changes_between, ignored_paths
from vaultkit.gitsync.repo import Repo
from vaultkit.gitsync.runner import Git
from vaultkit.text import some


def ignored_files(git: Git) -> list[str]:
    """List what git ignores in a folder. A folder that is ignored whole ends in a slash."""
    return git.run(
        "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    ).fields


def ignore_rules(paths: list[str]) -> bytes:
    """Return the lines of an ignore file that match exactly these paths from the top."""
    patterns = (re.sub(r"[\\*?[ ]", r"\\\g<0>", path) for path in paths)
    return os.fsencode("".join(f"/{pattern}\n" for pattern in patterns))


@contextmanager
def still_ignoring(repo: Repo, old: str | None, new: str, warnings: list[str]) -> Iterator[None]:
    """Wrap a pull from `old` to `new`, and ignore in this clone whatever it stops ignoring."""
    names = (path.rpartition("/")[2] for path in changes_between(repo, old, new))
    before = ignored_files(Git(repo.top / repo.prefix)) if ".gitignore" in names else []
    yield
    if exposed := sorted(set(before) - ignored_paths(repo, before)):
        exclude = repo.common_dir / "info" / "exclude"
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("ab") as file:
            file.write(b"\n" + ignore_rules([repo.prefix + path for path in exposed]))
        outcome = f"This machine still ignores that, until you take it out of {exclude}."
        if ignored_paths(repo, exposed) != set(exposed):  # a `!` rule outranks that file
            outcome = "Put the rule back before `vaultkit sync --all`, which would now send that."
        warnings.append(f"The remote's .gitignore no longer covers {some(exposed)}. {outcome}")
