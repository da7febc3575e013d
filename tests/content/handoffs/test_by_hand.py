"""Handoffs that people and other tools wrote."""

import datetime

import pytest

from tests.content.handoffs.scene import TODAY, commit, days_ago, hand_off
from tests.support import write
from vaultkit.content.handoffs.fields import branch_of, commit_of, parse_fields
from vaultkit.core.base.dates import written_date

pytestmark = pytest.mark.usefixtures("shop")
NAME = "05_handoffs/2026-03-15-codex-tax-handoff.md"
PLAIN = """# Café tax handoff

## Repository
`/Users/ana/code/shop`

## Branch
`fix/tax` (pushed)

## Verification
41 tests pass

## Known blockers
No sandbox account

## Next steps
1. Add a refund test

2. Ship
"""
FORMS = {
    "labels": "Repo: shop\nBranch: fix/tax\nVerified: 41 tests pass\n"
    "Blocked on: No sandbox account\nNext: Add a refund test\n",
    "bold bullets": "- **Repo:** acme/shop\n- **Branch**: fix/tax @ abc1234\n"
    "- **Tested:** 41 tests pass\n- **Blockers:** No sandbox account\n"
    "- **Next step:**\n  - Add a refund test\n",
    "table": "| | |\n|---|---|\n| Remote | https://example.invalid/acme/shop |\n"
    "| Branch | fix/tax |\n| Verified | 41 tests pass |\n| Blockers | No sandbox account |\n"
    "| Next | Add a refund test |",
    "frontmatter": "---\nRepo: ~/code/shop\nbranch: fix/tax\nverified: 41 tests pass\n"
    "blockers: No sandbox account\nnext_steps:\n  - Add a refund test\n---\n",
    "invalid frontmatter": "---\nrepo: shop\nbranch: fix/tax\nverified: 41 tests pass\n"
    "blockers: No sandbox account\nnext: Add a refund test: soon\n---\n",
    "prose": "Worked in git@example.invalid:acme/shop.git today.\nBranch: `fix/tax`\n\n"
    "**Evidence**\n41 tests pass\n\nWaiting on\n---\nNo sandbox account\n\n"
    "### 3. What’s next 🚀\nAdd a refund test",
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "bom": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.encode("utf-16"),
    "stray bytes": PLAIN.encode("cp1252"),
    "blank lines": "\n\n" + PLAIN.replace("\n", " \n\n"),
    "upper case": PLAIN.replace("Next steps", "NEXT STEPS:").replace("shop", "Shop"),
    "windows path": PLAIN.replace("/Users/ana/code/", "C:\\Users\\ana\\code\\"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_facts(vault, drive, form):
    write(drive, {NAME: FORMS[form]})
    brief = vault.brief()
    assert brief.missing == ()
    for fact in ("Add a refund test", "Blockers: No sandbox account", "Verified: 41 tests pass"):
        assert fact in brief.text
    assert "written on branch fix/tax," in brief.text


@pytest.mark.parametrize(
    ("text", "is_ours"),
    [
        ("Pushed to https://example.invalid/acme/shop/pull/7.", True),
        ("Edited /home/ana/code/shop/tax.py, then lunch.", True),
        ("All in the shop repo.", True),
        ("See acme/shop for the rest.", True),
        ("Pushed to git@example.invalid:acme/shop-admin.git", False),
        ("Edited ~/code/shopping and ~/code/blog, also ~/code/blog/shop and src/shop.", False),
        ("Repo: ~/code/blog\nCopied from ~/code/shop.", False),
        ("Went to the shop.", False),
    ],
)
def test_matching_by_the_repository_or_remote_in_the_text(vault, drive, text, is_ours):
    write(drive, {NAME: f"## Wo wir stehen\n{text}\n## Weiter\nRückgabe testen\n"})
    assert ("Rückgabe testen" in vault.brief().text) == is_ours


def test_a_newer_one_that_matches_no_project_is_named(vault, drive):
    write(
        drive / "05_handoffs",
        {
            f"{days_ago(9)}-old-and-vague.md": "Did things.",
            f"{days_ago(5)}-ours.md": "Repo: shop",
            f"{days_ago(3)}-theirs.md": "Pushed to github.com/acme/blog",
            f"{days_ago(2)}-vague.md": "Did things, see /tmp/log and https://example.invalid/a/b",
            "README.md": "About handoffs",
        },
    )
    assert [w for w in vault.brief().warnings if not w.startswith("Git wins")] == [
        f"1 newer handoff matched no project: 05_handoffs/{days_ago(2)}-vague.md. "
        "Add a `Repo:` line to say which."
    ]


def test_commits_are_counted_from_its_day_when_it_names_none(vault, drive, shop):
    write(drive, {f"05_handoffs/{days_ago(3)}-a.md": "Repo: shop"})
    commit(shop, {"a": ""})
    assert "2 commits since" in vault.brief().text


def test_the_newest_is_found_in_any_case_folder_and_spelling(vault, drive):
    (drive / "05_handoffs").rename(drive / "05_Handoffs")
    files = {
        "2026-03-09-a.md": "Repo: shop\nNext: older",
        "2026/tax.MD": "Repo: shop\nDate: March 10, 2026\nNext: newer",
    }
    write(drive / "05_Handoffs", files)
    assert "(2026-03-10, " in vault.brief().text
    assert hand_off(vault).path.parent.name == "05_Handoffs"


def test_a_date_in_the_future_does_not_hide_later_handoffs(vault, drive):
    write(drive, {f"05_handoffs/{TODAY.year + 30}-01-05-a.md": "Repo: shop\nNext: typo"})
    assert "dated in the future" in vault.brief().text
    hand_off(vault, next="real")
    assert "Next: real" in vault.brief().text


def test_a_later_format_is_flagged(vault, drive):
    write(drive, {NAME: "---\ntype: handoff\nformat: 2\nrepo: shop\n---\n"})
    assert "newer vaultkit" in vault.brief().text


@pytest.mark.parametrize(
    "text",
    ["2026-3-15-x", "20260315", "2026_03_15", "15.03.2026", "3/15/2026", "15th March 2026",
     "Mar 15, 2026", "15-Mar-2026", "2026年3月15日", "2026-03-15T23:00:00-08:00"],
)  # fmt: skip
def test_date_spellings(text):
    assert written_date(text) == datetime.date(2026, 3, 15)


def test_an_ambiguous_date_is_not_guessed(vault, drive):
    write(drive, {"05_handoffs/03-04-2026-tax.md": "Repo: shop"})
    assert "03-04-2026-tax.md has no date that can be read" in vault.brief().text


def test_no_line_of_the_next_step_is_taken_for_another_field():
    steps = "- Branch: make a new one\n### Then\n```\n# Status\n```\n- Status: tell Ana"
    note = parse_fields(f"Branch: main\n## Next\n{steps}\n## Other\nx".encode())
    assert (note.get("next"), note.get("branch"), note.rest) == (steps, "main", "## Other\nx")


@pytest.mark.parametrize(
    ("text", "branch", "at"),
    [
        ("Branch: `fix/tax`, pushed to `origin`", "fix/tax", ""),
        ("## Branch\n- **fix/tax**.", "fix/tax", ""),
        ("Branch: `main` on origin\nCommit: `ABC1234` Fix tax", "main", "abc1234"),
        ("Branch: fix/tax @ abc1234", "fix/tax", "abc1234"),
        ("Branch: fix/tax at `abc1234`", "fix/tax", "abc1234"),
        ("Branch: fix/tax (forked from abc1234)", "fix/tax", ""),
        ("Branch: fix/tax (20260315)", "fix/tax", ""),
        ("Branch: not pushed yet\nCommit: none since abc1234", "", ""),
        ("Branch: same as before", "", ""),
        ("Branch: none (detached)", "", ""),
        ("Branch: n/a", "", ""),
        ("Never work on the release-2 branch. It broke at commit abc1234.", "", ""),
    ],
)
def test_only_a_field_gives_the_branch_and_the_commit(text, branch, at):
    note = parse_fields(text.encode())
    assert (branch_of(note), commit_of(note)) == (branch, at)


def test_a_branch_or_commit_in_prose_contradicts_nothing(vault, drive):
    text = "Repo: shop\n\nThe bug came in on branch old/tax, at commit abc1234."
    write(drive, {f"05_handoffs/{TODAY}-tax.md": text})
    brief = vault.brief()
    assert (brief.warnings, brief.threads[0].branch) == ((), "")
    assert "on branch old/tax" in brief.text


@pytest.mark.parametrize(
    ("blockers", "next"),
    [
        ("- Blockers or caveats:", "- Next recommended action:"),
        ("## Risks / blockers\n", "## What to do next\n"),
        ("## Blockers / Open Questions\n", "## Status & next steps\n"),
        ("**Known issues and blockers**\n", "## Next steps for Codex\n"),
    ],
)
def test_a_label_of_several_parts_is_understood_and_never_cut(vault, drive, blockers, next):
    text = f"# Tax and next steps\nRepo: shop\n\n{blockers} No account\n\n{next} Ship it\n"
    write(drive, {NAME: text})
    assert "Next: Ship it\nBlockers: No account" in vault.brief(budget=1).text
    assert "Task: Tax and next steps" in vault.brief().text


def test_an_empty_list_of_blockers_is_none(vault, drive):
    write(drive, {NAME: "---\nrepo: shop\nblockers: []\n---\n"})
    assert "Blockers: none" in vault.brief().text


def test_what_is_not_understood_is_not_called_absent(vault, drive):
    write(drive, {NAME: "Repo: shop\n## Hindernisse\nKein Konto"})
    assert "The blockers are not plainly named" in vault.brief().text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Modified: tax.py and cart.py", "Modified: tax.py and cart.py"),
        (
            "## Created\n\n- the migration\n- its test",
            "Created\n>\n> - the migration\n> - its test",
        ),
        ("Reason: the API rounds down", "Why: the API rounds down"),
        ("## Consequences\nOld orders differ", "Consequence: Old orders differ"),
        ("Branch: main (not pushed)", "Branch: main (not pushed)"),
        ("Commit: none, all in the stash", "Commit: none, all in the stash"),
        ("```\n# a log", "> ```\n> # a log"),
    ],
)
def test_no_words_drop_out_of_the_brief_unnamed(vault, drive, text, shown):
    write(drive, {NAME: f"Repo: shop\n\n{text}\n"})
    assert shown in vault.brief().text
