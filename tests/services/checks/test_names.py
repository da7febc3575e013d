import pytest

from tests.support import write
from vaultkit import Vault

COMPOSED, DECOMPOSED = "caf\u00e9.md", "cafe\u0301.md"


def clashes(root):
    return Vault(root).check(only="name-clash").findings


def track(computer, *paths):
    """Put names in git's index alone, as a pull does on a disk that cannot hold them all."""
    blob = computer.git("hash-object", "-w", "Topic.md")
    for path in paths:
        computer.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{path}")
        computer.write({path: computer.read("Topic.md")})


def test_twins_in_letter_case_are_found_on_every_disk(desk):
    track(
        desk, "Ideas.md", "ideas.md", "Work/a.md", "work/a.md", "work/b.md", "Maße.md", "Masse.txt"
    )
    found = clashes(desk.root)
    assert [(item.path, item.target) for item in found] == [
        ("ideas.md", "Ideas.md"),
        ("work", "Work"),
    ]
    assert found[0].severity == "warning" and "letter case" in found[0].message


@pytest.mark.needs("keeps_unicode")
def test_twins_in_unicode_form_are_found_without_git(tmp_path):
    [item] = clashes(write(tmp_path / "vault", {COMPOSED: "one", DECOMPOSED: "two"}))
    assert "accents" in item.message


@pytest.mark.needs("ignores_unicode")
def test_one_file_that_git_and_the_disk_spell_differently_is_no_clash(desk):
    desk.commit({DECOMPOSED: "text"})
    (desk.root / "Topic.md").rename(desk.root / "topic.md")
    assert not clashes(desk.root)


def test_a_rename_that_is_not_yet_committed_is_no_clash(desk):
    (desk.root / "Topic.md").rename(desk.root / "topic.md")
    assert not clashes(desk.root)


@pytest.mark.needs("any_name")
def test_each_name_that_windows_refuses_is_reported_once_with_its_cause(desk):
    refused = {
        "What next?.md": "`?`",
        "Q3: plans": "`:`",
        "Notes.": "ends in a dot",
        "aux.md": "aux is reserved",
        "git~1": "git~1 is reserved",
        "tab\t.md": "control character",
    }
    files = [
        "What next?.md",
        "Q3: plans/a.md",
        "Q3: plans/b.md",
        "Notes./a.md",
        "aux.md",
        "git~1/a.md",
    ]
    files += ["tab\t.md", "Icon\r", "auxiliary.md", "con-artist.md", "private/why?.md"]
    desk.write(dict.fromkeys(files, "text") | {".gitignore": "private/\n"})
    found = {item.path: item.message for item in clashes(desk.root)}
    assert found.keys() == refused.keys()
    assert all(cause in found[path] for path, cause in refused.items())
