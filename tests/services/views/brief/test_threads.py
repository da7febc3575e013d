"""A handoff stays open until something ends it, and a brief shows every open one."""

import shutil
import time

import pytest

from tests.content.handoffs.scene import FIELDS, OPTIONS, TODAY, commit, days_ago, hand_off
from tests.support import cli, git, snapshot, write
from vaultkit import Thread, Vault, VaultkitError
from vaultkit.core.base.cache import cache_path

pytestmark = pytest.mark.usefixtures("shop")
MIGRATION = {"next": "Apply the second half", "blockers": "The orders table is locked"}


def tasks(vault, **options):
    return [thread.task for thread in vault.brief(**options).threads]


def test_a_blocked_migration_is_not_hidden_by_a_later_typo_fix(vault, drive, shop, home):
    for branch in ("migration", "typo"):
        git(shop, "worktree", "add", "-b", branch, home / branch)
    path = hand_off(vault, "Migration", repo=home / "migration", **MIGRATION).path
    hand_off(vault, "Typo", repo=home / "typo", next="Nothing", blockers="none")

    brief = vault.brief()
    assert "1 other open thread (1 blocked)" in brief.text.partition("\n\n")[0]
    assert "Next: Apply the second half\nBlockers: The orders table is locked" in brief.text
    assert brief.threads[1] == Thread(
        "shop", str(path), "Migration", TODAY, "migration", "desk", **MIGRATION, is_blocked=True
    )
    assert "the other open threads" in vault.brief(budget=300).missing

    own = vault.brief(repo=home / "migration")
    assert own.text.startswith("# Brief: shop\nNext: Apply the second half\n")
    assert own.warnings == ()


def test_each_detached_worktree_leads_with_its_own_thread(vault, drive, shop, home):
    for name in ("Login", "Search"):
        git(shop, "worktree", "add", "--detach", home / name)
        commit(home / name, {name: ""})
        write(home / name, {"draft.py": ""})
        hand_off(vault, name, repo=home / name)
    assert any("is on no branch, and not in main" in text for text in vault.brief().warnings)
    hand_off(vault, "On main")

    brief = vault.brief(repo=home / "Login")
    assert [thread.task for thread in brief.threads] == ["Login", "On main", "Search"]
    assert brief.warnings == () and "nobody wrote down" not in brief.text


@pytest.mark.parametrize(
    ("blockers", "is_blocked"),
    [
        ("None so far.", False),
        ("No blockers at the moment", False),
        ("Currently none", False),
        ("Nothing blocking", False),
        ("No backup yet", True),
        ("None, except that the build is red", True),
    ],
)
def test_the_usual_ways_to_say_none_block_nothing(vault, drive, blockers, is_blocked):
    hand_off(vault, blockers=blockers)
    assert vault.brief().threads[0].is_blocked is is_blocked


@pytest.mark.parametrize("branch", ["main", "dev"])
def test_done_ends_only_its_own_task(vault, drive, shop, branch):
    git(shop, "switch", "-C", branch)
    hand_off(vault, "Migration", **MIGRATION)
    hand_off(vault, "Typo")
    (warning,) = hand_off(vault, "Typo", done=True, next="", blockers="").warnings
    assert f'Still open: "Migration" on {branch}.' in warning
    assert tasks(vault) == ["Migration"]


def test_one_task_on_two_branches_is_two_threads(vault, drive, shop):
    for branch in ("tax", "cart"):
        git(shop, "switch", "-c", branch)
        hand_off(vault, "Fix tests")
    assert [thread.branch for thread in vault.brief().threads] == ["cart", "tax"]
    (warning,) = hand_off(vault, "Fix tests", done=True, next="", blockers="").warnings
    assert 'Still open: "Fix tests" on tax.' in warning
    assert [thread.branch for thread in vault.brief().threads] == ["tax"]


def test_done_work_with_a_next_step_is_warned_of(vault, drive):
    (warning,) = hand_off(vault, done=True, next="Remove the flag", blockers="").warnings
    assert "without --done" in warning
    assert hand_off(vault, done=True, next="", blockers="none").warnings == ()


def test_the_same_task_and_continues_end_a_thread(vault, drive):
    hand_off(vault, "Tax", next="first")
    hand_off(vault, "tax.", next="second")
    cart = hand_off(vault, "Cart").path
    hand_off(vault, "C++")
    hand_off(vault, "C#")
    assert tasks(vault) == ["C#", "C++", "Cart", "tax."]
    for _ in range(2):
        hand_off(vault, "Checkout", continues=[cart, "Tax"])
    assert tasks(vault) == ["Checkout", "C#", "C++"]
    assert len(list((drive / "05_handoffs").iterdir())) == 6
    with pytest.raises(VaultkitError, match="No handoff has the name") as refusal:
        hand_off(vault, "More", continues="Nonesuch")
    assert "checkout.md" in refusal.value.fix


def test_closing_edits_no_handoff_and_reaches_the_other_machine(desk, laptop):
    vault = Vault(desk.root)
    path = hand_off(vault, body="Rounding is a dead end.").path
    before = snapshot(desk.root)
    assert vault.close(path.name, dry_run=True).dry_run
    assert snapshot(desk.root) == before

    ran = desk.cli("close", path.stem, "--reason", "The shop was sold", "--json")
    assert (ran.code, ran.json["closed"]) == (0, path.relative_to(desk.root).as_posix())
    after = snapshot(desk.root)
    assert before.items() < after.items()
    assert "ended already" in vault.close("Fix checkout").warnings[0]
    assert snapshot(desk.root) == after

    laptop.git("pull")
    brief = laptop.do("brief", project="shop")
    assert brief.threads == ()
    assert "No thread is open" in brief.text
    assert "Rounding is a dead end." in brief.text
    assert FIELDS["next"] not in brief.text


def test_a_task_of_two_projects_must_be_given_by_its_path(vault, drive, home, monkeypatch):
    monkeypatch.chdir(home)
    first, _ = (hand_off(vault, "Tidy", project=name).path for name in ("blog", "thesis"))
    with pytest.raises(VaultkitError, match=r"could be .*tidy-2\.md or .*tidy\.md"):
        vault.close("Tidy")
    vault.close(first)
    assert (tasks(vault, project="blog"), tasks(vault, project="thesis")) == ([], ["Tidy"])


def test_a_repositorys_handoff_opens_again_when_it_is_rewritten(vault, drive, shop):
    write(shop, {"HANDOFF.md": "# Tax\n## Next steps\nRound it"})
    vault.close("HANDOFF.md")
    assert tasks(vault) == []
    write(shop, {"HANDOFF.md": "# Cart\n## Next steps\nEmpty it"})
    assert tasks(vault) == ["Cart"]


def test_continuing_while_the_drive_is_away_loses_nothing(vault, drive):
    hand_off(vault, "Tax")
    shutil.rmtree(drive)
    result = hand_off(vault, "Cart", continues="Tax")
    assert result.parked
    assert "It stays open" in " ".join(result.warnings)


@pytest.mark.parametrize("is_deleted", [False, True])
@pytest.mark.parametrize("how", ["--ff-only", "--no-ff", "--squash"])
@pytest.mark.parametrize("commits_first", [True, False])
def test_a_merge_ends_a_thread(vault, drive, shop, how, is_deleted, commits_first):
    git(shop, "switch", "-c", "tax")
    if commits_first:
        commit(shop, {"tax.py": "1"})
    hand_off(vault, "Tax")
    if not commits_first:
        commit(shop, {"tax.py": "1"})
    git(shop, "switch", "main")
    assert tasks(vault) == ["Tax"]
    git(shop, "merge", how, "tax")
    commit(shop, {"other.py": ""})
    commit(shop, {"tax.py": "2"})
    if is_deleted:
        git(shop, "branch", "-D", "tax")
    leaves_no_trace = how == "--squash" and is_deleted and not commits_first
    assert tasks(vault) == (["Tax"] if leaves_no_trace else [])


def test_a_merge_that_was_seen_outlives_its_branch_and_the_cache(vault, drive, shop):
    git(shop, "switch", "-c", "tax")
    hand_off(vault, "Tax")
    commit(shop, {"tax.py": "1"})
    git(shop, "switch", "main")
    git(shop, "merge", "--squash", "tax")
    commit(shop, {"other.py": ""})
    assert tasks(vault) == []
    git(shop, "branch", "-D", "tax")
    cache_path(shop / ".git", "merged").unlink()
    assert tasks(vault) == []


def test_a_fast_forward_that_is_not_pushed_yet_ends_a_thread(vault, drive, shop):
    git(shop, "update-ref", "refs/remotes/origin/main", "main")
    git(shop, "switch", "-c", "tax")
    commit(shop, {"tax.py": "1"})
    hand_off(vault, "Tax")
    git(shop, "switch", "main")
    assert tasks(vault) == ["Tax"]
    git(shop, "merge", "--ff-only", "tax")
    assert tasks(vault) == []


def test_a_branch_with_work_left_is_not_taken_for_merged(vault, drive, shop):
    git(shop, "switch", "-c", "fresh")
    hand_off(vault, "Nothing committed yet")
    git(shop, "switch", "-c", "half")
    commit(shop, {"a": ""})
    hand_off(vault, "Half merged")
    git(shop, "branch", "-f", "main", "half")
    commit(shop, {"b": ""})
    git(shop, "branch", "-f", "fresh", "main")
    assert tasks(vault) == ["Half merged", "Nothing committed yet"]


def test_months_of_history_are_only_counted(vault, drive):
    files = {f"{days_ago(n)}-work-{n}.md": f"Repo: shop\nNext: step {n}" for n in range(13, 90)}
    files[f"{days_ago(80)}-lone.md"] = "Repo: shop\nBranch: spike\nNext: alone on its branch"
    write(drive / "05_handoffs", files)
    brief = vault.brief()
    assert [t.next for t in brief.threads] == ["step 13", "step 14", "alone on its branch"]
    assert "75 handoffs over 14 days old" in brief.text


def test_a_commit_that_the_other_machine_never_pushed(desk, laptop, shop):
    git(laptop.home, "clone", shop, "code/shop")
    git(laptop.home / "code/shop", "remote", "set-url", "origin", "git@example.invalid:acme/shop")
    unpushed = commit(shop, {"a": ""})[:10]
    hand_off(Vault(desk.root))
    laptop.git("pull")
    [warning] = laptop.do("brief", repo=laptop.home / "code/shop").warnings
    assert f"{unpushed} is not here: it was unpushed on desk" in warning


def test_the_agent_and_the_archives_project_need_no_typing(vault, drive, shop):
    options = [option for option in OPTIONS if not option.startswith("--agent")]
    ran = cli("handoff", "Tax", *options, "--done", "--json", env={"CODEX_THREAD_ID": "1"})
    assert ran.json["path"].endswith("-codex-tax-handoff.md")
    assert vault.archive(shop).path.parent == drive / "03_projects/shop"
    assert str(drive / "03_projects" / "shop") in cli("archive", "--dry-run", cwd=shop).out


def test_a_quiet_thread_is_not_denied(vault, drive):
    old = "Repo: shop\nNext: apply the rest\nBlockers: the table is locked"
    write(drive / "05_handoffs", {f"{days_ago(19)}-migration.md": old})
    for options in ({}, {"done": True}):
        hand_off(vault, "Typo", **options)
        opening = vault.brief().text.partition("\n## ")[0]
        assert "No thread is open" not in opening and "No other thread is open" not in opening
        assert "1 older handoff" in opening


def test_a_pull_does_not_make_a_session_newer_than_a_later_handoff(desk, laptop, shop, monkeypatch):
    git(laptop.home, "clone", shop, "code/shop")
    git(laptop.home / "code/shop", "remote", "set-url", "origin", "git@example.invalid:acme/shop")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) - 60} +0000")
        Vault(desk.root).update("Early", "Plan: use libfoo.")
    hand_off(Vault(desk.root), next="Use libbar")
    laptop.git("pull")
    for _ in ("cold", "warm"):
        text = laptop.do("brief", repo=laptop.home / "code/shop").text
        assert "Use libbar" in text and "Early" in text and "libfoo" not in text
