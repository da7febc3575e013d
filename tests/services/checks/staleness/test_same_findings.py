"""Two machines with the same notes and commits give the same findings, with or without a cache."""

import json
import os
import shutil
import time

import pytest

from tests.services.checks.staleness.scene import Project, ago, day
from tests.support import git, write
from vaultkit import Vault
from vaultkit.core.base.machine import cache_folder, state_folder

SAID = "Totals are in `src/cart.py`.\n"
DROP = {"src/cart.py": None}
REMOTE = "https://example.com/ada/shop.git"


@pytest.fixture
def in_zone(monkeypatch):
    """Give a function that sets the time zone, where the system lets a process do that."""
    apply = getattr(time, "tzset", lambda: None)

    def move(zone):
        monkeypatch.setenv("TZ", zone)
        apply()

    yield move
    monkeypatch.undo()
    apply()


def forget(project):
    """Delete every cache about a project."""
    for folder in (cache_folder() / "folders").glob("*/findings"):
        shutil.rmtree(folder.parent)
    return project


def findings(project):
    found = project.check("stale-reference,stale-status,needs-review")
    return [(x.code, x.path.rpartition("/")[2], x.line, x.target, x.message) for x in found]


def test_both_machines_agree_with_and_without_a_cache(desk, laptop, shop, in_zone):
    # A file's time is earlier than its commit only on the machine where it was written.
    shop.commit(60, "Add notes", {"src/old.py": "x = 1\n", "src/tax.py": "y = 2\n"})
    shop.commit(40, "Drop", {"src/old.py": None, "AGENTS.md": "`src/old.py` poistettiin.\n"})
    os.utime(shop.root / "AGENTS.md", (ago(41), ago(41)))
    shop.git("remote", "add", "origin", REMOTE)
    shop.remember(50, {"MEMORY.md": "- [Early](early.md) — see `src/cart.py`\n", "early.md": SAID})
    desk.do("init", memory=[shop.root], default=True)
    desk.do("sync")
    # These are first mirrored after the deletion, and one of them after an edit.
    both = "Sums are in `src/cart.py` and `src/tax.py`.\n"
    shop.remember(50, {"late.md": SAID.replace("Totals", "Prices"), "edited.md": both})
    shop.commit(30, "Drop the cart", DROP)
    shop.remember(20, {"after.md": "Poistettu: `src/cart.py`.\n"})
    shop.check()
    shop.remember(0, {"edited.md": both.replace("tax", "app") + "Use tabs.\n"})
    desk.do("sync")
    in_zone("AAA-14")
    on_desk = findings(shop)
    proved = {name for code, name, *_ in on_desk if code == "stale-reference"}
    assert proved == {"MEMORY.md", "early.md", "late.md", "edited.md"}
    assert findings(forget(shop)) == on_desk

    with laptop.active() as vault:
        in_zone("BBB+12")
        git(laptop.home, "clone", shop.root, "code/shop")
        clone = Project(laptop.home / "code/shop")
        clone.git("remote", "set-url", "origin", REMOTE)
        laptop.git("pull")
        vault.init(laptop.root, memory=[clone.root], default=True)
        vault.restore()
        assert findings(clone) == findings(forget(clone)) == on_desk
        write(clone.memory, {"late.md": f"- {clone.fact('late.md').strip()} Use cents.\n"})
        vault.sync()
        on_laptop = findings(forget(clone))
    desk.do("restore")
    assert findings(shop) == on_laptop
    assert {name for code, name, *_ in on_laptop if code == "stale-reference"} == proved
    assert "cart" not in desk.pushed(".vaultkit/machines/desk.json")


def test_a_proved_fact_stays_proved_after_an_edit_and_with_no_cache(shop):
    shop.remember(50, SAID)
    shop.commit(30, "Drop the cart", DROP)
    assert shop.targets() == ["src/cart.py"]
    shop.remember(0, f"{SAID}Use tabs, since {day(0)}.\n")
    assert forget(shop).targets() == ["src/cart.py"]

    (stored,) = (state_folder() / "ages").iterdir()
    assert "cart" not in stored.read_text()
    stored.write_text(newer := json.dumps({"format": 2}))
    assert [item.code for item in forget(shop).check()] == ["not-checked"]
    assert stored.read_text() == newer
    stored.write_text("{")
    shop.remember(50, SAID)
    assert forget(shop).targets() == ["src/cart.py"]


def test_a_cached_answer_follows_what_git_has_not_committed(shop):
    shop.remember(50, "Totals are in `src/cart.py`, in `total_price()`.\n")
    shop.commit(30, "Drop the cart", DROP)
    draft = write(shop.root, {"src/new.py": "total_prize = 1\n"}) / "src/new.py"
    was = draft.stat()
    write(shop.root, {".git/info/exclude": "cart.py\n"})
    assert shop.targets() == ["src/cart.py", "total_price"]  # as in a clone without that rule

    draft.write_bytes(draft.read_bytes().replace(b"prize", b"price"))
    os.utime(draft, ns=(was.st_atime_ns, was.st_mtime_ns))
    if os.name == "posix":  # elsewhere, no time shows such an edit
        assert shop.targets() == ["src/cart.py"]
    write(shop.root, {"src/cart.py": ""})
    assert "src/cart.py" not in shop.targets()


def test_a_note_that_is_judged_alone_gets_what_it_would_among_the_others(home):
    shop = Project.create(
        home / "shop", {"a.py": "def old_total(): ...\n", "b.py": "old_total()\n"}
    )
    shop.commit(99, "Take it from a library", {"a.py": None, "CLAUDE.md": "See `b.py`.\n"})
    shop.commit(2, "Drop its last use", {"b.py": None})
    shop.commit(1, "Move the line", {"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "See `b.py`.\n"})
    shop.remember(95, {"older.md": "Sums come from `sum_up()`.\n"})
    shop.check()
    shop.remember(3, "Totals come from `old_total()`.\n")
    os.utime(shop.root / "AGENTS.md", (ago(0), ago(0) + 5))
    assert findings(shop) == findings(forget(shop))
    assert shop.targets() == ["b.py"]


def test_a_checkout_that_is_behind_its_origin_says_so(shop, home):
    shop.commit(50, "Instruct", {"AGENTS.md": SAID})
    git(home, "clone", shop.root, "clone")
    shop.commit(30, "Drop the cart", DROP)
    assert Vault.check_repo(home / "clone").warnings == ()
    git(home / "clone", "fetch")
    result = Vault.check_repo(home / "clone")
    assert result.findings == ()  # the note is true of what is checked out
    assert "~/clone is 1 commit behind origin/" in result.warnings[0]
