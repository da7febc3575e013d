"""Only a plain name gives a hand-written note's next step or blockers."""

import pytest

from tests.support import write
from vaultkit.content.handoffs.fields import parse_fields
from vaultkit.core.index.parse import title_of


def read(text):
    return parse_fields(f"# Title\n\n{text}".encode())


@pytest.mark.parametrize(
    "text",
    ["## Next\nShip", "## 7. NEXT STEPS 🚀\nShip\n## Files\na.py", "## Next step: Ship",
     "**Next steps:**\n\nShip", "Next steps\n----\nShip", "## Next\nShip\n---\nlater\n## Files",
     "Repo: shop\nNext: Ship\n---", "## Status\nHalf\n\nNext: Ship", "> **Up next:** Ship"],
)  # fmt: skip
def test_a_plain_name_gives_the_next_step(text):
    assert read(text).get("next").partition("\n")[0] == "Ship"


@pytest.mark.parametrize(
    "text",
    ["## Steps\n1. Ship", "## TODO\n- [ ] Ship", "## Next.js patterns\nShip", "## 下一步\nShip",
     "## Notes for the next session\nShip", "## Previous next steps\nShip",
     "## ~~Next steps~~\nShip", "The next step is to ship.", "```\nNext: Ship\n```",
     "## Blockers resolved\nKeys", "## Non-blocking notes\nKeys",
     "## Round 1\n### Next\nOld\n## Round 2\n### Next\nNew",
     "## 2026-03-01\n### Next steps\nOld\n## 2026-03-02\nAll done"],
)  # fmt: skip
def test_anything_else_is_left_whole_for_the_reader(text):
    note = read(text)
    assert (note.fields, note.rest) == ({}, text)


@pytest.mark.parametrize("order", [1, -1])
def test_in_a_dated_log_the_last_entry_counts(order):
    entries = [f"## Session of 2026-03-0{day}\n### Next\nStep {day}\n" for day in (1, 2)]
    note = read("".join(entries[::order]))
    assert (note.get("next"), "Step 1" in note.rest) == ("Step 2", True)


def test_a_remark_on_the_steps_stays_with_them():
    assert read("## Next steps (all done)\nShip").get("next") == "(all done)\nShip"


def test_blockers_below_the_steps_are_their_own_field():
    note = read("## Next steps\nShip\n### Blockers\nA contract")
    assert note.fields == {"next": "Ship", "blockers": "A contract"}


def test_an_open_checklist_is_not_what_was_verified():
    note = read("## Verification checklist\n- [ ] Log in\n## Verified\nThe build")
    assert note.get("verified") == "The build"
    assert "- [ ] Log in" in note.rest


def test_a_traceback_in_a_fence_hides_no_heading(vault, shop):
    traceback = '```\n  File "tax.py", line 3\n    rate(order)\n    ~~~~^^^^^^^\nKeyError\n```'
    write(shop, {"HANDOFF.md": f"# Tax\n{traceback}\n## Next steps\nFix the rate"})
    assert "\nNext: Fix the rate\n" in vault.brief().text


def test_steps_that_were_carried_out_are_quoted_and_not_ordered(vault, shop):
    text = "All finished. Nothing is left to do.\n\n## Steps\n1. Drop the old orders table"
    write(shop, {"HANDOFF.md": text})
    brief = vault.brief()
    assert "Next:" not in brief.text
    assert "> All finished. Nothing is left to do.\n>\n> ## Steps\n> 1. Drop the" in brief.text
    assert (brief.threads[0].next, "next step" in brief.missing) == ("", True)


@pytest.mark.parametrize(
    ("text", "title", "rest"),
    [
        ("# Tax #\nDone.", "Tax", "Done."),
        ("---\ntitle: Tax\n---\n# Rounding\nDone.", "Tax", "# Rounding\n\nDone."),
        ("# Next steps\nShip", "Next steps", ""),
        ("Done.", "", "Done."),
    ],
)
def test_the_title_is_the_indexs_and_another_heading_is_kept(text, title, rest):
    note = parse_fields(text.encode())
    assert (note.title, title_of(text, ""), note.rest) == (title, title, rest)
