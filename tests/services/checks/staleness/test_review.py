from tests.services.checks.staleness.scene import CART
from tests.support import write
from vaultkit.content.memory.claude.locate import memory_folder

REVIEW = "needs-review"


def test_the_kinds_of_fact_that_are_raised(shop):
    shop.commit(20, "Rewrite", {"src/cart.py": "def total_price(items):\n    return 0\n"})
    raised = [
        "Rounding happens in `src/cart.py`.",
        "The deploy is green and production runs v2.3",
        "---\ndescription: Gift cards, not started\n---\nSteps.",
    ]
    quiet = [
        "The entry point is `src/app.py`.",
        "Prefer small commits.",
        "The suite has 212 tests.",
        "The site runs on Django 4.2.",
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


def test_the_likeliest_line_comes_first_and_a_changed_package_manager_leads(shop):
    rules = "# Shop\n\nUse pnpm, not yarn.\n\nStart with `yarn dev`.\n\nSee `npm run test`.\n"
    shop.commit(90, "Lock", {"yarn.lock": "a\n", "AGENTS.md": rules})
    commit = shop.commit(20, "Rewrite", {"src/cart.py": "pass\n"})
    switch = shop.commit(10, "Switch", {"yarn.lock": None, "pnpm-lock.yaml": "b\n"})
    shop.remember(50, "Gift cards are not started.\n\nRounding is in `src/cart.py`.")
    first, second, third = found = shop.check(REVIEW).findings
    assert [(item.line, item.target) for item in found] == [(5, "yarn dev"), (3, None), (1, None)]
    assert (first.evidence.commit, second.evidence.commit) == (switch, commit)
    assert "pnpm-lock.yaml" in first.message and "not started" in third.message
    assert all(item.severity == "info" and "vaultkit review" in item.fix for item in found)
    shop.commit(5, "A site that keeps yarn", {"site/yarn.lock": "c\n"})
    assert shop.targets(REVIEW) == [None, None]


def test_live_state_in_memory_that_has_no_repository(desk, home):
    write(memory_folder(home), {"deploy.md": "The deploy is green and production runs v2.3\n"})
    desk.do("init", memory=["~"])
    result = desk.do("check", REVIEW)
    assert [item.path.rpartition("/")[2] for item in result] == ["deploy.md"]
    (unchecked,) = result.warnings
    assert "1 fact of the home folder" in unchecked
