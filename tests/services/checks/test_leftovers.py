import pytest

from tests.platforms.plugin import evict
from vaultkit import Vault

COPY = ".sync-conflict-20300102-101010-ABCDEFG"


def found(computer, code):
    return Vault(computer.root).check(only=code).findings


def test_markers_that_git_no_longer_tracks_are_found_until_they_are_gone(desk, laptop):
    laptop.commit({"Topic.md": "# Topic\n\nlaptop\n"}, push=True)
    desk.commit({"Topic.md": "# Topic\n\ndesk\n"})
    desk.git("pull", "--no-rebase", check=False)
    desk.commit({})
    for _ in ("cold", "cached"):
        [item] = found(desk, "conflict-markers")
        assert (item.path, item.line, item.severity) == ("Topic.md", 3, "warning")
    desk.write({"Topic.md": f"# How it looked\n\n```\n{desk.read('Topic.md')}```\n"})
    assert not found(desk, "conflict-markers")


def test_copies_and_placeholders_are_found_wherever_vaultkit_reads(desk):
    originals = {
        f"04-Memory/claude-memory/tea{COPY}.md": "04-Memory/claude-memory/tea.md",
        f".vaultkit/machines/laptop{COPY}.json": ".vaultkit/machines/laptop.json",
        ".vaultkit/pruned/.one.json.icloud": ".vaultkit/pruned/one.json",
        "Notes/.Big.md.icloud": "Notes/Big.md",
        "Topic 2.md": "Topic.md",
        "scan (Studio's conflicted copy 2030-01-02).png": "scan.png",
    }
    desk.write(dict.fromkeys(originals, desk.read("Topic.md")))
    desk.write({"Index 2.md": "# Another subject\n", f"_archive/old{COPY}.md": "Put away.\n"})
    assert {item.path: item.target for item in found(desk, "sync-copy")} == originals


def test_a_link_to_a_placeholder_is_not_called_broken(desk):
    desk.write({".Big.md.icloud": "", "Topic.md": "[[Big]] [[Absent]]\n"})
    assert [item.target for item in found(desk, "broken-link")] == ["Absent"]


@pytest.mark.needs("eviction")
def test_a_note_that_is_not_downloaded_is_called_that(desk):
    evict(desk.root / "Topic.md")
    [item] = found(desk, "unreadable-note")
    assert "not downloaded" in item.message and item.fix.startswith("Download it")
