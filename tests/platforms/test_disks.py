"""The disks behave as the tests on them assume."""

import errno

import pytest

from tests.platforms.plugin import evict
from tests.support import git, write

COMPOSED, DECOMPOSED = "caf\u00e9.md", "cafe\u0301.md"


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_mounted_disk_has_the_traits_that_it_is_mounted_for(disk_traits, pytestconfig):
    if not pytestconfig.option.disk:
        pytest.skip("no --disk was given")
    assert disk_traits["ignores_case"]
    assert disk_traits["ignores_unicode"] == (pytestconfig.option.disk == "mac")


@pytest.mark.needs("ignores_case")
def test_a_file_has_one_spelling_and_answers_to_all(tmp_path):
    folder = write(tmp_path / "Notes", {"Ideas.md": "one", "ideas.md": "two"})
    assert names(tmp_path / "NOTES") == ["Ideas.md"]
    assert (folder / "Ideas.md").read_text() == "two"
    (folder / "Ideas.md").rename(folder / "IDEAS.md")
    assert names(folder) == ["IDEAS.md"]


@pytest.mark.needs("ignores_unicode")
def test_a_file_that_was_deleted_under_one_spelling_is_made_under_another(tmp_path):
    folder = write(tmp_path / "notes", {DECOMPOSED: "one", COMPOSED: "two"})
    (folder / DECOMPOSED).unlink()
    assert not (folder / COMPOSED).exists()
    write(folder, {COMPOSED: "three"})
    assert names(folder) == [COMPOSED]


@pytest.mark.needs("ignores_unicode")
def test_git_stores_a_composed_name_while_the_disk_lists_a_decomposed_one(desk):
    desk.write({DECOMPOSED: "text"})
    desk.git("add", DECOMPOSED)
    assert DECOMPOSED in names(desk.root)
    assert git(desk.root, "status", "--porcelain") == f"A  {COMPOSED}"
    assert desk.git("config", "core.ignorecase") == "true"
    assert desk.git("config", "core.precomposeunicode") == "true"


@pytest.mark.needs("eviction")
def test_an_evicted_file_is_listed_and_cannot_be_read(tmp_path):
    note = write(tmp_path, {"Big.md": "text"}) / "Big.md"
    evict(note)
    assert note.stat().st_size == 4
    with pytest.raises(OSError) as caught:
        note.read_bytes()
    assert caught.value.errno == errno.EDEADLK
