import os

import pytest

from tests.support import write
from vaultkit import Vault, VaultkitError


@pytest.fixture
def notes(home):
    files = {
        "Index.md": "[[Tea]] and [[Tea#Green|again]]",
        "drinks/Tea.md": b"\xef\xbb\xbf# Tea\r\ncaf\xe9 [[Tea]]",
        "drinks/Index.md": "[tea](Tea.md)",
        "a/Twin.md": "",
        "b/Twin.md": "",
        "_archive/Old.md": "old",
        "data.json": "private",
        ".git/notes.md": "private",
        ".trash/Gone.md": "private",
        ".env": "private",
    }
    write(home, {"Secret.md": "private", "notes-too/Secret.md": "private"})
    return Vault(write(home / "notes", files))


@pytest.mark.parametrize("name", ["drinks/Tea.md", "drinks/Tea", "tea", "[[Tea#Green|x]]"])
def test_a_note_comes_with_its_backlinks(notes, name):
    note = notes.read(name)

    assert (note.path, note.text) == ("drinks/Tea.md", "# Tea\r\ncaf\ufffd [[Tea]]")
    assert note.backlinks == ("Index.md", "drinks/Index.md")


def test_a_path_is_taken_from_the_vaults_top(notes, monkeypatch):
    monkeypatch.chdir(notes.path / "drinks")

    assert notes.read("Index.md").path == "Index.md"
    assert notes.read(notes.path / "_archive/Old.md").text == "old"


@pytest.mark.parametrize(
    "name",
    [
        *("../Secret.md", "~/Secret.md", "{home}/Secret.md", "Secret.md", "../notes-too/Secret.md"),
        *("out/Secret.md", "out/../Secret.md", "Linked.md", "Linked", "Env.md", "Git.md"),
        *(".git/notes.md", ".trash/Gone.md", "data.json", "drinks", "Pipe.md", "Loop.md"),
        *("", "[[]]", "a\0b", "~nobody-here/x", "x" * 300, "x" * 5_000, "Twin"),
    ],
    ids=lambda name: ascii(name[:25]),
)
@pytest.mark.skipif(os.name != "posix", reason="needs symlinks and named pipes")
def test_nothing_else_is_read(home, notes, name):
    links = {"out": "../notes-too", "Linked.md": "../Secret.md", "Env.md": ".env"}
    for link, target in (links | {"Git.md": ".git/notes.md", "Loop.md": "Loop.md"}).items():
        (notes.path / link).symlink_to(target)
    os.mkfifo(notes.path / "Pipe.md")

    with pytest.raises(VaultkitError) as refusal:
        notes.read(name.replace("{home}", str(home)))

    assert refusal.value.code in ("outside-vault", "no-note", "ambiguous-note")


def test_the_external_continuity_folder_is_a_vault_too(home, notes, drive):
    write(drive, {"04_decisions/Cents.md": "Use cents.", "05_handoffs/h.md": "[[Cents]]"})
    write(drive.parent, {"Taxes.md": "private"})
    (drive / "Linked.md").symlink_to(home / "Secret.md")
    path = str(drive / "04_decisions/Cents.md")

    for name in (path, "cents", "04_decisions/Cents.md"):
        note = notes.read(name)
        assert (note.path, note.text) == (path, "Use cents.")
        assert note.backlinks == (str(drive / "05_handoffs/h.md"),)
    for name in (drive / "../Taxes.md", drive / "Linked.md", "Linked", drive / "None.md", drive):
        with pytest.raises(VaultkitError):
            notes.read(name)
