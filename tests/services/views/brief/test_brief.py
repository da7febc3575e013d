import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.content.handoffs.scene import FIELDS, TODAY, commit, days_ago, hand_off, make_project
from tests.support import cli, git, snapshot, write
from vaultkit.content.handoffs.drive import Drive
from vaultkit.content.memory.claude.locate import memory_folder
from vaultkit.core.base.cache import cache_path
from vaultkit.services.views.brief.budget import Part, Rank, fit, length

pytestmark = pytest.mark.usefixtures("shop", "drive")
STANDING = {
    "00_START_HERE/00_START_HERE.md": f"---\nupdated: {days_ago(30)}\n---\nStart text",
    "AGENTS.md": f"Agents text\n\nLast updated: {days_ago(1)}",
    "06_agents/Agent_Update_Protocol.md": "Protocol text",
    "03_projects/shop.md": "Project text. See [[cents]] and [idea](../04_decisions/idea.md).",
}
DECISIONS = {
    "04_decisions/cents.md": "Prices are in cents.",
    "04_decisions/utc.md": "Times are UTC.",
    "04_decisions/idea.md": "---\nstatus: Proposed\n---\nRewrite it all.",
    "04_decisions/unlinked.md": "Tabs, not spaces.",
}


def test_it_reads_in_order_and_dates_every_source(vault, drive, shop, home):
    write(drive, STANDING | DECISIONS)
    handoff = hand_off(vault, decisions=["utc.md"], body="A dead end.").path
    write(shop, {"AGENT.md": "You watch feeds.", "MEMORY.md": "Feeds lag."})
    vault.log("Saw nothing.")
    vault.answer(vault.ask("Old question?").id, "Old answer.")
    vault.ask("Open question?")
    before = snapshot(home)
    brief = vault.brief()
    order = [
        FIELDS["next"],
        "Start text",
        "Agents text",
        "Protocol text",
        "Project text",
        FIELDS["status"],
    ]
    order += ["A dead end.", "Times are UTC.", "in cents.", "watch feeds", "Saw nothing."]
    order += ["Open question?", "Old answer.", "Feeds lag."]
    assert sorted(order, key=brief.text.index) == order
    assert [Path(source.path) for source in brief.sources][:5] == [
        *(drive / p for p in STANDING),
        handoff,
    ]
    assert [source.date for source in brief.sources][:3] == [days_ago(30), days_ago(1), TODAY]
    assert f"({days_ago(30)}, 30 days old)" in brief.text
    assert "Rewrite it all" not in brief.text
    assert "Tabs" not in brief.text
    assert (brief.found, brief.warnings, brief.missing, brief.left_out) == (True, (), (), ())
    assert snapshot(home) == before


def test_a_committed_file_is_dated_by_git_and_not_by_the_clone(vault, shop, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{days_ago(40)} 12:00:00")
    commit(shop, {"AGENT.md": "Role"})
    assert [source.date for source in vault.brief().sources] == [days_ago(40)]


def test_a_project_that_has_nothing(vault, drive, home):
    write(drive, STANDING)
    hand_off(vault)
    brief = vault.brief(repo=make_project(home / "code" / "shop-admin"))
    assert not brief.found
    assert FIELDS["next"] not in brief.text
    assert "No handoff was found" in brief.text


def test_aliases_name_the_project(vault, drive, home, monkeypatch):
    write(drive, {"03_projects/Storefront/README.md": "---\naliases: [Shop, till]\n---\nAbout it"})
    assert "project: Storefront" in hand_off(vault).path.read_text()
    till = make_project(home / "till", "https://example.invalid/acme/till")
    assert vault.brief(repo=till).warnings == ()
    commit(home / "code/shop", {"a": ""})
    monkeypatch.chdir(home)
    for brief in (vault.brief(repo=till), vault.brief(project="TILL")):
        assert brief.project == "Storefront"
        assert "About it" in brief.text
        assert FIELDS["next"] in brief.text
        assert "1 commit since" in brief.text


def test_two_projects_in_one_repository(vault, drive):
    write(drive, {"03_projects/tax.md": "Repo: ~/code/shop"})
    hand_off(vault, "a", project="tax", next="Tax step")
    hand_off(vault, "b", project="cart", next="Cart step")
    assert "Tax step" in vault.brief(project="tax").text
    assert "Cart step" in vault.brief(project="cart").text


def test_a_namesake_is_another_project_and_another_clone_is_not(vault, shop, home):
    hand_off(vault)
    namesake = make_project(home / "oss" / "shop", "https://example.invalid/other/shop")
    assert not vault.brief(repo=namesake).found
    clone = make_project(home / "elsewhere", "https://example.invalid/Acme/shop/")
    assert FIELDS["next"] in vault.brief(repo=clone).text


def test_git_wins(vault, shop):
    git(shop, "switch", "-c", "fix")
    written_at = commit(shop, {"a": ""})[:10]
    hand_off(vault)
    commit(shop, {"b": ""}, "Add refunds")
    [warning] = vault.brief().warnings
    assert warning.startswith("Git wins: 1 commit since the handoff")
    assert "Add refunds" in warning
    git(shop, "switch", "main")
    assert vault.brief().warnings == (
        "Git wins: the handoff was written on branch fix; the checkout is on main.",
        f"Git wins: the handoff's commit {written_at} is on fix, not in main.",
    )
    git(shop, "switch", "--detach")
    theirs = [commit(shop, {name: ""}) for name in ("c", "d")]
    git(shop, "switch", "main")
    git(shop, "update-ref", "refs/remotes/origin/main", theirs[-1])
    assert "main is 2 commits behind origin/main" in vault.brief().text
    git(shop, "update-ref", "-d", "refs/remotes/origin/main")
    git(shop, "branch", "-D", "fix")
    assert f"commit {written_at} is gone" in vault.brief().text


def test_a_partial_clone_does_not_fetch_the_commit_that_it_lacks(vault, shop, home):
    git(shop, "config", "uploadpack.allowFilter", "true")
    git(shop, "config", "uploadpack.allowAnySHA1InWant", "true")
    git(home, "clone", "--filter=blob:none", shop.as_uri(), "shop")
    commit(shop, {"a": ""})
    hand_off(vault, project="shop")
    git(home / "shop", "remote", "add", "other", "git@example.invalid:acme/shop.git")
    assert "is gone" in vault.brief(repo=home / "shop").text


def test_the_budget_cuts_by_priority_and_names_what_went(vault, drive, shop):
    write(drive, dict.fromkeys(STANDING, "A long line of standing text.\n" * 900))
    hand_off(vault, body="😀 detail\n" * 3000)
    commit(shop, {"a": ""})
    for budget in (9_500, 3_000, 1_000):
        brief = vault.brief(budget=budget)
        assert 0.8 * budget < length(brief.text) < budget
        for kept in (FIELDS["next"], FIELDS["blockers"], "1 commit since", "Left out"):
            assert kept in brief.text
        assert "AGENTS.md" in brief.text.rpartition("Left out")[2]
    tiny = vault.brief(budget=50)
    assert FIELDS["next"] in tiny.text
    assert "over its budget" in tiny.warnings[-1]
    assert "what was verified" in tiny.missing


@given(
    st.lists(st.tuples(st.text("ab \n😀`", max_size=30), st.integers(1, 60), st.integers(2, 5))),
    st.integers(500, 3000),
)
def test_whatever_the_parts_they_fit_or_are_named(specs, budget):
    parts = [Part("next", "", "Next: x", Rank.NEVER_CUT)]
    parts += [Part(f"p{n}", "## H", text * k, r, n % 2) for n, (text, k, r) in enumerate(specs)]
    fitted = fit(parts, budget)
    assert length(fitted.text) <= budget
    assert fitted.text.startswith("Next: x")
    named = {name.removeprefix("part of ") for name in fitted.left_out}
    assert named == {part.name for part in parts if part.text != fitted.shown.get(part)}


def test_the_cold_start_test(vault, drive, shop):
    ran = cli("brief", "--test", "--json")
    assert ran.code == 1
    assert ran.json["missing"] == [
        "branch",
        "what was verified",
        "what blocks (blockers)",
        "next step",
    ]
    hand_off(vault, verified="")
    assert vault.brief().missing == ("what was verified",)
    hand_off(vault)
    assert cli("brief", "--test").code == 0
    facts = {
        "MEMORY.md": "- [Freeze](freeze.md)\n- [Later](later.md)\n",
        "freeze.md": f"---\nmetadata:\n  expires: {days_ago(1)}\n---\nNo deploys.",
        "later.md": f"---\nexpires: {days_ago(-1)}\n---\nx",
    }
    write(memory_folder(shop), facts)
    write(drive, {"AGENTS.md": f"---\nexpires: {days_ago(2)}\n---\nOld rule"})
    ran = cli("brief", "--test")
    assert ran.code == 1
    assert f"freeze.md expired on {days_ago(1)}" in ran.out
    assert f"AGENTS.md expired on {days_ago(2)}" in ran.out
    assert "later.md" not in ran.out
    assert "Old rule" not in vault.brief().text


def test_stale_memory_is_summarised_and_can_be_dismissed(vault):
    old = {f"Old {n}.md": "x" for n in range(50)}
    links = json.dumps([f"[[Old {n}]]" for n in range(50)])
    write(vault.path, old | {f"05-Sessions/{TODAY}-move.md": f"---\nsupersedes: {links}\n---\n"})
    for name in old:
        os.utime(vault.path / name, (1e9, 1e9))
    [warning] = vault.brief().warnings
    assert "superseded" in warning
    assert "(+49)" in warning
    dismissed = ", ".join(f'{{code = "superseded", subject = "{name}"}}' for name in old)
    write(vault.path, {"vaultkit.toml": f"dismissed = [{dismissed}]\n"})
    assert vault.brief().warnings == ()


def test_a_warm_brief_opens_only_what_it_quotes(vault, drive, monkeypatch):
    files = {f"05_handoffs/{days_ago(n)}-codex-x-handoff.md": "Repo: blog" for n in range(300)}
    mine = f"05_handoffs/{days_ago(200)}-codex-y-handoff.md"
    write(drive, files | {mine: "Repo: shop\nNext: mine"})
    opened, real = [], Drive._read
    monkeypatch.setattr(Drive, "_read", lambda d, path: opened.append(path) or real(d, path))

    def handoffs_opened():
        opened.clear()
        text = vault.brief().text
        return text, {path for path in opened if path.startswith("05_")}

    assert len(handoffs_opened()[1]) == 301  # any of them could be an open thread
    assert handoffs_opened()[1] == {mine}
    edited = f"05_handoffs/{days_ago(7)}-codex-x-handoff.md"
    write(drive, {edited: "Repo: shop\nNext: edited"})
    text, paths = handoffs_opened()
    assert "Next: edited" in text
    assert paths == {edited}


@pytest.mark.parametrize("junk", ["", "not a cache"])
def test_a_damaged_cache_is_rebuilt(vault, drive, junk):
    hand_off(vault)
    text = vault.brief().text
    assert cache_path(drive, "summaries").is_file()
    for path in cache_path(drive, "summaries").parent.iterdir():
        path.write_text(junk)
    assert vault.brief().text == text


def test_it_works_without_git_installed(vault, drive):
    hand_off(vault)
    done = subprocess.run(
        [sys.executable, "-m", "vaultkit", "brief"],
        env=os.environ | {"PATH": ""},
        capture_output=True,
    )
    assert done.returncode == 0
    assert b"git was not found" in done.stdout
    assert FIELDS["next"].encode() in done.stdout


def test_what_a_move_to_an_external_folder_left_behind_is_named(vault, drive):
    name = f"{TODAY}-claude-tax.md"
    write(vault.path / "Continuity/05_handoffs", {name: "Repo: shop", "README.md": ""})
    [warning] = vault.brief().warnings
    assert f"05_handoffs/{name} in the vault's Continuity/" in warning
