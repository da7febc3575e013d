"""Facts of the home folder's memory, held against the projects that they name."""

import pytest

from tests.services.checks.staleness.scene import CART, STALE, Project
from tests.support import git
from vaultkit import Vault
from vaultkit.core.context import Context
from vaultkit.core.projects.project import note_visit
from vaultkit.front.agents.fact_doubts import doubts_about, watched
from vaultkit.services.checks.standing import StandingNotes


@pytest.fixture
def billing(home):
    project = Project.create(home / "code/billing-api", {"src/cart.py": CART, "a.py": "a = 1\n"})
    note_visit(project.root)
    return project


def test_a_project_is_named_by_path_remote_or_plain_name(home, shop, billing, with_laptop):
    shop.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    note_visit(shop.root)
    standing = StandingNotes(Context.load(home / "notes"))
    expected = {
        "In ~/code/shop, totals are cached.": [shop],
        "See `~/code/Shop/src/gone.py`.": [shop],
        f"Run it in {shop.root}/src": [shop],
        "On the laptop it is /Users/ada/code/shop.": [shop],
        "https://github.com/acme/shop/pull/3 is open": [shop],
        "acme/shop uses pnpm": [shop],
        "The shop repo calls billing-api.": [billing, shop],
        "---\nproject: shop\n---\n": [shop],
        "Ben has it in /Users/ben/code/shop.": [],
        "The shop closes at five.": [],
        "https://github.com/other/shop is a fork": [],
        "See packages/billing-api/index.ts and billing-api.md": [],
        "Projects are in ~/code, and notes in ~/notes.": [],
    }
    found = {text: standing.named_projects(text) for text in expected}
    assert found == {text: [one.root for one in named] for text, named in expected.items()}


def test_each_line_is_held_against_the_project_that_it_clearly_means(home, shop, billing):
    for project in (shop, billing):
        project.commit(10, "Drop the cart", {"src/cart.py": None})
    Project(home).remember(
        50,
        {
            "one.md": "The checkout is ~/code/shop.\n\nTotals are in `src/cart.py`.\n",
            "lines.md": "- ~/code/shop is slow\n- billing-api:\n  - totals are in `src/cart.py`\n",
            "parts.md": "# billing-api\n\nIt is fast.\n\n# ~/code/shop\n\nRead `src/cart.py`.\n",
            "both.md": "~/code/shop calls billing-api.\n\nTotals are in `src/cart.py`.\n",
            "none.md": "The shop has its totals in `src/cart.py`.\n",
            "MEMORY.md": "- [One](one.md) — see `src/cart.py`\n- [None](none.md) — `src/app.py`\n",
        },
    )
    shop.commit(9, "Drop the app", {"src/app.py": None, "README.md": "Shop\n"})
    cart = ["src/cart.py"]
    assert shop.by_note() == {"one.md": cart, "parts.md": cart, "MEMORY.md": cart}
    assert billing.by_note() == {"lines.md": cart}
    assert shop.check().warnings == ()


@pytest.mark.parametrize("is_mirrored", [True, False])
def test_a_home_fact_is_checked_and_fixed_everywhere(home, desk, shop, is_mirrored):
    own = Project(home)
    fact = "In ~/code/shop, totals are in `src/cart.py`.\n"
    index = "- [Totals](totals.md) — where\n- [Tea](tea.md) — milk\n"
    own.remember(50, {"totals.md": fact, "tea.md": "No milk.\n", "MEMORY.md": index})
    desk.do("init", memory=[home] if is_mirrored else [], default=True)
    desk.do("sync")
    shop.move(10, "src/cart.py", "src/basket.py")
    vault = Vault(desk.root)

    result = vault.check(STALE)
    (found,) = result
    assert found.message.startswith("In ~/code/shop: src/cart.py was renamed")
    assert any("1 fact of the home folder" in warning for warning in result.warnings)
    assert (
        "src/cart.py was renamed"
        in doubts_about(own.memory / "totals.md", Context.load(desk.root))[0]
    )
    assert shop.root / ".git/HEAD" in watched(str(desk.root), str(own.memory / "totals.md"))
    # The shop was never accepted, so its commits stay out of the vault.
    assert "1 stale-reference" in vault.report("markdown").text
    saved = vault.report(output=desk.root / "Report.md").text
    assert "basket" not in saved and "shop" not in saved

    vault.fix([found.path])
    assert own.fact("totals.md") == fact.replace("cart", "basket")
    assert not vault.check(STALE).findings


def test_plain_check_covers_the_project_that_it_runs_in(desk, shop, monkeypatch):
    desk.do("init", default=True)
    shop.commit(50, "Explain", {"AGENTS.md": "Totals are in `src/cart.py`.\n"})
    shop.remember(50, "Run `src/app.py` to start.\n")
    shop.move(10, "src/cart.py", "src/basket.py")
    shop.commit(9, "Drop the app", {"src/app.py": None})
    vault, before = Vault(desk.root), git(desk.root, "rev-parse", "HEAD")
    assert not vault.check(STALE).findings

    monkeypatch.chdir(shop.root / "src")
    found = {item.target: item for item in vault.check(STALE, here=".")}
    assert found.keys() == {"src/cart.py", "src/app.py"}
    assert found["src/cart.py"].command[-2:] == ("--repo", "~/code/shop")
    vault.dismiss("stale-reference", "src/app.py")
    assert [item.target for item in vault.check(STALE, here=".")] == ["src/cart.py"]
    assert git(desk.root, "rev-parse", "HEAD") == before
    assert not git(desk.root, "status", "--porcelain")


def test_a_mirrored_project_that_is_absent_is_a_finding_until_dismissed(home, vault, shop):
    shop.root.rename(home / "elsewhere")
    (home / "elsewhere/.git").rename(home / "history")
    own = Vault(vault.root)
    assert [(item.code, item.target) for item in own.check(STALE)] == [
        ("not-checked", "~/code/shop")
    ]
    assert "dismiss not-checked" in str(own.overview())
    own.dismiss("not-checked", "~/code/shop")
    assert (own.check(STALE).findings, own.check(STALE).dismissed) == ((), 1)
    assert "dismiss not-checked" not in f"{own.overview()} {own.review()}"

    git(home, "clone", "--depth=1", (home / "history").as_uri(), shop.root)
    git(shop.root, "remote", "remove", "origin")
    (shallow,) = own.check(STALE, repo=shop.root)
    assert "shallow clone" in shallow.message


def test_a_path_in_another_machines_project_is_not_called_dead(desk, laptop, shop):
    shop.git("remote", "add", "origin", remote := "https://example.com/ada/shop.git")
    shop.remember(60, "Prices are in cents.\n")
    desk.do("init", memory=[shop.root], default=True)
    desk.do("sync")
    laptop.git("pull")
    with laptop.active() as vault:
        Project(laptop.home).remember(
            5, "Use `~/code/shop/src`, `~/code/shop/lost` and `~/code/shop2`."
        )
        vault.init(laptop.root, memory=[laptop.home], default=True)

        def dead():
            return [(x.severity, x.message) for x in vault.check("dead-path") if x.path]

        away = "belongs to a project that is on desk, and not on this machine."
        other = ("warning", "~/code/shop2 does not exist on this machine.")
        assert dead() == [other, *(("info", f"~/code/shop/{x} {away}") for x in ("src", "lost"))]
        git(laptop.home, "clone", shop.root, "work/shop")
        git(laptop.home / "work/shop", "remote", "set-url", "origin", remote)
        note_visit(laptop.home / "work/shop")
        assert dead() == [
            ("warning", "~/code/shop/lost does not exist on this machine."),
            other,
            ("info", "~/code/shop/src is ~/work/shop/src on this machine."),
        ]
