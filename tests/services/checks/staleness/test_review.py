from tests.services.checks.staleness.scene import CART
from tests.support import write
from vaultkit.content.memory.claude.locate import memory_folder

REVIEW = "needs-review"


def test_the_kinds_of_fact_that_are_raised(shop):
    shop.commit(20, "Rewrite", {"src/cart.py": "def total_price(items):\n    return 0\n"})
    raised = [
        "Rounding happens in `src/cart.py`.",
        "The suite has 212 tests.",
        "The site runs on Django 4.2.",
        "The deploy is green and production runs v2.3",
        "---\ndescription: Gift cards, not started\n---\nSteps.",
    ]
    quiet = [
        "The entry point is `src/app.py`.",
        "Prefer small commits.",
        "Redis listens on port 6679.",
        "---\ntype: feedback\n---\nKeep work in progress on a branch; once 3 files were lost.",
    ]
    assert shop.flagged(50, raised + quiet, REVIEW) == raised


def test_a_new_fact_is_raised_only_for_live_state(shop):
    live = "The deploy is green and production runs v2.3"
    others = ["The suite has 212 tests.", "Gift cards are not started."]
    assert shop.flagged(0, [live, *others], REVIEW) == [live]


def test_a_small_change_to_cited_code_is_not_enough(shop):
    long = CART + "".join(f"RATE_{n} = {n}\n" for n in range(30))
    shop.commit(60, "Grow", {"src/cart.py": long})
    shop.commit(20, "Tweak", {"src/cart.py": long + "# note\n"})
    assert shop.flagged(50, ["Rounding happens in `src/cart.py`."], REVIEW) == []


def test_the_likeliest_comes_first_and_says_what_to_read(shop):
    commit = shop.commit(20, "Rewrite", {"src/cart.py": "pass\n"})
    shop.remember(50, {"a.md": "It has 212 tests.", "b.md": "`src/cart.py` has 12 rules."})
    first, second = shop.check(REVIEW)
    assert (first.path[-4:], second.path[-4:]) == ("b.md", "a.md")
    assert (first.severity, first.evidence.commit) == ("info", commit)
    assert first.fix.startswith("Read src/cart.py")


def test_live_state_in_memory_that_has_no_repository(desk, home):
    write(memory_folder(home), {"deploy.md": "The deploy is green and production runs v2.3\n"})
    desk.do("init", memory=["~"])
    result = desk.do("check", REVIEW)
    assert [item.path.rpartition("/")[2] for item in result] == ["deploy.md"]
    assert result.warnings == ()
