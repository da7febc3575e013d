"""Edits to another program's settings files, which change only what they mean to."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from vaultkit.agents.jsontext import rewritten
from vaultkit.agents.tomltext import with_table_changed
from vaultkit.errors import VaultkitError
from vaultkit.files import read_if_present, write_atomic
from vaultkit.text import decode, encode

# Changes parsed settings in place. Raises ValueError at a value of the wrong kind.
Change = Callable[[Any], None]


@dataclass(frozen=True)
class FileEdit:
    """`edit` maps the file's text to its new text. A file that is absent, or is to go, has ""."""

    path: Path
    edit: Callable[[str], str]

    def is_needed(self) -> bool:
        """Raises VaultkitError if `apply` would."""
        before, after = self._plan()
        return before != after

    def apply(self) -> None:
        """Planned afresh, because a running agent rewrites its settings often."""
        real = Path(os.path.realpath(self.path))  # a symlink into a dotfiles repository stays
        before, after = self._plan()
        while (read_if_present(real) or b"") != before:
            before, after = self._plan()
        if before == after:
            return
        if after or self.path.is_symlink():
            real.parent.mkdir(parents=True, exist_ok=True)
            is_new = not real.exists()
            write_atomic(real, after or (b"{}\n" if self.path.suffix == ".json" else b""))
            if is_new:
                real.chmod(0o600)  # the agents go on to keep credentials in these files
        else:
            real.unlink()

    def _plan(self) -> tuple[bytes, bytes]:
        real = Path(os.path.realpath(self.path))
        try:
            before = real.read_bytes() if real.exists() else b""
            text = self.edit(decode(before))
        except OSError as error:
            raise self._refusal("cannot-write", f"cannot be read ({error.strerror})") from error
        except (ValueError, RecursionError) as error:
            raise self._refusal("bad-settings", f"is not understood ({error})") from error
        if text == decode(before):
            return before, before
        folder = next(folder for folder in real.parents if folder.exists())
        if not folder.is_dir():
            raise self._refusal("cannot-write", f"cannot be made, since {folder} is a file")
        if not all(os.access(path, os.W_OK) for path in (folder, real) if path.exists()):
            raise self._refusal("cannot-write", "is read-only")
        return before, encode(text, like=before) if text else b""

    def _refusal(self, code: str, problem: str) -> VaultkitError:
        return VaultkitError(
            code, f"{self.path} {problem}, so it was left alone.", "Mend it, and run this again."
        )


def json_edit(path: Path, *changes: Change) -> FileEdit:
    def edit(text: str) -> str:
        source = text if text.strip() else "{}\n"
        settings = json.loads(source)
        if not isinstance(settings, dict):
            raise ValueError("it holds no JSON object")
        before = json.dumps(settings)
        for change in changes:
            change(settings)
        if json.dumps(settings) == before:
            return text
        return rewritten(source, settings) if settings else ""

    return FileEdit(path, edit)


def toml_edit(path: Path, table: tuple[str, str], change: Change) -> FileEdit:
    """`change` adds, alters or removes only `table`."""
    return FileEdit(path, partial(with_table_changed, table=table, change=change))


def section(settings: Any, key: str, kind: type) -> Any:
    """The object or list under `key`, added if it is absent."""
    if key not in settings:
        settings[key] = kind()
    if not isinstance(settings[key], kind):
        raise ValueError(f"`{key}` is not {'a list' if kind is list else 'a group of settings'}")
    return settings[key]
