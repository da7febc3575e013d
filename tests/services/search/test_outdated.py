"""Stale, deleted and archived notes are marked, and come after the current ones."""

from pathlib import Path

from tests.front.agents.scene import write_fact
from tests.support import write

MIRROR = "04-Memory/claude-memory/code-shop"


def names(result):
    return [Path(hit.path).name for hit in result]


def test_a_stale_fact_comes_after_a_current_one_that_matches_less_well(make, shop):
    facts = {
        "wombat-totals.md": "Wombat totals are in `src/cart.py`.\n",
        "rounding.md": "The totals for a wombat are rounded.\n",
    }
    shop.remember(50, facts)
    vault = make({})
    assert names(vault.search("wombat totals")) == ["wombat-totals.md", "rounding.md"]

    shop.commit(10, "Drop the cart", {"src/cart.py": None})

    current, stale = vault.search("wombat totals")
    assert names([current, stale]) == ["rounding.md", "wombat-totals.md"]
    assert current.stale is None and stale.stale and stale.score <= current.score


def test_a_current_fact_takes_the_place_of_a_stale_one_that_matches_as_well(make):
    facts = {
        f"{MIRROR}/{year}.md": f"---\nexpires: {year}-01-01\n---\nwombat" for year in (2020, 2099)
    }
    assert names(make(facts).search("wombat", limit=1)) == ["2099.md"]


def test_one_archived_version_of_a_note_is_shown(make):
    days = ("", ".2026-03-01", ".2026-03-01-2", ".2026-04-01")
    versions = {f"_archive/wombat{day}.md": f"wombat {day}" for day in days}
    vault = make(versions | {"_archive/wombat.2026-02-01.md": "quokka", "Zoo.md": "A wombat."})
    assert [hit.archived for hit in vault.search("wombat")] == [False, True]
    assert names(vault.search("quokka")) == ["wombat.2026-02-01.md"]


def test_archived_notes_leave_the_list_to_current_ones(make):
    archived = {f"_archive/wombat {number}.md": "wombat quokka" for number in range(70)}
    vault = make(archived | {f"Zoo {number}.md": "We saw a wombat." for number in range(9)})
    assert [hit.archived for hit in vault.search("wombat", limit=10)] == [False] * 8 + [True] * 2
    assert len(vault.search("quokka", limit=10)) == 10


def test_a_fact_that_its_agent_deleted_is_marked_on_both_machines(desk, laptop):
    desk.commit({"vaultkit.toml": 'format = 1\nsources = ["~"]\n'}, push=True)
    desk.accept()
    with desk.active() as vault:
        deleted = write_fact(desk.home, "wombat", "The wombat eats at noon.")
        write_fact(desk.home, "zoo", "Feed the wombat at six.")
        write(deleted.parent, {"MEMORY.md": "- [Zoo](zoo.md)\n- [Wombat](wombat.md)\n"})
        vault.sync()
    laptop.git("pull")
    laptop.accept()
    laptop.do("restore")
    laptop.do("sync")
    deleted.unlink()
    write(deleted.parent, {"MEMORY.md": "- [Zoo](zoo.md)\n"})

    def marks(computer):
        hits = computer.do("search", "wombat", kind="fact", repo=computer.home)
        return [(Path(hit.path).name, bool(hit.stale)) for hit in hits]

    assert marks(desk) == [("zoo.md", False), ("wombat.md", True)]
    desk.do("sync")
    laptop.do("sync")
    assert marks(laptop) == [("zoo.md", False), ("wombat.md", True)]
