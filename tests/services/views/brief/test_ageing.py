"""A next step that later commits have probably overtaken is quoted, and is no order."""

import datetime
import json
import logging
import re
import shlex

import pytest

from tests.content.handoffs.scene import commit, hand_off
from tests.support import cli, git, write
from vaultkit.commands.brief import OVERTAKEN
from vaultkit.core.git.project import ProjectRepo
from vaultkit.front.agents import subagent_start
from vaultkit.services.views.brief import ageing
from vaultkit.services.views.overview.wording import sections_of

pytestmark = pytest.mark.usefixtures("shop")


def evidence(vault):
    threads = vault.brief().threads
    return {one.task: [line.partition(" ")[2] for line in one.overtaken_by] for one in threads}


def add_empty_commits(folder, count):
    parent = git(folder, "rev-parse", "HEAD")
    now = int(datetime.datetime.now().timestamp())
    stream = "".join(
        f"commit refs/heads/main\ncommitter A <a@example.invalid> {now} +0000\ndata 5\nOther\n"
        + (f"from {parent}\n" if number == 0 else "")
        for number in range(count)
    )
    ProjectRepo.at(folder).git.run("fast-import", "--quiet", stdin=stream.encode())


def test_a_step_whose_file_has_moved_is_no_order(vault, shop, home, monkeypatch):
    commit(shop, {"src/cart.py": "total = 1\n"})
    write(shop, {"src/cart.py": "total = 1\n# unfinished\n"})
    hand_off(vault, "Cart's total", next="Round the total in src/cart.py")
    git(shop, "mv", "src/cart.py", "src/basket.py")
    moved = commit(shop, {}, "Call it a basket")
    add_empty_commits(shop, 122)

    brief = vault.brief()
    opening = brief.text.partition("\n\n")[0]
    assert "Next:" not in brief.text and brief.missing == (OVERTAKEN,)
    assert "probably overtaken" in opening and "\n> Round the total in src/cart.py\n" in opening
    assert f"(1 of 123): {moved[:8]} Call it a basket." in opening
    assert "Blockers: Waiting for a sandbox account" in opening
    (thread,) = vault.overview().threads
    assert thread == brief.threads[0] and thread.overtaken_count == 1
    (line,) = {one.title: one.lines for one in sections_of(vault.overview())}["Blocked threads"]
    assert "account. Probably overtaken" in line.text and "Call it a basket" in line.text
    assert line.action == "vaultkit brief --project shop"
    assert any(thread.close_command in line for line in subagent_start.lines_for({}, None))

    monkeypatch.delenv("VAULTKIT_VAULT")  # so the command must name the vault
    (command,) = re.findall("`(vaultkit close .*)`", vault.brief().text)
    assert cli(*shlex.split(command)[1:], cwd=shop).code == 0
    assert vault.brief().threads == ()


def test_each_kind_of_evidence_and_what_only_looks_like_it(vault, drive, shop):
    files = {"a/index.ts": "", "b/index.ts": "", "src/old.py": "def old_total(): ...\n"}
    commit(shop, files | {"src/env.py": "API_KEY = 1\n", "package.json": "{}"})
    named = {"ops/Dockerfile": "", "justfile": "", "bin/login": "", "c/d.txt": "", "e.txt": ""}
    steps = {
        "created": "Write tests/test_refund.py",
        "defined": "Implement `refund_total`",
        "removed": "Drop old_total()",
        "script": "Add `npm run db:seed`",
        "subject": "Add retry with backoff to the payment client",
        "other subject": "Add the login test",
        "library": "Use `useState` in the form",
        "defined twice": "Rotate `API_KEY`",
        "ambiguous": "Tidy index.ts",
        "top folder": "Review src/",
        "no extension": "Slim the Dockerfile.",
        "small letters": "Mend the justfile",
        "absolute": f"Sort {shop}/c/d.txt",
        "from home": "Sort `~/code/shop/e.txt`",
        "not that file": "Sort ~/code/shop/d.txt and ~/code/shop-2/e.txt",
    }
    for task, step in steps.items():
        hand_off(vault, task, next=step)
    commit(shop, {"tests/test_refund.py": ""}, "Add the refund test")
    commit(shop, {"src/pay.py": "def refund_total(): ...\n", "src/old.py": ""}, "Pay")
    commit(shop, {"package.json": json.dumps({"scripts": {"db:seed": "x"}})}, "Seed")
    commit(shop, named, "Files")
    noise = {"a/index.ts": "x = f(useState(0))\n", "b/index.ts": "1", "src/b.py": "API_KEY = 2\n"}
    commit(shop, noise, "feat(pay): add retry to payment client (#12)")
    assert evidence(vault) == {task: [] for task in steps} | {
        "created": ["Add the refund test"],
        "defined": ["Pay"],
        "removed": ["Pay"],
        "script": ["Seed"],
        **{task: ["Files"] for task in ("no extension", "small letters", "absolute", "from home")},
        "subject": ["feat(pay): add retry to payment client (#12)"],
    }
    text = vault.brief().text
    assert text.index("Also open: other subject") < text.index("Also open: from home")


def test_the_handoffs_own_work_is_no_evidence(vault, drive, shop, monkeypatch):
    git(shop, "switch", "-c", "tax")
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2020-01-01T12:00:00")
    commit(shop, {"rates.py": ""}, "Earlier")
    monkeypatch.delenv("GIT_AUTHOR_DATE")
    write(shop, {"tax.py": "def tax_of(): ...\n"})
    hand_off(vault, next="Finish `tax_of` in tax.py, and then rates.py")
    saved = commit(shop, {}, "Save")
    assert evidence(vault) == {"Fix checkout": []}
    assert (
        f"perhaps only to commit the handoff's own work, by {saved[:8]} Save." in vault.brief().text
    )
    git(shop, "switch", "main")
    commit(shop, {"docs.md": ""})
    git(shop, "rebase", "main", "tax")
    assert evidence(vault) == {"Fix checkout": []}
    commit(shop, {"tax.py": "def tax_of(): return 1\n"}, "Compute it")
    git(shop, "switch", "main")
    assert evidence(vault) == {"Fix checkout": ["Compute it"]}


def test_what_is_more_than_the_handoffs_own_work_counts_on_a_later_branch(vault, drive, shop):
    git(shop, "switch", "-c", "fix")
    write(shop, {"tax.py": ""})
    hand_off(vault, "Subject", next="Fix the rounding in tax.py")
    hand_off(vault, "Clean file", next="Explain it in README.md")
    git(shop, "switch", "-c", "fix2")
    commit(shop, {"README.md": "Explained"}, subject := "Fix the rounding in tax.py")
    assert evidence(vault) == {"Subject": [subject], "Clean file": [subject]}
    git(shop, "switch", "main")
    commit(shop, {"README.md": "Other work"})
    assert evidence(vault) == {"Subject": [], "Clean file": []}


def test_a_good_thread_leads_and_many_commits_are_unknown(vault, drive, shop):
    hand_off(vault, "Migration", next="Apply the second half")
    hand_off(vault, "Typo", next="Fix the typo in README.md")
    commit(shop, {"README.md": "Fixed"}, "Spell")
    brief = vault.brief()
    assert brief.text.startswith("# Brief: shop\nNext: Apply the second half\nBlockers:")
    assert "Next: Fix" not in brief.text and "> Fix the typo in README.md" in brief.text
    add_empty_commits(shop, 40)
    assert "half\nWhether it still stands is unknown: 41 commits followed" in vault.brief().text


def test_an_overtaken_thread_hides_no_older_one(vault, drive, shop):
    for day, step in (("01", "Apply the second half"), ("02", "Fix README.md")):
        text = f"# Task {day}\nRepo: ~/code/shop\nNext: {step}\n"
        write(drive, {f"05_handoffs/2020-01-{day}-task.md": text})
    assert evidence(vault) == {"Task 02": []}
    commit(shop, {"README.md": "Fixed"}, "Spell")
    assert list(evidence(vault).items()) == [("Task 01", []), ("Task 02", ["Spell"])]


def test_a_handoff_in_the_repository_ages_and_closes_from_anywhere(vault, shop, home, monkeypatch):
    commit(shop, {"HANDOFF.md": "# Tax\n## Next\nTest `tax.py`\n", "tax.py": ""})
    assert evidence(vault) == {"Tax": []}
    commit(shop, {"tax.py": "rate = 1\n"}, "Set the rate")
    assert evidence(vault) == {"Tax": ["Set the rate"]}
    monkeypatch.chdir(home)
    vault.close(shlex.split(vault.brief(repo=shop).threads[0].close_command)[2])
    assert vault.brief(repo=shop).threads == ()


def test_history_is_read_once_and_a_failure_is_told(vault, drive, shop, caplog, monkeypatch):
    def reads_history():
        caplog.clear()
        with caplog.at_level(logging.DEBUG, "vaultkit.git"):
            vault.brief()
        return "--date-order" in caplog.text

    hand_off(vault, next="Fix README.md")
    assert not reads_history()
    commit(shop, {"README.md": "Fixed"})
    assert reads_history()
    git(shop, "branch", "other")
    assert not reads_history()
    commit(shop, {"README.md": "Fixed again"})
    monkeypatch.setattr(ageing, "AGEING_SECONDS", 0)
    assert any("could not say what has followed 1 handoff" in w for w in vault.brief().warnings)
