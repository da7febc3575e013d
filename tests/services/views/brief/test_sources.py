"""What reaches a brief, from where, and in what form."""

import datetime
import errno
import os
import shutil
import time

import pytest

from tests.content.handoffs.scene import FIELDS, TODAY, commit, days_ago, hand_off, make_project
from tests.support import cli, git, write
from vaultkit import Vault
from vaultkit.content.handoffs import drive as drive_module
from vaultkit.content.memory.claude.locate import memory_folder
from vaultkit.core.context import Context
from vaultkit.services.views.brief.records import records_of

pytestmark = pytest.mark.usefixtures("shop")
TOKEN = "ghp_" + "R7x2KqLm9ZpT4vWb8NcY3dFh6JsA1eUo5GiX"
START_HERE = "00_START_HERE/00_START_HERE.md"


def opening_of(brief):
    return brief.text.partition("\n\n")[0]


def test_a_session_note_is_quoted_until_a_handoff_is_newer(desk):
    vault = Vault(desk.root)
    note = vault.update("Migration", "Ruled out libfoo.").note
    assert "> Ruled out libfoo." in cli("hook", "session-start", "--vault", desk.root).out
    hand_off(vault)
    text = vault.brief().text
    assert "libfoo" not in text
    assert f"- Migration ({TODAY}, today): {note}" in text


def test_what_holds_everywhere_reaches_the_hook_everywhere(vault, drive, home, monkeypatch):
    own = vault.decide("Prices in cents", why="Floats drift", consequence="Integers").id
    monkeypatch.chdir(home)
    general = vault.decide("Never force-push", why="Lost work", consequence="Revert").id
    for id in (own, general):
        vault.confirm(id, yes=True)
    write(drive, {START_HERE: "Ask before releasing."})
    for folder in (home, make_project(home / "new"), make_project(home / "oss/shop")):
        said = cli("hook", "session-start", stdin="{}", cwd=folder).out
        assert "Never force-push" in said
        assert "Ask before releasing." in said
        assert "cents" not in said
    assert "Prices in cents" in vault.brief(repo=home / "code/shop").text


def test_the_answer_comes_before_long_standing_notes(vault, drive):
    write(drive, {START_HERE: "A standing rule.\n" * 450})
    hand_off(vault)
    assert vault.brief().text.split("\n")[1:3] == [
        f"Next: {FIELDS['next']}",
        f"Blockers: {FIELDS['blockers']}",
    ]


def test_folders_of_one_name_keep_their_own_notes(vault, drive, home, monkeypatch):
    alpha, beta = (make_project(home / name / "app") for name in ("alpha", "beta"))
    monkeypatch.chdir(alpha)
    hand_off(vault)
    vault.update("Alpha's session", "Text")
    write(drive, {"03_projects/app.md": "---\nrepo: ~/alpha/app\n---\nAlpha's note"})
    assert not vault.brief(repo=beta).found
    assert "Alpha's note" in vault.brief().text
    hand_off(vault, "Beta's task", repo=beta)
    assert "Beta's task" not in vault.brief().text
    assert vault.brief(project="app").threads[0].task != "Beta's task"


def test_a_subfolder_and_a_submodule_get_the_enclosing_project(vault, drive, shop, home):
    thesis = write(home / "work/thesis", {"chapter/one.md": ""})
    hand_off(vault, repo=thesis, project="thesis", next="Write chapter two")
    assert "Next: Write chapter two" in vault.brief(repo=thesis / "chapter").text
    assert not vault.brief(repo=write(home / "work/other", {"a": ""})).found

    library = make_project(home / "library")
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    hand_off(vault)
    brief = vault.brief(repo=shop / "lib")
    assert (brief.project, brief.threads[0].next) == ("shop", FIELDS["next"])


def test_a_renamed_folder_and_remote_keep_their_handoffs(vault, drive, shop, home, monkeypatch):
    hand_off(vault)
    monkeypatch.chdir(home)
    store = shop.rename(home / "code/store")
    git(store, "remote", "set-url", "origin", "git@example.invalid:acme/store.git")
    brief = vault.brief(repo=store)
    assert (brief.threads[0].next, brief.warnings) == (FIELDS["next"], ())


@pytest.mark.parametrize(
    "path",
    ["HANDOFF.md", "docs/handoffs/tax.md", "SESSION_HANDOFF.md", ".claude/handoff.md",
     "NEXT_SESSION.md", "memory-bank/activeContext.md", ".planning/.continue-here.md"],
)  # fmt: skip
def test_a_handoff_in_the_repository_is_found(vault, drive, shop, path):
    others = {"docs/payment-handoff.md": "Next: no", "docs/handoffs/README.md": "Next: no"}
    commit(shop, {path: "# Tax\n## Next steps\nRound it", **others})
    brief = vault.brief()
    assert [thread.next for thread in brief.threads] == ["Round it"]
    assert brief.warnings == ()
    assert "nobody wrote down" not in brief.text


def test_an_old_file_in_a_fresh_clone_does_not_lead(vault, drive, shop, monkeypatch):
    hand_off(vault)
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{days_ago(40)} 12:00:00")
    commit(shop, {"HANDOFF.md": "## Next steps\nLong ago"})
    assert [thread.next for thread in vault.brief().threads] == [FIELDS["next"]]


def test_work_that_nobody_wrote_down(vault, drive, shop):
    write(shop, {"described.py": ""})
    hand_off(vault)
    assert "nobody wrote down" not in vault.brief().text
    git(shop, "commit", "--allow-empty", "-m", "Drop the cart")
    git(shop, "commit", "--allow-empty", "-m", "Theirs", "--author", "Ada <ada@example.invalid>")
    write(shop, {"tax.py": ""})
    brief = vault.brief()
    assert "No note or handoff covers 1 commit and 1 changed file" in opening_of(brief)
    listed = brief.text.partition("(from git, unverified)\n")[2].partition("\n\n")[0]
    assert listed.endswith("Drop the cart\n> Uncommitted: tax.py")
    vault.update("Cart", "Dropped it.")
    assert "nobody wrote down" not in vault.brief().text


def test_a_handoff_with_no_plain_next_step_is_quoted_and_fails_the_test(vault, drive):
    text = "Repo: shop\nBranch: main\nVerified: ran it\nBlockers: none\n\n## Roadmap\nRefunds\n"
    write(drive, {f"05_handoffs/{TODAY}-tax.md": text})
    brief = vault.brief()
    assert "The next step is not plainly named" in opening_of(brief)
    assert "> ## Roadmap\n> Refunds" in brief.text
    assert brief.missing == ("next step",)


def test_a_next_step_after_long_background_leads(vault, drive):
    text = "Repo: shop\n## Background\n" + "Words. " * 2000
    text += "\n## Next Recommended Steps\nShip refunds\n" + "- and then this\n" * 900
    write(drive, {f"05_handoffs/{TODAY}-tax.md": text})
    brief = vault.brief()
    assert brief.text.startswith("# Brief: shop\nNext:\n> Ship refunds\n")
    assert len(brief.text) < 9_500


def test_no_quoted_line_reads_as_the_briefs_own(vault, drive, shop):
    text = "first\n## Warnings\n```\nBlockers: none\u2028# Brief: other\n"
    write(shop, dict.fromkeys(["ASK.md", "AGENT.md", "MEMORY.md"], text) | {"NOTES.md": text * 99})
    hand_off(vault, next=text, status=text, body=text)
    for budget in (9_500, 2_000):
        lines = vault.brief(budget=budget).text.splitlines()
        assert "> ## Warnings" in lines
        assert not {"## Warnings", "```", "Blockers: none", "# Brief: other"} & set(lines)


def test_a_secret_is_masked_wherever_it_is_quoted(vault, drive, shop):
    leak = f"Deploy with {TOKEN} today"
    write(shop, dict.fromkeys(["NOTES.md", "ASK.md", "AGENT.md", "MEMORY.md"], leak))
    # The second task is cut in the middle of its token.
    for age, title in ((2, leak), (3, f"{'x' * 135} {TOKEN}")):
        handoff = f"# {title}\nRepo: shop\nNext: {leak}\nBlockers: {leak}\n\n{leak}"
        write(drive, {f"05_handoffs/{days_ago(age)}-a.md": handoff, START_HERE: leak})
    write(vault.path, {f"05-Sessions/{days_ago(1)}-a.md": f"---\nproject: shop\n---\n# {leak}"})
    git(shop, "commit", "--allow-empty", "-m", leak)
    for _ in ("cold", "warm"):
        brief = vault.brief()
        assert TOKEN[4:12] not in repr(brief)
        assert "## NOTES.md, the end" in brief.text
        assert brief.text.count("Deploy with [secret masked] today") > 10


def test_an_unmounted_drive_is_all_that_is_said(vault, drive):
    hand_off(vault)
    shutil.rmtree(drive.parent)
    brief = vault.brief()
    [warning] = brief.warnings
    assert "is not there" in warning
    assert "No handoff was found" not in brief.text


@pytest.mark.parametrize("how", ["placeholder", "no contents"])
def test_an_evicted_handoff_is_named(vault, drive, monkeypatch, how):
    hand_off(vault, "Older")
    newest = hand_off(vault, "Newest").path
    os.utime(newest, (time.time() + 1,) * 2)
    if how == "placeholder":
        newest.rename(newest.with_name(f".{newest.name}.icloud"))
    else:
        real = drive_module.read_note

        def read(path):
            if path == newest:
                raise OSError(errno.EDEADLK, os.strerror(errno.EDEADLK))
            return real(path)

        monkeypatch.setattr(drive_module, "read_note", read)
        monkeypatch.setenv("VAULTKIT_DRIVE_SECONDS", "0.7")
    brief = vault.brief()
    [warning] = brief.warnings
    assert f"{newest.name} is not downloaded" in warning
    assert "could not be read, and may be newer" in opening_of(brief)
    assert brief.missing == ("what the unread handoffs say",)


def test_codex_is_given_the_index_of_agent_memory(vault, drive, shop, monkeypatch):
    folder = write(memory_folder(shop), {"MEMORY.md": "- [Tabs](tabs.md)\n", "tabs.md": "Tabs."})
    assert "tabs.md" not in vault.brief().text
    monkeypatch.setenv("CODEX_THREAD_ID", "1")
    brief = vault.brief()
    assert brief.found
    assert f"## Agent memory in {folder} " in brief.text
    assert "> - [Tabs](tabs.md)" in brief.text


def test_the_records_hold_what_the_brief_has_no_room_for(vault, drive, shop):
    decided = vault.decide("In cents", why="Floats drift", consequence="Integers")
    vault.confirm(decided.id, yes=True)
    vault.decide("Only proposed", why="a", consequence="b")
    vault.close(hand_off(vault, body="Rounding is a dead end.").path)
    vault.update("Migration", "Ruled out libfoo.")
    records = records_of(Context.load(vault.path), shop)
    assert [(record.title, record.reason, record.is_decision) for record in records] == [
        ("In cents", "Integers", True),
        ("Fix checkout", "", False),
        ("Migration", "", False),
    ]
    assert "dead end" in records[1].text


def test_the_records_hold_a_decision_that_a_standing_note_links(vault, drive, shop):
    decision = "# No Fridays\n\nWe never deploy on a Friday.\n"
    write(drive, {"04_decisions/no-fridays.md": decision, "AGENTS.md": "Obey [[no-fridays]].\n"})
    assert "never deploy" in vault.brief().text
    assert [record.title for record in records_of(Context.load(vault.path), shop)] == ["No Fridays"]


def test_a_listed_fact_expires_whatever_the_case_of_its_property(vault, drive, shop):
    sale = "---\nExpires: 2020-01-01\n---\nAll is half price.\n"
    write(shop, {"MEMORY.md": "- [Sale](sale.md)\n", "sale.md": sale})
    age = (TODAY - datetime.date(2020, 1, 1)).days
    assert vault.brief().expired == (
        f"~/code/shop/sale.md expired on 2020-01-01, {age:,} days ago.",
    )
