import pytest

from tests.support import git, write
from vaultkit.core.notes.conflicts import conflict_marker_line

CONFLICT = "\n".join(["<<<<<<< HEAD", "mine", "=======", "theirs", ">>>>>>> origin/main", ""])


@pytest.mark.parametrize("style", ["--no-diff3", "--diff3"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_what_git_writes_is_found(tmp_path, style, newline):
    for side in ("mine", "base", "theirs"):
        write(tmp_path, {side: f"# Café\n\n{side}\n".replace("\n", newline)})
    git(tmp_path, "merge-file", style, "mine", "base", "theirs", check=False)
    assert conflict_marker_line((tmp_path / "mine").read_bytes().decode()) == 3


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (CONFLICT.rstrip(), 1),
        (f"---\n{CONFLICT}---\n", 2),
        (f"<div>\n{CONFLICT}</div>\n", 2),
        (CONFLICT.replace("mine", "```"), 1),
        (f"```\n{CONFLICT}```\n{CONFLICT}", 8),
        (f"How it looks:\n\n```diff\n{CONFLICT}```\n", None),
        (CONFLICT.replace("<<<<<<<", "Git writes <<<<<<<"), None),
        (CONFLICT.replace("=======\n", ""), None),
        ("Heading\n=======\n\n>>>>>>> a deep quote\n", None),
    ],
)
def test_only_a_whole_conflict_outside_code_counts(text, line):
    assert conflict_marker_line(text) == line
