"""Facts for every project: `remember --everywhere`, the brief, and the overview's suggestion."""

import shlex

import pytest

from tests.services.checks.staleness.scene import Project
from tests.services.checks.verification.scene import NET, WAITS, false
from tests.support import cli, write
from tests.tokens import fake_token
from vaultkit import VaultkitError
from vaultkit.content.memory.claude.locate import memory_folder
from vaultkit.front.agents import subagent_start

FOLDER = "Everywhere-facts"
PNPM = f"{FOLDER}/feedback_use_pnpm.md"


def remember(computer, body, title="Use pnpm", **options):
    return computer.do("remember", title, type="feedback", body=body, everywhere=True, **options)


def bodies(computer, folder=FOLDER):
    return sorted(f.read_text().splitlines()[-1] for f in (computer.root / folder).glob("*.md"))


def test_one_fact_reaches_a_bare_project_on_another_machine(desk, laptop, home, monkeypatch):
    write(memory_folder(home), {"own.md": "Only for the home folder.\n"})
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "session-of-a-client")
    before = desk.pushed_files()
    assert remember(desk, "npm breaks the lock file.\n\n## Why\nCI.").pushed
    assert desk.pushed_files() == sorted([*before, PNPM])
    assert "session-of" not in desk.pushed(PNPM)
    assert not remember(desk, "npm breaks the lock file.\n\n## Why\nCI.").is_new

    laptop.do("sync")
    laptop.write({PNPM: laptop.read(PNPM).replace("CI.", f"Log in with {fake_token()}.")})
    monkeypatch.chdir(write(laptop.home / "code/new", {"a.txt": ""}))
    with laptop.active():
        subagent = "\n".join(subagent_start.lines_for({}, str(laptop.root)))
    started = cli("hook", "session-start", "--vault", laptop.root, stdin="{}", env=laptop.env).out
    for text in (started, subagent):
        assert "> - Use pnpm (feedback_use_pnpm.md, 20" in text and "unchecked): npm breaks" in text
        assert ">   ## Why\n>   Log in with" in text and fake_token() not in text
    assert [item.code for item in desk.do("check") if FOLDER in (item.path or "")] == []
    assert [(hit.path, hit.kind) for hit in desk.do("search", "lock file").hits] == [(PNPM, "fact")]
    assert desk.do("read", "feedback-use-pnpm").path == PNPM


def test_what_is_refused_and_what_is_not_served(desk, home):
    refusals = [
        ("usage", "Text.", {"repo": home}),
        ("usage", "Text.", {"this_machine": True}),
        ("usage", "Text.", {"title": "This Mac has no Docker"}),
        ("secret", f"Use {fake_token()}.", {}),
        ("relative-date", "It broke yesterday.", {}),
        ("no-note", "Text.", {"replaces": "Topic"}),
    ]
    for code, body, options in refusals:
        with pytest.raises(VaultkitError) as refusal:
            remember(desk, body, **options)
        assert refusal.value.code == code
    desk.write({".gitattributes": "04-Memory/** filter=git-crypt\n"})
    with pytest.raises(VaultkitError, match="would be plain text"):
        remember(desk, "Text.")
    assert not (desk.root / FOLDER).exists()

    desk.write({f"{FOLDER}/locked.md": b"\0GITCRYPT\0x", f"{FOLDER}/README.md": "About this."})
    brief = desk.do("brief")
    assert "locked.md (it is encrypted" in brief.text and "About this" not in brief.text
    desk.write({"vaultkit.toml": 'everywhere = "04-Memory"\n'})
    with pytest.raises(VaultkitError, match="overlaps `mirror`"):
        desk.do("brief")


def test_a_symlink_that_was_pulled_serves_no_file(desk, home):
    (desk.root / FOLDER).symlink_to(write(home / "diary", {"day.md": "Dear diary."}))
    text = desk.do("brief").text
    assert "behind a symlink" in text and "Dear diary" not in text


def test_two_machines_lose_nothing_and_follow_a_rename(desk, laptop):
    remember(desk, "First.")
    assert remember(laptop, "Second.").conflicts_with == "feedback_use_pnpm.md"
    for computer, push in ((laptop, False), (desk, True)):
        replaced = remember(computer, f"From {computer.name}.", replaces=PNPM, push=push).replaced
        assert replaced == "feedback_use_pnpm.md"
    assert laptop.do("sync").finished
    assert bodies(laptop) == ["From desk.", "From laptop.", "Second."]
    remember(laptop, "Unseen.", replaces=PNPM)
    assert remember(desk, "Late.", replaces=PNPM).replaced is None
    assert bodies(desk, f"_archive/{FOLDER}") == ["First.", "From desk."]

    remember(laptop, "Offline.", "Other", push=False)
    desk.git("mv", FOLDER, "Always")
    desk.commit({"vaultkit.toml": 'everywhere = "Always"\n'}, push=True)
    assert laptop.do("sync").finished
    assert bodies(laptop, "Always") == ["From laptop.", "Late.", "Offline.", "Second.", "Unseen."]
    assert "Offline." in laptop.do("brief").text


def test_an_expired_fact_is_not_quoted_and_can_be_pruned_and_restored(desk):
    remember(desk, "Old advice.", expires="2020-01-01", push=False)
    brief = desk.do("brief")
    assert "Old advice" not in brief.text and PNPM in brief.expired[0]
    assert desk.do("prune", reason="Old", expired=True, push=False).pruned == (PNPM,)
    assert desk.do("restore", ["feedback_use_pnpm"], push=False).restored == (PNPM,)


def test_a_false_claim_is_served_on_no_machine(desk, laptop, home, monkeypatch):
    shop = Project.create(home / "code/shop", {"src/net.py": NET, "old.py": ""})
    monkeypatch.chdir(shop.root)
    body = "Each waits 30 seconds and retries three times, as `old.py` has it."
    assert remember(desk, body, claims=[WAITS], dry_run=True).state == "verified"
    assert remember(desk, body, claims=[WAITS]).state == "verified"
    shop.commit(0, "Drop it", {"old.py": None})
    assert not desk.do("check", "stale-reference", repo=shop.root).findings

    judged = desk.do("recheck", verdicts=[{"note": PNPM, "claims": [false()]}])
    assert "the others still quote" in judged.warnings[0]
    assert not any(".receipts" in path for path in desk.pushed_files())
    shop.remember(1, "A fact.\n")
    desk.do("init", memory=[shop.root])
    assert not desk.do("sync").warnings
    laptop.do("sync")
    monkeypatch.chdir(home)
    for computer in (desk, laptop):
        text = computer.do("brief").text
        assert "The correction is “retries five times”" in text and "Each waits" not in text
    desk.do("recheck", PNPM, apply=True)
    assert "Each waits 30 seconds and retries five times" in desk.do("brief").text


def test_many_facts_share_their_room_and_take_none_from_the_threads(desk, home, monkeypatch):
    monkeypatch.chdir(Project.create(home / "code/shop", {"a.py": ""}).root)
    for task in ("Carts", "Taxes"):
        step = {"next": f"Finish {task}", "blockers": "none", "agent": "codex", "push": False}
        desk.do("handoff", task, status="Half", ran="tests", **step)
    fact = (
        "---\ndescription: Rule {0}\ndate: 2026-01-{0}\n---\nOpening{0} " + "word " * 60 + "End{0}"
    )
    desk.write({f"{FOLDER}/r{n}.md": fact.format(n) for n in range(10, 30)})

    def counts(budget):
        text = desk.do("brief", budget=budget).text
        assert len(text) <= budget and "Finish Carts" in text and "Finish Taxes" in text
        return text, [text.count(mark) for mark in ("> - Rule", "Opening", "End")]

    assert counts(9_500)[1] == [20, 20, 20]
    text, (titles, openings, wholes) = counts(7_000)
    assert titles == openings == 20 > wholes > 0 and text.count("[…]") == 20 - wholes
    _, (titles, openings, wholes) = counts(3_500)
    assert titles == 20 > openings > wholes == 0
    text, (titles, openings, _) = counts(1_900)
    assert 20 > titles > openings == 0 and "Rule 29" in text
    assert f"Not quoted: r{29 - titles}.md" in text and "Left out to fit the budget" in text


def test_the_overview_suggests_what_distinct_projects_repeat(desk, home):
    def fact(description, body):
        return (
            f"---\ndescription: {description}\ntype: feedback\noriginSessionId: s1\n---\n{body}\n"
        )

    signing = fact("Sign commits with the YubiKey", "Unsigned commits are rejected by the server.")
    reworded = fact("Always sign commits with a YubiKey", "The server rejects unsigned commits.")
    prices = fact("Prices are in cents", "Floats round badly in totals.")
    green = fact("State of the deploy", "The deploy is green.")
    memories = {
        "shop": {"prices.md": prices, "it's signed.md": signing, "deploy.md": green},
        "shop-2": {"prices.md": prices},
        "blog": {"signing.md": reworded, "tone.md": "Write plainly.\n", "deploy.md": green},
    }
    for name, facts in memories.items():
        project = Project.create(home / "code" / name, {"name": name})
        project.git("remote", "add", "origin", f"git@example.invalid:me/{name[:4]}.git")
        project.remember(3, facts)
    desk.do("init", memory=[home / "code" / name for name in memories])
    desk.do("sync")
    (found,) = desk.do("overview").repeated
    assert found.projects == ("blog", "shop") and len(found.notes) == 2
    shown = desk.cli("overview", "--all").out
    assert f"The copies differ, and this takes {found.taken_from}'s: " in shown
    assert f"-{found.taken_from}/" in found.command and found.notes[1] not in shown

    desk.do("dismiss", "repeated-fact", found.notes[1], push=False)
    assert desk.do("overview").repeated == ()
    desk.git("revert", "--no-edit", "HEAD")
    _, command, *arguments, redirect, file = shlex.split(found.command)
    copy = home / file.removeprefix("~/")
    assert redirect == "<" and desk.cli(command, *arguments, stdin=copy.read_bytes()).code == 0
    (stored,) = (desk.root / FOLDER).iterdir()
    assert "description: Sign commits" in stored.read_text() and "s1" not in stored.read_text()
    assert desk.do("overview").repeated == () and copy.exists()

    for name in ("shop", "blog"):
        write(memory_folder(home / "code" / name), {"pnpm.md": "Use pnpm.\nNever npm.\n"})
    desk.do("sync")
    assert [(one.title, one.taken_from) for one in desk.do("overview").repeated] == [("pnpm", "")]
