import pytest

from vaultkit.core.notes.conflicts import sync_copy

TEXT = b"# Tea\n\nGreen, at eighty degrees, for two minutes.\n"


@pytest.mark.parametrize(
    "name",
    [
        "tea.sync-conflict-20300102-101010-ABCDEFG.md",
        "tea.sync-conflict-20300102-101010.md",
        "tea.sync-conflict-20300102-101010-ABCDEFG.sync-conflict-20300103-101010-ABCDEFG.md",
        "tea (conflicted copy).md",
        "tea (Studio's conflicted copy 2030-01-02).md",
        "tea (Studio (2)'s conflicted copy 2030-01-02 (1)).md",
        "tea (conflicted copy 2030-01-02 101010).md",
        "tea (Conflicted copy Studio 203001021010).md",
        "tea (Copie en conflit de Studio 2030-01-02).md",
        "tea (Studio の競合コピー 2030-01-02).md",
        "tea (Case Conflict).md",
        "tea (Unicode Encoding Conflict 1).md",
        "tea_conflict-20300102-101010.md",
        "tea[Conflict].md",
    ],
)
def test_a_conflict_copy_is_known_by_its_name(name):
    copy = sync_copy(f"Drinks/{name}")
    assert (copy.original, copy.is_placeholder) == ("Drinks/tea.md", False)


def test_a_placeholder_names_the_file_that_is_not_downloaded():
    assert sync_copy("Drinks/.Big.md.icloud") == ("Drinks/Big.md", "iCloud", True)


@pytest.mark.parametrize(
    "name",
    [
        "tea.md",
        "tea.conflict-laptop.md",
        "Conflict (psychology).md",
        "Merge (conflict).md",
        "How to mend a conflicted copy.md",
        "sync-conflict-notes.md",
        "notes.icloud",
        "Chapter 2.md",
    ],
)
def test_a_name_that_only_resembles_one_is_the_users(name):
    assert sync_copy(name) is None


@pytest.mark.parametrize(
    ("files", "is_copy"),
    [
        ({"Tea 2.md": TEXT, "Tea.md": TEXT}, True),
        ({"Tea (1).md": TEXT + b"No milk.\n", "Tea.md": TEXT.replace(b"\n", b"\r\n")}, True),
        ({"2030-01-02-fix-login 2.md": b"One.\n", "2030-01-02-fix-login.md": b"Two.\n"}, True),
        ({"2030-01-02 2.md": b"One.\n", "2030-01-02.md": b"Two.\n"}, False),
        ({"Chapter 2.md": b"# Tea\n\nAnother story.\n", "Chapter.md": TEXT}, False),
        ({"Untitled 2.md": b"", "Untitled.md": b""}, False),
        ({"fix-login 2.md": TEXT}, False),
    ],
)
def test_a_numbered_name_counts_only_if_it_copies_its_neighbour(files, is_copy):
    assert (sync_copy(next(iter(files)), files.get) is not None) == is_copy
