"""`check --notes`, and `--target`, with which an editor shows and fixes one finding at a time."""

import datetime
from dataclasses import astuple

import pytest

from tests.services.checks.staleness.scene import CART, Project
from tests.services.checks.verification.scene import FACT, NET, WAITS, false, judge
from tests.support import write
from vaultkit import Reviewed, Vault, VaultkitError


def places(result):
    return {
        (item.code, item.target): [astuple(words) for words in item.places]
        for item in result
        if item.places
    }


def reviewed(project):
    notes = Vault.check_repo(project.root, notes=True).notes
    return {note.path.rpartition("/")[2]: note.reviewed for note in notes}


def test_each_stale_mention_has_its_place_and_no_other_does(shop):
    shop.commit(90, "Add", {"src/cart.py": CART, "src/cart.pyi": "", "src/tax.py": "RATE = 1\n"})
    text = (
        "\ufeff🛒 `src/cart.py` and `src/cart.pyi` hold it. See `src/cart.py`.\r\n\r\n"
        "Edit `src/cart.py`. The story of `src/cart.py` is long.\r\n\r\n"
        "Read ~/notes/a.txt first.\r\n\r\nThen read ~/notes/a.txt and ~/notes/a.txt.bak.\r\n\r\n"
        "Always run `make-docs` first. PR #7 is open. It retries\r\n  three times.\r\n"
    )
    index = (
        "- [Gone](gone%20by.md) — x\n- [Fact](fact.md) and [Net](net.md)\n- [It](<gone by.md>)\n"
    )
    shop.remember(
        50,
        {
            "fact.md": text,
            "MEMORY.md": index,
            "net.md": "---\nexpires: 2020-01-01\n---\nRead /Users/grace/plan.txt first.\n",
        },
    )
    write(shop.root.parents[1], {"notes/a.txt.bak": ""})
    shop.commit(
        9,
        "Drop (#7)",
        {"src/cart.py": None, "CLAUDE.md": "`@a.md` is @a.md, not my@a.md.\n\n@a.md\n"},
    )
    judge(shop, "fact.md", false(), {"says": "story of `src/cart.py`", "verdict": "past"})

    result = Vault.check_repo(shop.root, notes=True)

    assert places(result) == {
        ("stale-reference", "src/cart.py"): [
            (*at, "src/cart.py") for at in ((1, 4), (1, 50), (3, 7))
        ],
        ("dead-path", "~/notes/a.txt"): [(5, 6, "~/notes/a.txt"), (7, 11, "~/notes/a.txt")],
        ("missing-command", "make-docs"): [(9, 13, "make-docs")],
        ("stale-status", "PR #7"): [(9, 31, "PR #7")],
        ("false-claim", "retries three times"): [(9, 49, "retries\n  three times")],
        ("memory-dead-entry", "gone by.md"): [
            (1, 3, "[Gone](gone%20by.md)"),
            (3, 3, "[It](<gone by.md>)"),
        ],
        ("dead-import", "@a.md"): [(1, 12, "@a.md"), (3, 1, "@a.md")],
        ("foreign-home", "/Users/grace/plan.txt"): [(4, 6, "/Users/grace/plan.txt")],
        ("expired", None): [(2, 1, "expires: 2020-01-01")],
    }
    assert {item.project for item in result} == {"shop"}
    assert [item.around for item in result if item.around] == [("It ", ".")]
    plain = Vault.check_repo(shop.root)
    assert (plain.notes, plain.memory) == (None, None)
    assert {(item.project, item.places) for item in plain} == {(None, None)}


def test_a_place_shows_no_part_of_a_secret(shop):
    secret = "q8Zr4Lm9Xw2Tb7Vk"
    shop.remember(5, {"MEMORY.md": "A line.\n" * 199 + f"password:\n  {secret}\n"})

    result = Vault.check_repo(shop.root, "over-budget", notes=True)

    assert [item.line for item in result] == [201]
    assert secret not in repr(result)


def test_namesakes_get_labels_of_their_own_as_in_the_overview(desk, shop, home):
    other = Project.create(home / "work/shop", {"a.py": ""})
    for project in (shop, other):
        project.remember(5, {"dead.md": "Read ~/none/a.txt first.\n"})
    desk.do("init", memory=[shop.root, other.root], default=True)
    desk.do("sync")
    write(home, {".claude/CLAUDE.md": "Read ~/none/b.txt first.\n"})
    desk.write({"Topic.md": "[[Nowhere]]\n"})
    labels = {"shop (~/code/shop)", "shop (~/work/shop)"}

    result = desk.do("check", notes=True)

    owners = {note.path: note.project for note in result.notes}
    dead = [item for item in result if item.code == "dead-path"]
    assert {item.project for item in dead} == {*labels, "home"}
    assert all(item.project == owners[item.path] for item in dead)
    assert {item.project for item in result if item.path == "Topic.md"} == {None}
    facts = sorted(note.path.rpartition("/")[2] for note in result.notes if note.is_fact)
    assert facts == ["dead.md", "dead.md", "net.md"]
    assert result.memory == desk.do("overview").memory
    assert {one.project for one in desk.do("overview", project="shop").projects} == labels
    for one in result.memory:
        own = [note.coverage["unreviewed"] for note in result.notes if note.project == one.project]
        assert sum(own) == one.coverage["unreviewed"]


def test_a_note_is_reviewed_only_as_a_whole_and_against_a_commit_that_proves_it(shop):
    today, head = str(datetime.date.today()), shop.git("rev-parse", "HEAD")
    judge(shop, "net.md", WAITS)
    judge(shop, "CLAUDE.md", WAITS, line=5)
    as_committed = Reviewed(today, head)
    assert reviewed(shop) == {"net.md": as_committed, "MEMORY.md": as_committed, "CLAUDE.md": None}

    write(shop.root, {"src/net.py": NET + "PORT = 1\n"})
    judge(shop, "CLAUDE.md", WAITS | {"says": "Be brief"}, line=10)
    shop.remember(0, {"net.md": FACT + "It has a cache.\n"})
    assert reviewed(shop) == {"net.md": None, "MEMORY.md": None, "CLAUDE.md": Reviewed(today, None)}


def test_a_skipped_correction_on_the_same_line_can_be_applied_later(shop):
    shop.remember(50, "It takes --tries 3, and retries\nthree times.\n")
    judge(shop, "fact.md", false(), false("--tries 3", "--tries 5"))

    for words, text in (
        ("retries\nthree times", "It takes --tries 3, and retries\nfive times.\n"),
        ("--tries 3", "It takes --tries 5, and retries\nfive times.\n"),
    ):
        commands = {item.target: item.command for item in shop.check("false-claim")}
        assert f"--target={' '.join(words.split())}" in commands[" ".join(words.split())]
        Vault.recheck_repo(shop.root, "fact.md", apply=True, target=words)
        assert shop.fact() == text
    with pytest.raises(VaultkitError, match="nothing to correct for “--tries 3”"):
        Vault.recheck_repo(shop.root, "fact.md", apply=True, target="--tries 3")


def test_a_claim_whose_line_has_changed_says_why_it_has_no_command(shop):
    shop.remember(50, "# Net\nIt retries three times.\n")
    judge(shop, "fact.md", false())
    shop.remember(0, "# Net\nNow it retries three times.\n")

    (item,) = Vault.check_repo(shop.root, "false-claim", notes=True)

    assert (item.command, item.around) == (None, ("Now it ", "."))
    assert "“retries five times” is held back. Its line has changed" in item.fix


def test_fix_changes_only_the_named_words_of_the_named_note(shop):
    shop.commit(90, "Add", {"src/cart.py": CART})
    text = "Use `src/cart.py` and `src/net.py`.\n\nSee `src/cart.py`.\n"
    shop.remember(50, {"fact.md": text, "other.md": text})
    shop.move(9, "src/cart.py", "lib/cart.py")
    shop.move(8, "src/net.py", "lib/net.py")

    # In a note of unknown age, the new name would excuse the spelling that was left.
    shop.remember(0, {"new.md": "Use `src/cart.py`.\n\nSee `./src/cart.py`.\n"})
    targets = {
        (item.path.rpartition("/")[2], item.target): item.command[4:-2] for item in shop.check()
    }
    assert targets["fact.md", "src/cart.py"] == ("--target=src/cart.py",)
    assert targets["new.md", "src/cart.py"] == ("--target=src/cart.py", "--target=./src/cart.py")

    with pytest.raises(VaultkitError, match="nothing to correct for “cart”"):
        Vault.fix_repo(shop.root, ["fact.md"], target=["src/cart.py", "cart"])
    Vault.fix_repo(shop.root, ["fact.md"], target="src/cart.py")
    assert shop.fact() == text.replace("src/cart", "lib/cart")
    Vault.fix_repo(shop.root, ["fact.md"])
    assert (shop.fact(), shop.fact("other.md")) == (text.replace("src/", "lib/"), text)
