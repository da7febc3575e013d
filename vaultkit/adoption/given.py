"""Checks the index and the sessions folder that the user named."""

import os
import shlex
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path

from vaultkit.config import Settings
from vaultkit.errors import VaultkitError
from vaultkit.files import is_hidden, typed_path
from vaultkit.graph.naming import Candidate, bare_name, choose
from vaultkit.graph.resolve import fold
from vaultkit.graph.walk import is_note, list_files
from vaultkit.text import readable


def given_index(root: Path, typed: str | os.PathLike[str]) -> str:
    """Return the note that `--index` means. It may be a name, as in a wikilink, or a new note."""
    if typed == Settings.index and not (root / Settings.index.lower()).exists():
        return Settings.index
    path = _vault_path(root, "--index", bare_name(typed))
    note = path if is_note(path) else f"{path}.md"
    if (root / path).is_dir() and not (root / note).is_file():
        problem = f"--index {path} is a folder."
        raise VaultkitError("bad-path", problem, f"Name a note, such as {path}/Index.md.")
    if note != path and (root / path).is_file() and not (root / note).is_file():
        problem = f"--index {path} is not a Markdown note."
        raise VaultkitError("bad-path", problem, "Name a note whose file ends in .md.")
    notes = [file for file in list_files(root) if is_note(file)]
    if note in notes:
        return note
    try:
        return choose(note, [Candidate(file, f"{root}/{file}") for file in notes], root=root).label
    except VaultkitError as error:
        if error.code != "no-note":
            raise
    _refuse_typo("--index", note, notes)
    return note


def given_sessions(root: Path, typed: str | os.PathLike[str]) -> str:
    """Return the folder that `--sessions` means. It may be a new one."""
    path = _vault_path(root, "--sessions", os.fspath(typed))
    if (root / path).is_dir() or path == Settings.sessions:
        return path
    folders = {parent.as_posix() for file in list_files(root) for parent in Path(file).parents[:-1]}
    if same := sorted(folder for folder in folders if fold(folder) == fold(path)):
        return same[0]
    _refuse_typo("--sessions", path, folders)
    return path


def _vault_path(root: Path, option: str, typed: str) -> str:
    """Return a path from the vault's top. One that the shell completed from elsewhere works too."""
    if not typed.strip():
        raise VaultkitError("bad-path", f"{option} is empty.", "Give a path inside the vault.")
    given = typed_path(typed.strip().replace("\\", "/"))
    from_here = Path.cwd() / given
    whole = Path(os.path.normpath(root / given))
    if not whole.is_relative_to(root) or (not whole.exists() and from_here.exists()):
        resolved = from_here.resolve()
        whole = resolved if resolved.is_relative_to(root) else whole
    if whole == root or not whole.is_relative_to(root):
        problem = f"{option} {typed} is not inside the vault at {root}."
        raise VaultkitError("outside-vault", problem, "Give a path from the vault's top folder.")
    path = whole.relative_to(root).as_posix()
    if is_hidden(path):
        problem = f"{option} {typed} is hidden, so Obsidian does not show it."
        raise VaultkitError("bad-path", problem, "Choose a name that does not start with a dot.")
    if readable(path) != path:
        raise VaultkitError("bad-name", f"{option} {readable(path)} is not UTF-8.", "Rename it.")
    return path


def _refuse_typo(option: str, path: str, existing: Collection[str]) -> None:
    """Refuse to create a second note or folder where an existing one was probably meant."""
    by_folded = {fold(other): other for other in existing}
    alike = [folded for folded in sorted(by_folded) if folded.endswith(f"/{fold(path)}")]
    if near := alike or get_close_matches(fold(path), by_folded, n=1, cutoff=0.85):
        likely = by_folded[near[0]]
        raise VaultkitError(
            "bad-path",
            f"The vault has no {path}, but it has {likely}.",
            f"Give `{option} {shlex.quote(likely)}`, or create {path} first if you mean that.",
        )
