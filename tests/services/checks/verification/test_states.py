"""How notes are divided, and how verdicts, edits and commits change a passage's state."""

import shutil

from tests.services.checks.verification.scene import (
    CODES,
    FACT,
    INDEX,
    NET,
    RULES,
    WAITS,
    false,
    found,
    judge,
    states,
    waiting,
)
from tests.support import write
from vaultkit import Vault
from vaultkit.content.memory.claude.locate import memory_folder


def test_a_passage_is_a_fact_with_its_index_line_or_a_section(shop):
    shop.remember(50, {"MEMORY.md": f"{INDEX}\n## Ports\n\nThe port is 80.\n- [Gone](gone.md)\n"})
    write(shop.root, {"AGENTS.md": "@CLAUDE.md\n\n# Empty\n"})
    packets = waiting(shop)
    assert packets.keys() == {
        ("net.md", (1, 6)),
        ("MEMORY.md", (1, 8)),
        ("CLAUDE.md", (1, 6)),
        ("CLAUDE.md", (8, 10)),
    }
    fact = packets["net.md", (1, 6)]
    assert fact.text == f"{FACT}\n- [Net](net.md) — retries three times"
    assert (fact.file, fact.repo) == (str(shop.memory / "net.md"), str(shop.root))
    assert "net.md" not in packets["MEMORY.md", (1, 8)].text
    assert [one.note for one in packets["CLAUDE.md", (1, 6)].similar] == [fact.note]
    assert states(shop) == {"unreviewed": 4}


def test_a_receipt_is_watched_until_its_claim_is_read_again(shop, home, monkeypatch):
    assert judge(shop, "net-rules", WAITS).accepted == 1
    judge(shop, "CLAUDE.md", line=9)
    shop.commit(5, "Elsewhere", {"src/app.py": "pass\n", "src/net.py": f"import os\n{NET}"})
    assert states(shop) == {"verified": 1, "uncheckable": 1, "unreviewed": 1} and not found(shop)
    assert list(waiting(shop)) == [("CLAUDE.md", (1, 6))]

    shop.commit(4, "Wait longer", {"src/net.py": NET.replace("30", "60")})
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "another-cache"))
    assert found(shop) == [("evidence-changed", "waits 30 seconds")]
    first = next(iter(waiting(shop).values()))
    assert first.state == "due" and "waits 30 seconds" in first.reasons[0]
    assert judge(shop, "net").states[0].state == "due"  # saying nothing clears nothing
    proof = [{"path": "src/net.py", "quote": "TIMEOUT_SECONDS = 60"}]
    judge(shop, "net", {"says": "waits 30 seconds", "verdict": "false", "proof": proof})
    (item,) = shop.check(CODES)
    assert (item.code, item.line) == ("false-claim", 6) and "TIMEOUT_SECONDS = 60" in item.message


def test_only_changed_words_make_a_passage_due(shop):
    judge(shop, "net", WAITS)
    judge(shop, "CLAUDE.md", WAITS, line=5)
    stamped = FACT.replace("---\nThe", "modified: 2030-01-01\n---\nThe")
    shop.remember(
        1, {"net.md": stamped.replace("retries\nthree", "retries three").replace("\n", "\r\n")}
    )
    write(shop.root, {"CLAUDE.md": RULES.replace("Be brief.", "Be kind.")})
    Vault.recheck_repo(shop.root, "net", verified="read it")
    assert states(shop) == {"verified": 2, "unreviewed": 1}

    shop.remember(1, {"MEMORY.md": INDEX.replace("three", "four")})
    write(shop.root, {"CLAUDE.md": RULES.replace("## Network", "## Calls")})
    assert states(shop) == {"due": 2, "unreviewed": 1} and not found(shop)
    assert "line 3 of MEMORY.md." in waiting(shop)["net.md", (1, 7 + 2)].reasons[0]
    assert judge(shop, "net").states[0].state == "verified"  # its receipt still counts


def test_a_stamp_with_no_receipt_verifies_nothing(shop):
    shop.remember(50, {"tea.md": "Ana drinks tea.\n"})
    assert len(Vault.recheck_repo(shop.root, ["net", "tea"], verified="read it").paths) == 2
    assert states(shop) == {"unreviewed": 4}


def test_false_words_are_followed_wherever_they_go(shop):
    judge(shop, "CLAUDE.md", false(), line=3)
    judge(shop, "net", false())
    write(shop.root, {"CLAUDE.md": RULES.replace("It retries", "\n## Retries\n\nIt retries")})
    (shop.memory / "net.md").rename(shop.memory / "calls.md")
    shop.remember(1, {"MEMORY.md": INDEX.replace("net.md", "calls.md")})
    assert [(f.path.rpartition("/")[2], f.line) for f in shop.check(CODES)] == [
        ("calls.md", 3),
        ("CLAUDE.md", 9),
    ]
    shop.commit(1, "Retry less", {"src/net.py": NET.replace("5", "3")})
    assert {code for code, _ in found(shop)} == {"evidence-changed"}
    assert not Vault.recheck_repo(shop.root, apply=True).corrected


def test_past_clears_the_warnings_on_those_words_alone(shop):
    shop.commit(90, "Add", {"src/old.py": "pass\n", "src/gone.py": "print()\n"})
    text = "Totals are in `src/old.py` and `src/gone.py`.\n"
    shop.remember(50, {"log.md": text})
    shop.commit(10, "Drop", {"src/old.py": None, "src/gone.py": None})
    assert shop.targets() == ["src/old.py", "src/gone.py"]
    assert next(iter(waiting(shop))) == ("log.md", (1, 1))
    result = judge(shop, "log", {"says": "Totals are in `src/old.py`", "verdict": "past"})
    assert result.states[0].state == "uncheckable" and shop.targets() == ["src/gone.py"]
    shop.remember(50, {"log.md": f"A new line.\n\n{text}"})
    assert shop.targets() == ["src/gone.py"]


def test_another_note_gives_a_contradiction_and_no_verdict(shop):
    shop.remember(50, {"old.md": "The client never retries.\n"})
    claim = false() | {"proof": [{"note": "old", "quote": "never retries"}]}
    assert judge(shop, "net", claim, apply=True).corrected == ()
    (item,) = shop.check(CODES)
    assert item.code == "contradiction" and "old.md says “never retries”" in item.message
    assert "false" not in states(shop) and "verified" not in states(shop)
    assert judge(shop, "net", claim | {"verdict": "true"}).rejected
    shop.remember(1, {"old.md": "The client retries.\n"})
    assert not found(shop)


def test_a_home_fact_is_held_against_the_project_that_it_names(shop, home):
    facts = {
        "named.md": "In ~/code/shop, it waits 30 seconds.\n",
        "bare.md": "It waits 30 seconds.\n",
    }
    write(memory_folder(home), facts)
    assert waiting(shop)["named.md", (1, 1)].repo == str(shop.root)
    verdicts = [{"note": name, "claims": [WAITS]} for name in facts]
    result = Vault.recheck_repo(None, verdicts=verdicts)
    assert result.accepted == 1 and "`repo`" in result.rejected[0].why
    assert Vault.recheck_repo(None, verdicts=[verdicts[1] | {"repo": "~/code/shop"}]).accepted == 1
    shop.commit(1, "Wait longer", {"src/net.py": NET.replace("30", "60")})
    assert found(shop) == [("evidence-changed", "waits 30 seconds")] * 2
    shutil.rmtree(shop.root / "src")
    shop.root.rename(home / "code/elsewhere")
    assert Vault.check_repo(home, CODES).coverage["verified"] == 0


def test_a_document_that_was_reviewed_is_watched_too(shop):
    shop.commit(9, "Notes", {"notes/plan.md": "It retries three times.\n"})
    assert judge(shop, shop.root / "notes/plan.md", false()).accepted == 1
    assert [item.path for item in shop.check(CODES)] == ["~/code/shop/notes/plan.md"]


def test_a_fact_can_be_born_verified(vault, shop):
    def remember(title, claims, **options):
        fact = {"type": "project", "body": "It waits 30 seconds.", "repo": shop.root}
        return vault.do("remember", title, claims=claims, **fact, **options)

    assert remember("Wait", [WAITS], dry_run=True).state == "verified"
    assert "verified" not in states(shop)
    assert remember("Wait", {"claims": [WAITS]}).accepted == 1
    forged = remember("Pause", [WAITS | {"proof": [{"exists": "nowhere"}]}])
    assert forged.state == "unreviewed" and forged.rejected and forged.path.exists()
    assert states(shop)["verified"] == 1


def test_a_verdict_replaces_only_one_in_its_own_place(shop):
    shop.remember(5, {"odd.md": "Use npm. It waits 30 seconds with pnpm.\n"})
    judge(shop, "odd", false("npm", "yarn"))
    later = judge(shop, "odd", WAITS | {"says": "waits 30 seconds with pnpm"})
    assert later.states[0].state == "false"


def test_a_number_that_grows_breaks_its_quote(shop):
    judge(shop, "net", WAITS)
    shop.commit(1, "Wait longer", {"src/net.py": NET.replace("30", "300")})
    assert found(shop) == [("evidence-changed", "waits 30 seconds")]
    proof = [{"path": "src/net.py", "quote": "TIMEOUT_SECONDS = 300"}]
    result = judge(shop, "net", false("30", "300") | {"proof": proof}, apply=True)
    assert result.states[0].state == "verified"


def test_search_marks_a_false_index_line(vault, shop):
    judge(shop, "net", false())
    hits = vault.do("search", "retries").hits
    assert {hit.path.rpartition("/")[2] for hit in hits if hit.stale} >= {"net.md", "MEMORY.md"}
