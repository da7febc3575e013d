"""What search covers beyond the vault, and the marks on facts that are no longer true."""

import datetime
from pathlib import Path

from tests.services.checks.staleness.scene import ago
from tests.support import cli, snapshot, write
from tests.tokens import fake_token
from vaultkit import Vault
from vaultkit.content.handoffs.drive import Drive, DriveError
from vaultkit.content.handoffs.layout import private_drive
from vaultkit.services.search.fulltext import FullText

MIRROR = "04-Memory/claude-memory/code-shop"
SOURCES = {"vaultkit.toml": 'sources = ["~/code/shop"]\n'}
FACT = "Wombat totals are in `src/cart.py`.\n"


def found(result):
    return {Path(hit.path).name: (hit.origin, hit.kind) for hit in result}


def test_the_working_projects_logs_and_memory_are_searched(make, shop, monkeypatch):
    log = "# Notes\n\n## 2026-03-01 09:00\n\nFed the wombat.\n\n## 2026-03-02 09:00\n\nSlept.\n"
    write(shop.root, {"NOTES.md": log, "ask.md": "May I pet the wombat?", "README.md": "wombat"})
    shop.remember(50, {"dig.md": "A wombat digs.", "photo.txt": "wombat"})
    monkeypatch.chdir(shop.root / "src")
    vault = make({})
    before = snapshot(vault.path), snapshot(shop.root), snapshot(shop.memory)
    result = vault.search("wombat")
    assert found(result) == {
        "NOTES.md": ("project", "note"),
        "ask.md": ("project", "note"),
        "dig.md": ("memory", "fact"),
    }
    assert found(vault.search("wombat", project="shop")) == found(result)
    assert not vault.search("wombat", project="blog")
    (entry,) = vault.search(since="2026-03-02", until="2026-03-02", kind="note")
    assert (entry.path, entry.snippet) == (
        f"{shop.root.as_posix()}/NOTES.md",
        "## 2026-03-02 09:00 Slept.",
    )
    assert vault.search(kind="fact")[0].date == datetime.date.fromtimestamp(ago(50))
    assert (snapshot(vault.path), snapshot(shop.root), snapshot(shop.memory)) == before


def test_another_projects_files_stay_out(make, shop, home):
    write(shop.root, {"NOTES.md": "wombat"})
    blog = write(home / "code" / "blog", {"ASK.md": "wombat"})
    vault = make({})
    assert set(found(vault.search("wombat"))) == {"NOTES.md"}
    assert set(found(vault.search("wombat", repo=blog))) == {"ASK.md"}
    assert not vault.search("wombat", repo=home)


def test_a_search_in_another_project_at_the_same_moment_hides_nothing(
    make, shop, home, monkeypatch
):
    write(shop.root, {"NOTES.md": "wombat"})
    vault, seal, interruptions = make({}), FullText.seal, [home]

    def seal_and_be_overtaken(store):
        seal(store)
        if interruptions:
            vault.search("wombat", repo=interruptions.pop())

    monkeypatch.setattr(FullText, "seal", seal_and_be_overtaken)
    assert set(found(vault.search("wombat"))) == {"NOTES.md"}
    assert not interruptions


def test_a_mirrored_fact_is_one_hit_until_the_agent_changes_it(make, shop):
    vault = make(SOURCES | {f"{MIRROR}/dig.md": "A wombat digs."})
    shop.remember(50, {"dig.md": "A wombat digs."})
    assert [hit.origin for hit in vault.search("wombat")] == ["vault"]
    shop.remember(50, {"dig.md": "A wombat sleeps."})
    assert [hit.origin for hit in vault.search("wombat sleeps")] == ["memory", "vault"]
    assert "fact, not mirrored)" in cli("search", "sleeps", "--vault", vault.path).out


def test_the_vaults_own_notes_file_is_one_hit(make):
    vault = make({"NOTES.md": "wombat"})
    assert [hit.path for hit in vault.search("wombat", repo=vault.path)] == ["NOTES.md"]


def test_files_as_people_save_them(make, shop):
    text = "Un café pour le wombat.\r\n"
    write(shop.root, {"NOTES.md": text.encode("utf-16"), "ASK.md": text.encode("utf-16-le")})
    shop.remember(50, {"old.md": text.encode("cp1252"), "empty.md": ""})
    result = make({}).search("cafe wombat")
    assert [hit.snippet for hit in result] == [text.strip(), text.strip().replace("é", "\ufffd")]
    assert "ASK.md was not searched" in result.warnings[0]


def test_a_link_out_of_the_project_is_not_read(make, shop, home):
    write(home, {"diary.md": "wombat"})
    shop.remember(50, {"a.md": "other"})
    (shop.root / "NOTES.md").symlink_to(home / "diary.md")
    (shop.memory / "b.md").symlink_to(home / "diary.md")
    result = make({}).search("wombat")
    assert not result
    assert ["NOTES.md" in result.warnings[0], "b.md" in result.warnings[1]] == [True, True]


def test_a_secret_that_never_reached_the_vault_is_masked(make, shop):
    token = fake_token()
    write(shop.root, {"NOTES.md": f"{'Long line. ' * 9}{token} and then some words on the wombat."})
    shop.remember(50, {"key.md": f"# Key {token}\n\nThe wombat's key."})
    vault = make({})
    for result in (vault.search("wombat"), vault.search(limit=20), vault.search(token)):
        assert {"NOTES.md", "key.md"} <= found(result).keys()
        assert token[4:12] not in repr(result) and token[-8:] not in repr(result)
    assert all("wombat" in hit.snippet for hit in vault.search("wombat"))


def test_a_parked_handoff_is_found(make, shop, home, monkeypatch):
    monkeypatch.setenv("VAULTKIT_CONTINUITY", str(home / "unmounted" / "continuity"))
    vault = make({})
    fields = {"status": "Half done", "next": "Feed the wombat", "blockers": "none", "ran": "make"}
    vault.handoff("Zoo", agent="claude", **fields)
    (hit,) = vault.search("wombat", project="shop", kind="handoff", since=datetime.date.today())
    assert (hit.origin, hit.snippet.startswith("Feed the wombat")) == ("parked", True)
    assert not vault.search("wombat", project="blog")


def test_private_handoffs_that_cannot_be_read_are_warned_of(make, monkeypatch):
    vault, listed = make({}), Drive.notes

    def notes(drive, *args, **options):
        if drive.root == private_drive().root:
            raise DriveError("drive-failed", "The disk failed.", "Check it.")
        return listed(drive, *args, **options)

    monkeypatch.setattr(Drive, "notes", notes)
    assert vault.search("wombat").warnings == ("Not searched: The disk failed. Check it.",)


def test_a_fact_is_marked_from_the_commit_that_outdates_it_until_it_is_corrected(make, shop):
    shop.remember(50, {"cart.md": FACT})
    vault = make({})
    assert vault.search("wombat")[0].stale is None
    commit = shop.commit(10, "Drop the cart", {"src/cart.py": None})
    reason = vault.search("wombat")[0].stale
    assert "src/cart.py" in reason and commit[:7] in reason
    text = cli("search", "wombat", "--vault", vault.path).out
    assert ", stale)\n" in text and f"\n  Stale: {reason}\n" in text
    write(shop.memory, {"cart.md": "Wombat totals are gone.\n"})
    assert vault.search("wombat")[0].stale is None


def test_another_projects_fact_has_the_last_verdict_until_that_is_dismissed(desk, shop, home):
    desk.commit(SOURCES | {f"{MIRROR}/cart.md": FACT})
    shop.remember(50, {"cart.md": FACT})
    shop.commit(10, "Drop the cart", {"src/cart.py": None})
    vault = Vault(desk.root)
    vault.check(repo=shop.root)
    (hit,) = vault.search("wombat", repo=home)
    assert (hit.path, "src/cart.py" in hit.stale) == (f"{MIRROR}/cart.md", True)
    vault.dismiss("stale-reference", hit.path, push=False)
    assert vault.search("wombat", repo=home)[0].stale is None


def test_an_expired_fact_is_marked(make):
    facts = {
        f"{MIRROR}/{year}.md": f"---\nexpires: {year}-01-01\n---\nwombat" for year in (2020, 2099)
    }
    new, old = make(facts).search("wombat")
    assert (old.stale.startswith("It expired on 2020-01-01"), new.stale) == (True, None)
