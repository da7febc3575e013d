import os
import shutil

import pytest

from tests.services.checks.staleness.scene import STALE, commit_in, day
from vaultkit.core.base.machine import cache_folder

SAID = "Totals are in `src/cart.py`.\n"
DROP = {"src/cart.py": None}


def test_a_tracked_file_is_dated_line_by_line(shop):
    shop.commit(50, "Instruct", {"AGENTS.md": SAID})
    shop.commit(30, "Drop the cart", DROP)
    shop.commit(5, "Add a line", {"AGENTS.md": SAID + "Tax: `TAX_RATE`.\n"})
    assert shop.targets() == ["src/cart.py"]


def test_a_restored_fact_is_dated_by_its_properties_or_its_text(shop):
    shop.commit(30, "Drop the cart", DROP)
    old = [
        f"---\nmetadata:\n  modified: {day(50)}T10:00:00Z\n---\n{SAID}",
        f"Totals are in `src/cart.py` (checked {day(50)}).",
    ]
    assert shop.flagged(0, [*old, SAID, f"---\ndate: {day(5)}\n---\n{SAID}"]) == old


def test_a_line_that_a_check_has_seen_keeps_its_age_when_the_file_is_edited(shop):
    shop.remember(50, SAID)
    shop.check()
    shop.commit(30, "Drop the cart", DROP)
    shop.remember(0, SAID + "Tax: `TAX_RATE`.\n")
    assert shop.targets() == ["src/cart.py"]


def test_the_mirrors_history_dates_a_fact_for_both_kinds_of_check(vault, shop, monkeypatch, home):
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    (mirror,) = (path.parent for path in vault.root.rglob("fact.md"))
    commit_in(vault.root, 50, "Mirror", {f"{mirror.relative_to(vault.root)}/fact.md": SAID})
    shop.commit(30, "Drop the cart", DROP)
    shop.remember(0, SAID + "Tax: `TAX_RATE`.\n")
    assert shop.targets() == ["src/cart.py"]
    shutil.rmtree(cache_folder())
    assert [item.target for item in vault.do("check", STALE)] == ["src/cart.py"]


def test_a_note_of_unknown_age_that_knows_only_the_old_place_has_missed_the_move(shop):
    shop.move(30, "src/cart.py", "lib/cart.py")
    assert shop.flagged(0, [SAID, "`src/cart.py` ist jetzt `lib/cart.py`."]) == [SAID]


def test_a_line_that_came_with_the_deletion_or_gives_its_day_is_reporting_it(shop):
    shop.commit(50, "Instruct", {"AGENTS.md": "# Shop\n"})
    shop.commit(30, "Drop the cart", DROP | {"AGENTS.md": "# Shop\n\n`src/cart.py` poistettiin.\n"})
    shop.remember(5, f"`src/cart.py` poistettiin {day(31)}.")
    assert shop.targets() == []
    shop.remember(31, {"older.md": f"As of {day(31)}, totals are in `src/cart.py`."})
    assert shop.targets() == ["src/cart.py"]


def test_lines_that_differ_only_in_a_path_each_have_their_own_age(shop):
    shop.remember(50, "- `src/app.py`\n")
    shop.check()
    shop.commit(30, "Drop both", DROP | {"src/app.py": None})
    shop.remember(0, "- `src/cart.py`\n- `src/app.py`\n")
    assert shop.targets() == ["src/app.py"]


def test_a_harmless_edit_or_a_rename_keeps_a_proof_and_saying_that_it_went_ends_it(shop):
    edits = {
        "listed": "1. {}.",
        "longer": "- **Note.** {}. Never use tabs.",
        "told": "{}. That file was deleted.",
        "reworded": "{}, poistettu.",
    }

    def notes(edited):
        said = {name: f"The {name} sums are in `src/cart.py`" for name in edits}
        return {f"{n}.md": (edits[n] if edited else "{}.").format(said[n]) + "\n" for n in edits}

    shop.commit(50, "Instruct", {"CLAUDE.md": SAID})
    shop.remember(50, notes(False) | {"old.md": SAID})
    shop.commit(30, "Drop the cart", DROP)
    assert len(shop.by_note()) == 6
    (shop.memory / "old.md").unlink()
    shop.remember(0, notes(True))
    shop.git("mv", "CLAUDE.md", "AGENTS.md")
    os.utime(shop.root / "AGENTS.md")
    assert shop.by_note().keys() == {"AGENTS.md", "listed.md", "longer.md"}
    shop.commit(5, "Rename", {"AGENTS.md": f"- {SAID.strip()} Be kind.\n"})
    shop.remember(0, {"topics/new.md": f"{SAID}More.\n"})
    assert shop.by_note().keys() == {"AGENTS.md", "listed.md", "longer.md", "new.md"}


@pytest.mark.parametrize("place", ["fact", "committed", "mirror"])
def test_correcting_one_name_by_hand_leaves_the_others_on_its_line(place, shop, request):
    text = (
        "Seed it with `npm run seed`. Sums use `TAX_RATE`/`total_price` for each item, "
        "and all live in `src/cart.py` for now; start with `src/app.py`.\n"
    )
    edits = [
        ("`TAX_RATE`", "`TAX_RATE` (removed)", "TAX_RATE"),
        ("`src/cart.py`", "`src/never.py`", "src/cart.py"),
        ("`src/app.py`.", "`src/app.py`. That file was deleted.", "src/app.py"),
        ("`total_price`", "`total_price` (se on poistettu)", "total_price"),
    ]
    vault = request.getfixturevalue("vault") if place == "mirror" else None
    shop.commit(50, "Instruct", {"AGENTS.md": text} if place == "committed" else {})
    shop.remember(50, {} if place == "committed" else text)
    shop.commit(30, "Drop", DROP | {"src/app.py": None, "package.json": "{}"})
    if vault:
        vault.do("sync")
    left = {"npm run seed", *(name for _, _, name in edits)}
    assert set(shop.targets()) == left
    for days, (old, new, name) in enumerate(edits):
        text = text.replace(old, new)
        if place == "committed":
            shop.commit(9 - days, "Correct", {"AGENTS.md": text})
        elif vault:
            next(vault.root.rglob("fact.md")).write_text(text)
        else:
            shop.remember(9 - days, text)
        left.remove(name)
        found = vault.do("check", STALE) if vault else shop.check()
        assert {item.target for item in found} == left


def test_a_correction_on_a_wrapped_line_leaves_the_name_on_the_line_above(shop):
    text = "Sums use `TAX_RATE` and\n`total_price`{} for each item.\n"
    shop.remember(50, text.format(""))
    shop.commit(30, "Drop the cart", DROP)
    assert len(shop.targets()) == 2
    shop.remember(0, text.format(" (removed)"))
    assert shop.targets() == ["TAX_RATE"]
