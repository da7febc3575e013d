import pytest

from tests.support import git, write
from vaultkit.core.git import reader
from vaultkit.core.git.objects import last_text
from vaultkit.core.git.repo import Repo
from vaultkit.core.git.runner import Git

TEXT = "".join(f"line {number}\n" for number in range(20))


def commit(top, subject, files):
    write(top, files)
    git(top, "add", "-A")
    git(top, "commit", "--allow-empty", "-m", subject)
    return git(top, "rev-parse", "HEAD")


@pytest.fixture
def top(home):
    top = write(home / "repo", {"a.md": TEXT})
    git(top, "init", "-b", "main")
    commit(top, "First", {})
    return top


def test_a_log_is_the_same_whatever_the_users_settings(top):
    git(top, "mv", "a.md", "Ré [sumé].md")
    commit(top, ": a subject like a diff", {})
    commit(top, "Empty", {})
    plain = reader.log(Git(top))
    assert [(each.subject, [change.path for change in each.changes]) for each in plain] == [
        ("Empty", []),
        (": a subject like a diff", ["Ré [sumé].md", "a.md"]),
        ("First", ["a.md"]),
    ]
    settings = {"log.follow": "true", "log.showRoot": "false", "color.ui": "always"}
    for key, value in (settings | {"diff.renames": "copies", "log.date": "relative"}).items():
        git(top, "config", key, value)
    assert reader.log(Git(top)) == plain
    assert [each.id for each in reader.log(Git(top), paths=["Ré [sumé].md"])] == [plain[1].id]
    assert reader.log(Git(top), paths=[]) == reader.log(Git(top), "no-such-branch") == []
    assert reader.read_commits(Git(top), [each.id for each in plain]) == plain
    (moved,) = reader.read_commits(Git(top), [plain[1].id], *reader.find_renames(90, 10))
    assert reader.renames(moved.changes) == {"a.md": "Ré [sumé].md"}


def test_a_merge_lists_only_what_it_changed_from_all_its_parents(top):
    git(top, "switch", "-c", "side")
    commit(top, "Side", {"b.md": "side\n", "a.md": TEXT + "side\n"})
    git(top, "switch", "main")
    commit(top, "Main", {"c.md": "main\n"})
    git(top, "merge", "--no-commit", "side")
    merge = commit(top, "Merge branch 'side'", {"a.md": "settled\n"})
    (read,) = reader.read_commits(Git(top), [merge], "-c")
    (change,) = read.changes
    blobs = [change.old_blob, change.other_parents[0][1], change.new_blob, "1" * len(merge)]
    expected = [TEXT.encode(), (TEXT + "side\n").encode(), b"settled\n", None]
    assert list(reader.blobs(Git(top), blobs)) == expected
    assert list(reader.blobs(Git(top), blobs, limit=8)) == [None, None, b"settled\n", None]
    assert reader.merged_branch(read.subject) == "side"


def test_the_last_text_of_a_file_outlives_its_removal(top):
    commit(top, "Edit", {"a.md": "last\n"})
    git(top, "rm", "a.md")
    commit(top, "Remove", {})
    assert last_text(Repo.find(top), "HEAD", "a.md") == b"last\n"
    assert last_text(Repo.find(top), "HEAD", "never.md") is None
