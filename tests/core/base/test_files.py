"""A failure of the disk is worded by its real cause, and a busy file is waited for."""

import errno
import os
from pathlib import Path

import pytest

from vaultkit.core.base.files import explain, file_error, write_atomic


@pytest.mark.parametrize(
    ("number", "words"),
    [
        (errno.ENOSPC, "no space left"),
        (errno.EACCES, "Permission was denied"),
        (errno.EROFS, "read-only"),
        (errno.EDEADLK, "not downloaded"),
        (errno.ETIMEDOUT, "does not answer"),
        (errno.EMFILE, os.strerror(errno.EMFILE)),
    ],
)
def test_an_error_names_its_file_and_its_own_cause(number, words):
    said = str(explain(OSError(number, os.strerror(number), "{Index}.md")))
    assert words in said and "{Index}.md" in said
    assert ("space" in said) == (number == errno.ENOSPC)


def test_a_sharing_violation_is_not_blamed_on_permissions():
    error = PermissionError(errno.EACCES, "The process cannot access the file", "Index.md")
    error.winerror = 32
    refusal = file_error("cannot-write", "Nothing was saved.", error)
    assert refusal.message == "Nothing was saved. Another program is using Index.md."


def test_a_file_that_is_busy_for_a_moment_is_replaced(tmp_path, monkeypatch):
    denials = [PermissionError(errno.EACCES, "Access is denied")] * 3
    real = Path.replace

    def replace(source, target):
        if denials:
            raise denials.pop()
        return real(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    write_atomic(tmp_path / "Index.md", b"new")
    assert (tmp_path / "Index.md").read_bytes() == b"new" and not denials
