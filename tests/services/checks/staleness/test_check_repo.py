from unittest.mock import Mock

import pytest

from tests.services.checks.staleness.scene import STALE, Project
from tests.support import cli, git, remove_tree, snapshot, write
from vaultkit import Vault, VaultkitError
from vaultkit.core.git.project_history import ProjectHistory
from vaultkit.core.git.runner import Git, GitError
from vaultkit.services.checks.runner import run
from vaultkit.services.checks.scope import CheckScope
from vaultkit.services.checks.staleness.repo_check import RepoCheck

SAID = "Totals are in `src/cart.py`, in `total_price()`.\n"
DROP = {"src/cart.py": None}


def gaps(result):
    """Return what each `not-checked` finding says. Any of them fails the check."""
    messages = [item.message for item in result if item.code == "not-checked"]
    assert not (messages and result.ok)
    return messages


def test_plain_check_covers_a_mirrored_project_and_honours_a_dismissal(vault, shop):
    shop.remember(50, SAID)
    vault.do("sync")
    shop.commit(10, "Drop the cart", DROP)
    before = snapshot(vault.root), snapshot(shop.root), snapshot(shop.memory)
    found = vault.do("check", STALE).findings
    assert [item.target for item in found] == ["src/cart.py", "total_price"]
    assert found[0].path.startswith("04-Memory/")
    assert (snapshot(vault.root), snapshot(shop.root), snapshot(shop.memory)) == before
    vault.do("dismiss", "stale-reference", "total_price")
    assert shop.targets() == ["src/cart.py"]


def test_a_project_that_is_not_here_is_said_to_be_unchecked(vault, shop):
    remove_tree(shop.root)
    (gap,) = gaps(vault.do("check", STALE))
    assert "~/code/shop was not checked" in gap


def test_a_shallow_clone_is_said_to_be_unchecked(shop, home):
    shop.commit(50, "Instruct", {"AGENTS.md": SAID})
    shop.commit(10, "Drop the cart", DROP)
    git(home, "clone", "--depth=1", shop.root.as_uri(), "shallow")
    ran = cli("check", "--repo", home / "shallow")
    assert ran.code == 1 and "not-checked: ~/shallow is a shallow clone" in ran.out
    assert Vault.check_repo(home / "shallow", "false-claim,evidence-changed").ok


def test_a_brief_says_that_a_shallow_clone_is_unchecked(vault, shop, home):
    shop.commit(50, "Instruct", {"AGENTS.md": SAID})
    git(home, "clone", "--depth=1", shop.root.as_uri(), "shallow")
    assert "shallow clone" in cli("brief", "--vault", vault.root, cwd=home / "shallow").out
    assert "shallow clone" not in cli("brief", "--vault", vault.root, cwd=shop.root).out


def test_a_clone_that_is_no_longer_shallow_is_checked_in_full(shop, home):
    shop.commit(50, "Instruct", {"AGENTS.md": "Totals come from `total_price()`.\n"})
    shop.commit(10, "Drop the cart", DROP)
    git(home, "clone", "--depth=1", shop.root.as_uri(), "shallow")
    clone = Project(home / "shallow")
    assert [item.code for item in clone.check()] == ["not-checked"]
    clone.git("fetch", "--unshallow")
    assert [item.code for item in clone.check()] == ["stale-reference"]


def test_a_partial_clone_is_checked_for_paths_and_downloads_nothing(shop, home):
    shop.commit(50, "Instruct", {"AGENTS.md": SAID})
    shop.commit(10, "Drop the cart", DROP)
    shop.git("config", "uploadpack.allowFilter", "true")
    git(home, "clone", "--filter=blob:none", shop.root.as_uri(), "partial")
    objects = snapshot(home / "partial/.git/objects")
    result = Project(home / "partial").check()
    assert [item.target for item in result] == ["~/partial", "src/cart.py"]
    assert "Symbols and scripts were not checked" in gaps(result)[0]
    assert snapshot(home / "partial/.git/objects") == objects

    shop.commit(5, "Edit", {"AGENTS.md": "Totals are in `src/cart.py`.\n"})
    git(home, "clone", "--filter=blob:none", shop.root.as_uri(), "later")
    (gap,) = gaps(Project(home / "later").check())
    assert "lacks earlier versions of the notes" in gap


def test_what_lies_past_a_limit_is_said_to_be_unchecked(shop, monkeypatch):
    for module in ("core.git.project_history", "services.checks.staleness.judge"):
        monkeypatch.setattr(f"vaultkit.{module}.MAX_COMMITS", 2)
    shop.remember(50, {"old.md": SAID})
    for days, files in ((40, DROP), (30, {}), (20, {})):
        shop.commit(days, "Work", files)
    facts = {
        "long.md": "\n" * 3_000 + SAID,
        "wide.md": "word " * 2_000 + SAID,
        "listing.md": ("a/b " * 1_000 + "\n") * 6 + SAID,
        "blank.md": "Use tabs." + "\n" * 3_001,
    }
    shop.remember(5, facts)
    result = shop.check()
    said = {item.target.rpartition("/")[2]: item.message for item in result}
    assert len(gaps(result)) == len(said) == 4
    assert "newest 2 commits" in said["old.md"]
    assert "what follows line 3,000" in said["long.md"]
    assert "the end of line 1 " in said["wide.md"]
    assert "what follows line 6 " in said["listing.md"]
    assert not run(CheckScope.of_notes(None, [shop.memory / "blank.md"], shop.root)).warnings


def test_a_project_that_git_cannot_read_is_not_called_clean(shop, monkeypatch):
    shop.commit(50, "Instruct", {"AGENTS.md": SAID})
    monkeypatch.setattr(
        ProjectHistory, "start_reading_commits", Mock(side_effect=GitError("bad object"))
    )
    result = Vault.check_repo(shop.root, "stale-reference")
    (found,) = result
    assert (found.code, result.ok) == ("not-checked", False)
    assert found.message == "~/code/shop was not checked. Git failed: bad object."


def test_nothing_to_check_is_said(shop, home):
    assert "has no instruction file" in shop.check().warnings[-1]
    write(home / "plain", {"AGENTS.md": SAID})
    assert "in no git repository" in gaps(Vault.check_repo(home / "plain"))[0]
    git(home / "plain", "init")
    assert "has no commit" in gaps(Vault.check_repo(home / "plain"))[0]


@pytest.mark.parametrize(("folder", "only"), [("nowhere", None), ("code/shop", "orphan")])
def test_bad_arguments_are_refused(shop, home, folder, only):
    with pytest.raises(VaultkitError):
        Vault.check_repo(home / folder, only)


def test_someone_without_a_vault_is_told_of_the_flag(shop):
    ran = cli("check", cwd=shop.root)
    assert ran.code == 2 and "`--repo .` needs no vault" in ran.err


def test_a_subfolder_and_a_linked_worktree_belong_to_the_project(shop, home):
    shop.remember(50, SAID)
    shop.commit(10, "Drop the cart", DROP)
    shop.git("worktree", "add", home / "second")
    for folder in (shop.root / "src", home / "second"):
        assert len(Vault.check_repo(folder, STALE).findings) == 2


def test_a_repeat_reads_no_source_and_one_fact_runs_no_git(shop, monkeypatch):
    shop.remember(50, SAID)
    shop.commit(10, "Drop the cart", DROP)
    first = shop.check().findings
    monkeypatch.delattr(ProjectHistory, "contents")
    assert shop.check().findings == first
    monkeypatch.delattr(Git, "started")
    one_fact = run(CheckScope.of_notes(None, [shop.memory / "fact.md"], shop.root))
    assert tuple(item for item in one_fact if item.severity != "info") == first
    assert len(RepoCheck(shop.root).last_proved(SAID)) == 2
    assert RepoCheck(shop.root).last_proved("Corrected.") == []


def test_a_name_that_comes_back_in_a_later_commit_is_no_longer_stale(shop):
    shop.remember(50, SAID)
    shop.commit(10, "Drop the cart", DROP)
    assert "total_price" in shop.targets()
    shop.commit(5, "Bring it back", {"lib/sums.rb": "def total_price\nend\n"})
    assert shop.targets() == ["src/cart.py"]


def test_progress_counts_the_commits(shop):
    shop.remember(50, SAID)
    shop.commit(10, "Drop the cart", DROP)
    told = []
    Vault.check_repo(shop.root, progress=lambda *counts: told.append(counts))
    assert told == [(0, 1), (1, 1)]  # the first commit removes nothing, and is not read


def test_a_dead_path_in_a_rule_an_import_or_a_subagents_memory(vault, shop, home):
    dead = "Fixtures are in `~/fixtures/shop`.\n"
    write(shop.root, {".claude/rules/a.md": dead, "CLAUDE.md": "@docs/b.md", "docs/b.md": dead})
    write(home, {".claude/agent-memory/reviewer/MEMORY.md": dead, ".claude/rules/c.md": dead})
    for result in (shop.check("dead-path"), vault.do("check", "dead-path")):
        names = sorted(item.path.rpartition("/")[2] for item in result)
        assert names == ["MEMORY.md", "a.md", "b.md", "c.md"]


def test_an_entry_under_a_heading_that_names_its_folder_is_not_dead(shop):
    write(shop.root, {".claude/rules/tabs.md": "Use tabs.\n"})
    index = "## Promoted to .claude/rules/\n- `tabs.md` — tabs\n- `spaces.md` — spaces\n"
    shop.remember(5, {"MEMORY.md": index})
    assert shop.targets("memory-dead-entry") == ["spaces.md"]
