"""`vaultkit overview`: what is open, waiting and stale, in one screen."""

import shlex

import pytest

from tests.support import cli, git, snapshot, write
from vaultkit import Vault, VaultkitError


def make_stale(estate):
    git(estate.shop, "mv", "src/cart.py", "src/basket.py")
    git(estate.shop, "commit", "-m", "Rename the cart")


def test_it_covers_every_project_and_writes_nothing(estate):
    make_stale(estate)
    before = snapshot(estate.vault.path)
    reply = cli("overview", "--json").json
    assert [(t["project"], t["blockers"]) for t in reply["threads"]] == [
        ("shop", "No backup yet"),
        ("api", "none"),
    ]
    assert [(q["project"], q["repo"]) for q in reply["questions"]] == [("feeds", "~/code/feeds")]
    assert [p["title"] for p in reply["proposals"]] == ["Prices in cents"]
    assert [(s["project"], s["title"]) for s in reply["sessions"]] == [
        ("shop", "Postage by weight")
    ]
    assert [(p["project"], p["stale"], p["unsynced"]) for p in reply["projects"]] == [
        ("shop", 1, 0)
    ]
    assert snapshot(estate.vault.path) == before
    assert estate.vault.status().waiting == {"blocked": 1, "questions": 1, "proposals": 1}
    assert "1 blocked thread, 1 question, 1 proposal" in cli("status").out


def test_a_handoff_that_is_edited_is_read_again(estate):
    blocked, _ = estate.vault.overview().threads
    assert estate.vault.overview().threads[0] == blocked
    file = estate.vault.path / blocked.path
    file.write_bytes(file.read_bytes().replace(b"No backup yet", b"none"))
    assert [(t.blockers, t.is_blocked) for t in estate.vault.overview().threads] == [
        ("none", False)
    ] * 2


def test_each_line_gives_an_action_that_works(estate, tmp_path):
    for folder in estate.shop.parent.iterdir():
        git(tmp_path, "init", "--bare", folder.name)
        git(folder, "remote", "set-url", "--push", "origin", tmp_path / folder.name)
        git(folder, "push", "-u", "origin", "HEAD")
    git(estate.shop, "commit", "--allow-empty", "-m", "More")
    write(estate.memory, {"totals.md": "The totals have changed.\n"})
    lines = [line for line in cli("overview", "--all").out.splitlines() if line.startswith("  ")]
    assert len(lines) == 9 and "1 unpushed commit" in lines[1] and "No backup yet" in lines[2]
    for action in (line.partition("→ ")[2] for line in lines):
        if action.startswith("git "):
            assert "ASK.md" in git(tmp_path, *shlex.split(action)[1:])
        elif action.startswith("vaultkit "):
            arguments = shlex.split(action)[1:]
            is_asking = arguments[0] in ("confirm", "clockout")
            assert cli(*arguments, *(["--yes"] if is_asking else [])).code == 0
        else:
            assert (estate.vault.path / action).is_file()
    after = estate.vault.overview()
    assert not any(one.unpushed for one in after.repositories)
    assert (after.questions, after.proposals, after.projects) == ((), (), ())


def test_a_period_and_a_project_narrow_it(estate):
    api = estate.vault.overview(since=estate.month_ago, project="API")
    assert [thread.task for thread in api.threads] == ["Paginate"]
    assert [session.title for session in api.sessions] == ["Old work"]
    assert (api.questions, api.proposals) == ((), ())
    with pytest.raises(VaultkitError, match="api, feeds, shop"):
        estate.vault.overview(project="shpo")


def test_one_project_hears_nothing_of_another_that_is_not_here(estate, home):
    estate.shop.rename(home / "elsewhere")
    assert any("~/code/shop" in text for text in estate.vault.overview().warnings)
    assert any("~/code/shop" in text for text in estate.vault.overview(project="shop").warnings)
    assert estate.vault.overview(project="api").warnings == ()


def test_many_items_fit_one_screen_and_hide_no_section(estate, home):
    for number in range(30):
        Vault.ask(f"Question {number}? " + "It is a long one. " * 20, repo=home / "code/feeds")
    shown = cli("overview", env={"COLUMNS": "100", "LINES": "24"}).out
    assert sum(1 + (len(line) - 1) // 100 for line in shown.splitlines()) < 24
    assert "of 31)" in shown and "Postage by weight" in shown and "--all" in shown
    assert "Question 29?" in cli("overview", "--all").out


def test_a_drive_that_is_away_is_not_taken_for_nothing_open(desk, tmp_path):
    away = {"VAULTKIT_CONTINUITY": str(tmp_path / "unmounted")}
    assert cli("overview", "--vault", desk.root, env=away).out.startswith("Not everything was read")
    assert "Write a handoff" not in cli("brief", "--test", "--vault", desk.root, env=away).out


def test_an_empty_vault_says_so(desk):
    assert desk.cli("overview").out.startswith("Nothing is open or waiting")


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_the_report_is_the_weekly_review(estate, format):
    make_stale(estate)
    text = estate.vault.report(format).text
    assert "vault: 1 blocked thread, 1 question, 1 proposal, 3 stranded checkouts, 1 stale" in text
    assert "No backup yet" in text and "Commits in each week" in text
    assert "1 stale-reference" in text and "basket" not in text
    assert format == "text" or "<b>orders" not in text


def test_a_proposal_goes_with_its_project_when_the_folder_has_another_name(estate, monkeypatch):
    monkeypatch.chdir(estate.shop)
    estate.vault.decide("Round up", why="Fewer disputes", consequence="One more cent")
    monkeypatch.chdir(estate.shop.parent)
    monkeypatch.chdir(estate.shop.rename(estate.shop.with_name("webshop")))
    cli("sync")
    whole = estate.vault.overview()
    projects = {proposal.title: proposal.project for proposal in whole.proposals}
    assert projects["Round up"] == whole.threads[0].project == "webshop"


def test_a_session_is_not_dated_by_its_files_time(estate):
    names = ("25-04-2025", "03-04-2025", "undated")
    write(estate.vault.path, {f"05-Sessions/{name}.md": "Text.\n" for name in names})
    assert [session.title for session in estate.vault.overview().sessions] == ["Postage by weight"]
    days = {s.title: str(s.date) for s in estate.vault.overview(since="2025-04-01").sessions}
    assert days["03-04-2025"] == "2025-04-03" and "undated" not in days
