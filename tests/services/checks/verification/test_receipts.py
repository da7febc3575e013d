"""Where receipts are kept, and who may see them."""

import json

import pytest

from tests.services.checks.staleness.scene import Project
from tests.services.checks.verification.scene import (
    CODES,
    NET,
    WAITS,
    false,
    found,
    judge,
    states,
    waiting,
)
from tests.support import git, state_in, write
from tests.tokens import fake_token
from vaultkit import Vault, VaultkitError
from vaultkit.content.memory.claude.locate import memory_folder


def pushed_receipts(vault):
    paths = [path for path in vault.pushed_files() if "/.receipts/" in path]
    return {json.loads(text)["note"]: text for text in map(vault.pushed, paths)}


def test_two_machines_review_at_once_and_then_agree(vault, laptop, shop):
    there = laptop.home / "work/shop"
    git(laptop.home, "clone", shop.root, there)
    git(there, "remote", "set-url", "origin", "git@example.invalid:acme/shop.git")
    laptop.do("sync")
    laptop.do("init", memory=[there], default=True)
    laptop.do("restore")
    mistaken = false() | {"verdict": "true"}
    for claim in (WAITS, mistaken):  # more reviews do not outweigh one that they had not seen
        laptop.do("recheck", verdicts=[{"note": "net", "claims": [claim]}], push=False)
    assert judge(shop, "net", false()).pushed
    judge(shop, "CLAUDE.md", WAITS, line=5)
    assert laptop.do("sync").finished and vault.do("sync").finished
    results = [computer.do("check", CODES) for computer in (vault, laptop)]
    assert results[0] == results[1] and results[0].coverage["verified"] == 1
    assert [item.code for item in results[0]] == ["false-claim"]

    laptop.do("recheck", verdicts=[{"note": "net", "claims": [mistaken]}])
    vault.do("sync")
    assert states(shop) == {"verified": 2, "unreviewed": 1}


def test_receipts_go_only_where_all_that_they_quote_may_go(vault, shop, home):
    client = Project.create(home / "code/client", {"src/net.py": NET})
    client.remember(5, {"theirs.md": "It waits 30 seconds, and never retries.\n"})
    facts = {
        f"{name}.md": f"In ~/code/{name} it waits 30 seconds.\n" for name in ("shop", "client")
    }
    write(memory_folder(home), facts)
    write(home, {".claude/CLAUDE.md": "In ~/code/shop it waits 30 seconds.\n"})
    vault.do("init", memory=[home])
    vault.commit({".gitignore": "Private/\nhidden.md\n"})
    vault.write({"Private/Diary.md": "It never retries.\n"})
    shop.remember(5, {"hidden.md": "It waits 30 seconds.\n"})
    write(shop.root, {"CLAUDE.local.md": "It waits 30 seconds.\n"})
    against = false() | {"proof": [{"note": "Private/Diary.md", "quote": "never retries"}]}
    notes = [*facts, "hidden", client.memory / "theirs.md", home / ".claude/CLAUDE.md"]
    notes.append(shop.root / "CLAUDE.local.md")
    verdicts = [{"note": str(note), "claims": [WAITS]} for note in notes]
    result = vault.do("recheck", verdicts=[*verdicts, {"note": "net", "claims": [against]}])
    assert (result.accepted, result.rejected) == (7, ())
    assert pushed_receipts(vault).keys() == {"memory:shop.md"}
    assert states(client) == {"verified": 2}

    vault.do("init", memory=[client.root])
    vault.do("sync")
    assert pushed_receipts(vault).keys() == {
        "memory:shop.md",
        "memory:client.md",
        "memory:theirs.md",
    }


def test_receipts_of_a_project_that_is_then_excluded_are_not_pushed(vault, shop):
    judge(shop, "CLAUDE.md", WAITS, line=5, push=False)
    vault.do("init", no_memory=[shop.root])
    assert not vault.do("sync").pushed and not pushed_receipts(vault)


def test_a_team_keeps_receipts_that_fail_a_change_in_a_fresh_clone(shop, home, monkeypatch):
    (shop.root / ".vaultkit").mkdir()
    judge(shop, "net", WAITS)
    result = judge(shop, "CLAUDE.md", WAITS, line=5)
    (file,) = (shop.root / ".vaultkit").rglob("*.json")
    assert result.to_commit == (f"~/{file.relative_to(home).as_posix()}",)
    assert shop.git("status", "--porcelain") == "?? .vaultkit/" and "desk" not in str(file.name)
    shop.commit(3, "Add receipts")
    shop.git("checkout", "-b", "slower")
    shop.commit(2, "Wait longer", {"src/net.py": NET.replace("30", "60")})
    git(home, "clone", "--depth=1", shop.root.as_uri(), "ci")
    (item,) = Vault.check_repo(home / "ci", CODES)
    assert (item.code, item.path, item.line) == ("evidence-changed", "~/ci/CLAUDE.md", 5)


def test_a_cloned_repositorys_receipts_cannot_rewrite_anything_else(shop, home):
    (shop.root / ".vaultkit").mkdir()
    judge(shop, "CLAUDE.md", false(), line=6)
    (file,) = (shop.root / ".vaultkit").rglob("*.json")
    stored = json.loads(file.read_text())
    write(home, {"code/other.md": (shop.root / "CLAUDE.md").read_text()})
    for note in ("memory:net.md", "../other.md", "~/code/other.md"):
        file.write_text(json.dumps(stored | {"note": note}))
        assert not found(shop) and not Vault.recheck_repo(shop.root, apply=True).corrected


@pytest.mark.parametrize(
    ("text", "said"), [('{"format": 2}', "pgrade"), ('{"format": 1, "note": 3}', "damaged")]
)
def test_a_file_that_cannot_be_read_is_reported_and_left(shop, home, text, said):
    judge(shop, "net", WAITS)
    (file,) = (state_in(home) / "receipts").rglob("*.json")
    file.write_text(text)
    (item,) = shop.check(CODES)
    assert item.code == "not-checked" and said in item.message + item.fix
    with pytest.raises(VaultkitError):
        judge(shop, "net", WAITS)
    assert file.read_text() == text


def test_words_that_were_private_follow_no_note_into_the_open(vault, shop):
    token = fake_token()
    shared = f"# Token {token}\nIt waits 30 seconds.\n"
    write(shop.root, {"AGENTS.md": f"{shared}The Acme deal retries three times.\n"})
    judge(shop, "AGENTS.md", WAITS, false("The Acme deal retries", "The Acme deal tries"))
    shop.commit(1, "Share", {"AGENTS.md": shared})
    vault.do("sync")
    assert not pushed_receipts(vault)
    judge(shop, "AGENTS.md")
    (text,) = pushed_receipts(vault).values()
    assert "waits 30" in text and "Acme" not in text and token not in text


def test_a_team_takes_earlier_receipts_and_its_branches_merge(shop):
    judge(shop, "CLAUDE.md", WAITS, line=5)
    (shop.root / ".vaultkit").mkdir()
    assert ".vaultkit/" in waiting(shop)["CLAUDE.md", (1, 6)].reasons[0]
    start = shop.git("rev-parse", "HEAD")
    for line in (5, 9):
        shop.git("checkout", "-b", f"line{line}", start)
        (shop.root / ".vaultkit").mkdir(exist_ok=True)
        judge(shop, "CLAUDE.md", line=line)
        shop.commit(1, "Add receipts")
    shop.git("merge", "line5")
    assert list(waiting(shop)) == [("net.md", (1, 6))]
    assert "waits 30" in shop.git("grep", "says", "--", ".vaultkit")


def test_a_machine_without_the_code_settles_nothing_for_one_with_it(vault, laptop, shop, home):
    Project.create(home / "code/blog", {"src/net.py": NET})
    facts = {f"{name}.md": f"In ~/code/{name} it waits 30 seconds.\n" for name in ("shop", "blog")}
    write(memory_folder(home), facts)
    vault.do("init", memory=[home])
    vault.do("sync")
    laptop.do("sync")
    laptop.do("init", memory=[laptop.home], default=True)
    laptop.do("restore")
    listed = laptop.do("review")
    assert [packet.note.rpartition("/")[2] for packet in listed.passages] == ["blog.md"]
    assert sum(listed.coverage.values()) == 1
    result = laptop.do("recheck", verdicts=[{"note": name} for name in facts])
    assert "not on this machine" in result.rejected[0].why and result.pushed
    vault.do("sync")
    assert vault.do("check", CODES).coverage["uncheckable"] == 0
