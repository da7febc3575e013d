"""A brief names this project's stale memory, and not the others'."""

import pytest

from tests.content.handoffs.scene import commit, hand_off, make_project
from tests.support import git, write
from vaultkit import Vault
from vaultkit.content.memory.claude.locate import memory_folder
from vaultkit.core.projects.project import note_visit

REMOTE = "git@example.invalid:acme/shop.git"


def remember(project, text):
    write(memory_folder(project), {"MEMORY.md": "- [Fact](fact.md)\n", "fact.md": text})


def test_another_projects_dead_path_is_left_to_its_own_brief(desk, shop, home):
    blog = make_project(home / "code/blog")
    remember(shop, "Prices are in cents.")
    remember(blog, "Drafts are in `~/drafts/blog`.")
    Vault.init(desk.root, memory=[shop, blog])
    desk.do("sync")
    assert desk.do("brief").warnings == ()
    [warning] = desk.do("brief", repo=blog).warnings
    assert "dead-path" in warning
    assert "~/drafts/blog" in warning

    remember(blog, "Drafts are in the repository.")
    desk.do("sync")
    assert desk.do("brief", repo=blog).warnings == ()


def test_a_fact_that_outlived_its_code_needs_no_mirror(vault, drive, shop):
    commit(shop, {"src/cart.py": "def total_price(): ...\n", "src/tax.py": ""})
    remember(shop, "Totals are in `src/cart.py`.")
    assert vault.brief().warnings == ()
    git(shop, "rm", "src/cart.py")
    git(shop, "commit", "-m", "Drop the cart")
    [warning] = vault.brief().warnings
    assert warning.startswith("Stale memory, stale-reference: ")
    assert "src/cart.py" in warning


def test_memory_that_is_behind_or_retracted(desk, laptop, shop):
    theirs = make_project(laptop.home / "dev/shop", REMOTE)
    remember(shop, "Prices are in cents.")
    write(memory_folder(shop), {"wrong.md": "Tax is never due."})
    Vault.init(desk.root, memory=[shop])
    desk.do("sync")
    laptop.git("pull")
    with laptop.active() as vault:
        note_visit(theirs)
        vault.init(memory=[theirs])
        assert "Memory, memory-behind: " in vault.brief(repo=theirs).text
        vault.restore()
        assert "memory-behind" not in vault.brief(repo=theirs).text
    (memory_folder(shop) / "wrong.md").unlink()
    desk.do("sync")
    laptop.do("sync")
    assert "memory-retracted" in laptop.do("brief", repo=theirs).text


@pytest.mark.usefixtures("shop")
def test_a_standing_note_that_has_drifted_is_quoted_with_a_warning(vault, drive):
    write(drive, {"AGENTS.md": "The vault is at `~/Documents/Old-Notes`."})
    hand_off(vault)
    [warning] = vault.brief().warnings
    assert "dead-path: ~/My Drive/continuity/AGENTS.md" in warning
