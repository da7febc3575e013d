"""A brief tells of handed-off work on another machine, and in the projects below its folder."""

import time

from tests.content.handoffs.scene import FIELDS, commit, hand_off, make_project
from tests.support import git, write
from vaultkit.front.agents import session_start


def test_work_that_is_done_and_only_on_the_other_machine(desk, laptop, tmp_path):
    origin, ours, theirs = tmp_path / "shop.git", desk.home / "code/shop", laptop.home / "dev/shop"
    git(tmp_path, "init", "--bare", origin)
    git(make_project(ours, str(origin)), "push", "-u", "origin", "main")
    git(tmp_path, "clone", origin, theirs)

    def opening():
        laptop.git("pull")
        return laptop.do("brief", repo=theirs).text.partition("\n\n")[0]

    def warnings():
        return "\n".join(laptop.do("brief", repo=theirs).warnings)

    done = {**FIELDS, "repo": ours, "done": True, "next": "", "blockers": ""}
    unpushed = commit(ours, {"tax.py": "", "bot/AGENT.md": ""})
    desk.do("handoff", "Tax", **done)
    assert "its work is done, but it is only on desk" in opening()
    assert f"commit {unpushed[:10]} was not pushed. Push it there" in warnings()
    assert "only on" not in desk.do("brief", repo=ours).text
    laptop.do("handoff", "Docs", **FIELDS, repo=theirs)
    assert 'The work of "Tax" is not all here: it is only on desk' in warnings()
    git(ours, "push")
    git(theirs, "pull")
    assert "only on" not in warnings()

    write(ours, {"cart.py": "", "ASK.md": "", "bot/NOTES.md": ""})
    desk.do("handoff", "Cart", **FIELDS, repo=ours)
    assert "Next: Add a refund test" in opening()
    assert "may still be only on desk, as far as git here shows: 1 file had" in warnings()
    write(theirs, {"cart.py": ""})  # as if this were that machine under a new name
    assert "only on" not in warnings()
    (theirs / "cart.py").unlink()
    commit(ours, {})
    git(ours, "push")
    git(theirs, "fetch")
    assert "only on" not in warnings()

    commit(ours, {"vat.py": ""})
    desk.do("handoff", "Cart", **done)
    git(ours, "commit", "--amend", "-m", "Rewritten before its push")
    git(ours, "push")
    time.sleep(1)  # a record keeps whole seconds
    with desk.active() as vault:
        vault.init(desk.root, memory=[ours])
    desk.do("sync")
    assert "only on" not in opening() + warnings()
    assert "from desk is not here. Run `git fetch`" in warnings()
    git(theirs, "pull")
    assert "not here" not in warnings()

    commit(ours, {"fee.py": ""})
    desk.do("handoff", "Fees", **FIELDS, repo=ours)
    desk.do("sync")
    git(ours, "commit", "--amend", "-m", "Rewritten too")
    git(ours, "push")
    git(theirs, "pull")
    assert '"Fees"' in opening() and "it was unpushed on desk" in warnings()
    time.sleep(1)
    desk.do("sync")
    assert '"Fees"' in opening() and "not here" not in warnings()


def test_a_folder_above_several_projects(vault, drive, shop, home, monkeypatch):
    blog, other = make_project(home / "code/blog"), make_project(home / "code-2/other")
    hand_off(vault, "Migration", next="Apply the second half", blockers="The table is locked")
    hand_off(vault, "Typo", repo=blog, next="Fix README.md", blockers="none")
    hand_off(vault, "Other", repo=other, blockers="none")
    commit(blog, {"README.md": "Fixed"}, "Spell")
    vault.ask("Drop the old feed?", repo=blog)
    vault.ask("Is this elsewhere?", repo=other)
    away = "# Away\nRepo: ~/dev/api\nRemote: git@example.invalid:acme/api.git\nNext: Ship\n"
    write(drive, {"05_handoffs/2020-01-01-away.md": away})

    monkeypatch.chdir(home / "code")
    brief = vault.brief()
    assert [(one.project, one.task) for one in brief.threads] == [
        ("shop", "Migration"),
        ("blog", "Typo"),
    ]
    assert "2 open threads (1 blocked) and 1 open question" in brief.text.partition("\n\n")[0]
    assert "Blocked by: “The table is locked” Its next step: “Apply the second half”" in brief.text
    assert "probably overtaken: “Fix README.md”" in brief.text and "Drop the old" in brief.text
    assert not any(text in brief.text for text in ("Next:", "No handoff", "elsewhere"))
    assert brief.text in session_start.lines_for({}, None)
    small = vault.brief(budget=700)
    assert len(small.text) < 700 and "The table is locked" in small.text and small.left_out

    everything = vault.brief(repo=home).threads
    assert {one.project for one in everything} == {"shop", "blog", "other", "api"}
    assert [one.task for one in vault.brief(project="shop").threads] == ["Migration"]
    empty = vault.brief(repo=write(home / "scratch", {"a.txt": ""}))
    assert "No handoff was found" in empty.text and not empty.has_content
