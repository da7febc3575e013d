"""Headings are read by their sense."""

import pytest

from vaultkit.continuity.fields import parse_note


def read(text):
    return parse_note(f"# Title\n\n{text}".encode())


@pytest.mark.parametrize(
    "heading",
    ["Next Recommended API Steps", "7. What needs to be done tomorrow", "Open items",
     "Where to pick this up", "Pending tasks (not started)", "✅ Próximos passos", "下一步"],
)  # fmt: skip
def test_a_next_step(heading):
    assert read(f"## Background\nOld\n## {heading}\nShip\n## Files\na.py").get("next") == "Ship"


@pytest.mark.parametrize(
    "heading",
    ["Next.js patterns", "Notes for the next session", "Follow-ups, all complete",
     "Previous next steps", "What not to do first", "Check `pending_jobs`", "Roadmap"],
)  # fmt: skip
def test_what_is_no_next_step(heading):
    note = read(f"## {heading}\nWords")
    assert (note.get("next"), note.rest) == ("", f"## {heading}\nWords")


def test_the_plainest_heading_wins_and_the_others_are_kept():
    note = read("## Remaining work\nPolish\n## Next steps\nShip\n### Blocked on legal\nA contract")
    assert (note.get("next"), note.get("blockers")) == ("Ship", "A contract")
    assert note.rest == "## Remaining work\nPolish"


@pytest.mark.parametrize("order", [1, -1])
def test_in_a_log_only_the_last_sessions_steps_count(order):
    entries = [f"## Session of 2026-03-0{day}\n### Next\nStep {day}\n" for day in (1, 2)]
    assert read("".join(entries[::order])).get("next") == "Step 2"


def test_an_open_checklist_is_not_what_was_verified():
    note = read("## Verification checklist\n- [ ] Log in\n## Already verified by me\nThe build")
    assert note.get("verified") == "The build"
    assert "- [ ] Log in" in note.rest


@pytest.mark.parametrize("order", [1, -1])
def test_a_new_entrys_steps_beat_an_old_entrys_plainer_heading(order):
    entries = ["## 2026-03-01\n### Next steps\nOld\n", "## 2026-03-02\n### Not done\nNew\n"]
    assert read("".join(entries[::order])).get("next") == "New"


def test_an_undated_entry_is_as_old_as_the_one_above_it():
    log = "## 2026-03-02\n### Left\nNew\n## 2026-03-01\nWork\n## Session 7\n### Next\nOld"
    assert read(log).get("next") == "New"


def test_a_date_in_a_weak_heading_does_not_make_it_the_next_step():
    assert read("## Next step\nShip\n## Queue order (2026-03-02)\nBy age").get("next") == "Ship"


def test_the_notes_own_steps_beat_those_of_one_of_its_parts():
    assert read("## Round 1\n### Next steps\nOld\n## Next steps\nNew").get("next") == "New"


def test_a_heading_that_points_to_the_steps_is_not_them():
    assert read("## Summary (see next steps)\nHalf\n## Next\nShip").get("next") == "Ship"


@pytest.mark.parametrize(
    ("field", "text"),
    [("next", "## Nächste Schritte\nX"), ("next", "## הצעדים הבאים\nX"), ("next", "下一步：X"),
     ("next", "- **Próximo passo:** X"), ("blockers", "## Блокеры\nX"),
     ("blockers", "Bloqueos: X"), ("blockers", "## Where I am stuck\nX")],
)  # fmt: skip
def test_other_languages_and_wordings(field, text):
    assert read(text).get(field) == "X"


@pytest.mark.parametrize(
    "heading",
    [
        "Cleanup (nicht blockierend)",
        "Non-blocking notes",
        "Blocker resolved: keys",
        "Stuck signals",
    ],
)
def test_what_is_no_blocker(heading):
    assert read(f"## {heading}\nWords").get("blockers") == ""
