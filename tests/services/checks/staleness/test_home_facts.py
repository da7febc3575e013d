"""Facts of the home folder's memory, held against the projects that they name."""

import pytest

from tests.services.checks.staleness.scene import CART, Project
from vaultkit.core.context import Context
from vaultkit.core.projects.project import note_visit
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
