"""The report's activity, which comes from git, and its row for each project's memory."""

import datetime
import re
import shlex
import shutil
import subprocess
import time
from dataclasses import dataclass, replace

from tests.core.git.test_filters import encrypt, needs_crypt
from tests.services.views.overview.conftest import HANDOFF, repository
from tests.support import git, write
from vaultkit import Vault
from vaultkit.commands import report
from vaultkit.core.base.results.handoffs import Thread
from vaultkit.core.git import authored
from vaultkit.core.projects.project import note_visit
from vaultkit.front.cli.main import run

TODAY = datetime.date.today()


def commits(folder, count, days_ago=0, author=None, ref="refs/heads/work"):
    """Add empty commits to a ref. The newest is an hour from now, less `days_ago`."""
    author = author or git(folder, "var", "GIT_AUTHOR_IDENT").rsplit(" ", 2)[0]
    end = int(time.time()) + 3_600 - days_ago * 86_400
    stream = "".join(
        f"commit {ref}\ncommitter {author} {end - n} +0000\ndata <<E\n{author} {n}\nE\n\n"
        for n in reversed(range(count))
    )
    subprocess.run(["git", "fast-import", "--quiet"], input=stream.encode(), cwd=folder, check=True)


def empty(home, name):
    folder = write(home / "code" / name, {".git/description": ""})
    git(folder, "init")
    note_visit(folder)
    return folder


def rows(text):
    """Map each project of the text's activity to its weeks and the rest of its line."""
    table = text.split("Commits in each week")[1].split("\n\n")[0].split("\n")[1:]
    found = (re.fullmatch(r"((?: +[\d+·]+){12})  ([^,.]+)[,.] (.*)", line) for line in table)
    return {one[2]: (one[1].split(), one[3]) for one in found}


def test_activity_comes_from_git(desk, home, monkeypatch):
    vault, old = Vault(desk.root), TODAY - datetime.timedelta(30)
    shop, team, broken = (empty(home, name) for name in ("shop", "team", "broken"))
    for name in ("shop", "team", "broken", "far"):
        note = f"---\ndate: {old}\nproject: {name}\nrepo: ~/code/{name}\n---\n"
        desk.write({f"05-Sessions/{old}-{name}.md": note})
    desk.commit({"05-Sessions/own.md": f"---\ndate: {old}\nrepo: {desk.root}\n---\n"})
    commits(shop, 5, days_ago=40, ref="refs/heads/main")
    commits(shop, 469, days_ago=7)
    commits(shop, 9, days_ago=1, ref="refs/stash")
    commits(shop, 1, days_ago=-4_000, ref="refs/heads/wrong-clock")
    # Another address with the user's name, this repository's own identity, and a colleague's.
    git(team, "config", "user.email", "Me@Work.invalid")
    commits(team, 1, 2, f"{git(team, 'config', 'user.name')} <me@laptop.invalid>", "refs/heads/a")
    commits(team, 2, 2, "Staff <me@work.invalid>", "refs/heads/b")
    commits(team, 40, 2, "Ann <ann@work.invalid>", "refs/remotes/origin/main")
    commits(empty(home, "alias"), 12, 2, "Bot <bot@example.invalid>")
    write(broken, {".git/refs/heads/main": "1" * 40 + "\n"})
    # A detached worktree's commit counts, and its copy on a branch does not count again.
    lab = repository(home, "lab", {"a": ""})
    git(lab, "worktree", "add", "--detach", home / "aside")
    git(write(home / "aside", {"b": "", "c": ""}), "add", "b")
    git(home / "aside", "commit", "-m", "Aside")
    git(lab, "commit", "--allow-empty", "-m", "Main")
    git(lab, "cherry-pick", git(home / "aside", "rev-parse", "HEAD"))
    git(home / "aside", "commit", "--allow-empty", "-m", "Only aside")
    clone = shutil.copytree(lab, home / "lab-copy")
    git(clone, "commit", "--allow-empty", "-m", "Only in the copy")
    note_visit(lab)
    note_visit(clone)

    text = vault.report().text
    found = rows(text)
    said = {name: line.partition(". ")[2] for name, (_, line) in found.items()}
    assert said.pop("no project") == ""
    assert said == {
        "shop": "469 commits since the last note",
        "lab": "5 commits and no note",
        "team": "3 commits since the last note. 40 more by other authors",
        "alias": "12 commits by other authors and no note",
        "broken": "From notes only: git cannot read it",
        "far": "From notes only: no checkout here",
        "vault": "From notes only: it is the vault",
    }
    assert next(iter(found)) == "shop" and "1 overdue note" in text
    weeks, line = found["shop"]
    assert sum(int(week.partition("+")[0].strip("·") or 0) for week in weeks) == 474
    assert "+1" in weeks and line[12:22] >= str(TODAY - datetime.timedelta(7))

    monkeypatch.setattr(authored, "MOST_COMMITS", 101)
    assert "At least 100 commits since the last note" in vault.report("markdown").text


def test_a_vault_inside_a_project_adds_nothing_to_its_activity(home):
    shop = repository(home, "shop", {"cart.py": "", "notes/Index.md": ""})
    vault = Vault(shop / "notes")
    vault.update("Work", "Text.", project="shop", date=TODAY - datetime.timedelta(3))
    assert git(shop, "rev-list", "--count", "HEAD") == "2"
    assert rows(vault.report().text)["shop"][1].endswith(". 1 commit since the last note")


def test_the_commands_of_a_memory_row_list_what_it_counts(estate, capsys):
    git(estate.shop, "mv", "src/cart.py", "src/basket.py")
    git(estate.shop, "commit", "-m", "Rename the cart")
    write(estate.memory, {"MEMORY.md": "- [Totals](totals.md)\n- [A](a.md)\n- [B](b.md)\n"})
    row = estate.vault.report().text.partition("Memory health")[2].split("\n")[2]
    counted = re.findall(r"(\d+) (\w+-[\w-]+)", row)
    assert {code for _, code in counted} == {"stale-reference", "memory-dead-entry", "mirror-stale"}
    *checks, review = row.split("→ ")[1].split("; ")
    assert review == "vaultkit review --repo '~/code/shop'"
    for command in checks:
        assert run(shlex.split(command)[1:]) == 1
    listed = capsys.readouterr().out
    assert all(listed.count(f" {code}: ") == int(count) for count, code in counted)


def test_a_saved_report_has_nothing_that_was_not_accepted_or_judged(estate, home, monkeypatch):
    namesake = repository(home / "client", "shop", {"a": ""})
    git(namesake, "remote", "set-url", "origin", "git@example.invalid:client/shop.git")
    estate.vault.handoff("Gnu", blockers="none", repo=namesake, **HANDOFF)
    git(namesake, "switch", "-c", "zebra")
    commits(namesake, 77)
    commits(estate.shop, 33)

    @dataclass(frozen=True)
    class LaterThread(Thread):
        added: str = "okapi"

    def gather(*arguments, gather=report.gather):
        whole = gather(*arguments)
        overtaken = {"overtaken_by": ("abc1234 Tapir",), "overtaken_count": 1}
        threads = tuple(LaterThread(**vars(one) | overtaken) for one in whole.threads)
        return replace(whole, threads=threads)

    def render(summary, format, render=report.render):
        text, svg = render(summary, format)
        return f"{text}{summary.overview.threads}", svg

    monkeypatch.setattr(report, "gather", gather)
    monkeypatch.setattr(report, "render", render)
    whole = estate.vault.report("markdown").text
    saved = estate.vault.report(output=estate.vault.path / "Review.md").text
    for word in ("zebra", "77 commits", "Tapir", "okapi", "feeds"):
        assert word in whole and word not in saved, word
    assert "abc1234" in saved
    # What is committed in the vault is shown, whichever project it is about.
    assert all(words in saved for words in ("Gnu", "**api**", "it is not accepted"))
    for words in ("33 commits since the last note", "No backup yet", "33 unpushed commits on work"):
        assert words in saved


@needs_crypt
def test_a_plain_report_has_no_question_or_branch_that_travels_encrypted(desk, home):
    shop = repository(home, "shop", {"a": ""})
    git(shop, "switch", "-c", "zebra")
    Vault.init(desk.root, memory=[shop])
    Vault.ask("May I bill okapi?", repo=shop)
    write(shop, {".gitattributes": "ASK.md filter=git-crypt\n"})
    saved = Vault().report(output=desk.root / "Review.md").text
    assert "zebra" in saved and "okapi" not in saved
    (shop / ".gitattributes").unlink()
    encrypt(desk, "*.json")
    saved = Vault().report(output=desk.root / "Review.md").text
    assert "zebra" not in saved and "okapi" not in saved
    assert all(word in Vault().report().text for word in ("zebra", "okapi"))
