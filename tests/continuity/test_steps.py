"""The next step is known by the form and place of a section, as well as by its heading."""

import pytest

from vaultkit.continuity.fields import parse_note


def step(text, title="Title"):
    return parse_note(f"# {title}\n\n{text}".encode()).get("next")


@pytest.mark.parametrize("heading", ["Roadmap", "Steps", "Notes for the next agent", "计划"])
@pytest.mark.parametrize(
    "text", ["- [ ] Refunds", "1. **Add** refunds\n2. The form", "Fix the tax.", "- Revisar el IVA"]
)
def test_a_weak_heading_counts_above_things_to_do(heading, text):
    assert step(f"## {heading}\n{text}") == text


@pytest.mark.parametrize(
    "text", ["- Refunds\n- Coupons", "The shop grows.", "- Regular users\n- `run.py` is slow"]
)
def test_a_weak_heading_above_anything_else_is_only_a_guess(text):
    note = parse_note(f"## Roadmap\n{text}".encode())
    assert (note.get("next"), note.guesses["next"]) == ("", f"Roadmap\n{text}")


@pytest.mark.parametrize("heading", ["How to resume", "Kickoff prompt", "In progress", "再開手順"])
@pytest.mark.parametrize("text", ["- Refunds", "```\nmake refunds\n```", "> Refunds, please"])
def test_a_likely_heading_needs_only_a_list_a_prompt_or_commands(heading, text):
    assert step(f"## {heading}\n{text}") == text
    assert step(f"## {heading}\nThe shop grows.") == ""


def test_orders_under_a_heading_on_another_subject_are_no_step():
    assert step("## Deployment\n1. Run make\n2. Push\n## Acceptance\n- [ ] Tax is right") == ""


def test_orders_do_not_outweigh_a_plainer_heading():
    assert step("## Follow-ups\n1. Fix the logo\n## Next sprint\nRefunds") == "Refunds"


@pytest.mark.parametrize(
    "items", ["- [x] Tax\n- [x] Cart", "1. ✅ Tax\n2. ~~Cart~~", "1. `AGENTS.md`\n2. Read the spec"]
)
def test_finished_work_and_a_reading_list_are_no_steps(items):
    assert step(f"## Start here\n{items}\n## Still missing\nRefunds") == "Refunds"


@pytest.mark.parametrize(
    "heading",
    ["Next steps (done)", "~~Next steps~~", "What the next task needs to know", "Left sidebar",
     "Files for the next phase", "Remaining risks", "下次先读"],
)  # fmt: skip
def test_more_that_is_no_next_step(heading):
    assert step(f"## {heading}\nWords") == ""


@pytest.mark.parametrize(
    "heading",
    ["Phase 1 done — next steps", "Next, once the import is finished", "Do these first",
     "Status: next steps", "What isn't done", "ขั้นตอนถัดไป", "Következő lépések", "Tasques pendents"],
)  # fmt: skip
def test_more_headings_of_a_next_step(heading):
    assert step(f"## {heading}\nShip") == "Ship"


def test_the_subject_in_a_heading_is_kept():
    text = "## Priority 1 — Fix the tax\nIt rounds.\n## Priority 2 — Add refunds\nBy card."
    assert step(text) == "Fix the tax\nIt rounds.\n\nAdd refunds\nBy card."


@pytest.mark.parametrize(
    "text",
    ["Still to do before the release:\n\n- Ship", "NEXT STEPS\n\n- Ship", "**Still open:**\n- Ship",
     "WORK THAT REMAINS\n-----\n- Ship", "> **Best next move:** - Ship", "Pendiente: - Ship",
     "**Next step (once Ana has looked at the pull request again):** - Ship"],
)  # fmt: skip
def test_other_ways_to_set_the_steps_apart(text):
    assert step(f"Words.\n\n{text}") == "- Ship"


@pytest.mark.parametrize(
    "text",
    ["Open:\n- The page", "**Task:** Tax", "| pending | Not yet paid |",
     "Some orders are pending for a day, in which case this happens:\n- A mail is sent"],
)  # fmt: skip
def test_what_is_no_label_of_the_steps(text):
    assert step(text) == ""


def test_a_step_within_another_subject_yields_to_the_notes_own():
    text = "## Hosting\n### DNS\n**Next step:** Renew\n## Open items\nRefunds"
    assert step(text) == "Refunds"


def test_a_section_is_taken_whole_when_a_part_is_plainer():
    text = "Refunds\n### First steps\nThe form"
    assert step(f"## Next session\n{text}") == text


@pytest.mark.parametrize("order", [1, -1])
def test_in_a_numbered_log_the_last_session_counts(order):
    entries = [f"## Session {number}\n### Next\nStep {number}\n" for number in (9, 10)]
    assert step("".join(entries[::order])) == "Step 10"


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_entries_on_one_day_the_order_of_the_log_tells_the_later(order):
    entries = [f"## 2026-03-0{day}\n### Next\nStep {n}\n" for n, day in enumerate((1, 2, 2))]
    assert step("".join(entries[::order])).startswith("Step 2")


def test_a_deadline_does_not_outdate_the_notes_steps():
    text = "## Next steps\nShip\n## Left for the launch (2026-05-01)\nAds"
    assert step(text, title="Handoff 2026-03-01") == "Ship"


def test_a_title_yields_to_the_section_that_has_the_steps():
    assert step("## Done\nTax\n## To do\nShip", title="Next session") == "Ship"
    assert step("Ship\n## Why\nIt is late", title="Next session").startswith("Ship")


def test_under_a_title_that_looks_ahead_any_section_may_hold_the_steps():
    text = "## Background\nTax is in.\n## Refunds\n- [ ] The form"
    assert step(text, title="Plan for the next session") == "Refunds\n- [ ] The form"
    assert step(text) == ""


@pytest.mark.parametrize(
    "sentence",
    ["The next step is to add\nrefunds.", "Next: refunds.", "**Next gate:** refunds.",
     "The next session should add refunds.", "下一步是退款。"],
)  # fmt: skip
def test_a_sentence_can_state_the_step(sentence):
    opening = "The tax on each line of an order is rounded once now."
    assert step(f"## Summary\n{opening} {sentence}\n\nMore.") == sentence


@pytest.mark.parametrize(
    "text",
    ["## History\nThe next step is tax.", "```\nThe next step is tax.\n```",
     "The wizard shows the next step on a click."],
)  # fmt: skip
def test_what_states_no_step(text):
    assert step(text) == ""


def test_the_open_boxes_of_a_half_ticked_list_are_the_steps():
    assert step("## Progress\n- [x] Tax\n- [ ] Refunds\n- [ ] Ads") == "- [ ] Refunds\n- [ ] Ads"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Roadmap\n- [ ] Add coupons", "Add refunds"),
        ("The next step is to add coupons.", "Add refunds"),
        ("## Next steps\nAdd coupons", "Add coupons"),
    ],
)
def test_a_step_in_the_properties_gives_way_only_to_a_plain_heading(text, expected):
    note = parse_note(f"---\nnext: Add refunds\n---\n# Title\n\n{text}".encode())
    assert note.get("next") == expected
    assert "coupons" in note.get("next") + note.rest


def test_a_colon_after_the_bold_words_have_ended_makes_no_label():
    assert step("- **Pending jobs** go to worker:2") == ""
    assert step("**Pending jobs** (for Monday): add refunds") == "add refunds"


@pytest.mark.parametrize(
    "files",
    ["- `src/cart.py` — the basket\n- `docs/`: the manual", "1. **`cart.py`**\n2. `tax.py`",
     "| Path | Holds |\n|---|---|\n| `cart.py` | The basket |"],
)  # fmt: skip
def test_a_list_of_files_is_no_step(files):
    assert step(f"## Start here\n{files}") == ""
    assert step(f"## Next steps and layout\n{files}\n## Next sprint\nRefunds") == "Refunds"


@pytest.mark.parametrize("text", ["- `cart.py` — add refunds", "- `cart.py` rounds twice"])
def test_work_on_a_file_is_a_step(text):
    assert step(f"## Next session\n{text}") == text


@pytest.mark.parametrize(
    "heading",
    ["How to start from scratch", "What to do if the disk fills", "Review queue widget",
     "What remains (left out by design)", "What you are not asked to do", "保留项"],
)  # fmt: skip
def test_guides_features_and_work_that_is_ruled_out_are_no_steps(heading):
    assert step(f"## {heading}\n- The shop") == ""


@pytest.mark.parametrize(
    "heading",
    ["What needs building", "Work items", "Really open (partly blocked)", "Suggested build order",
     "Refunds (do this)", "Decisions needed", "下一窗口要求", "依頼内容"],
)  # fmt: skip
def test_headings_that_hand_out_work(heading):
    assert step(f"## {heading}\n- Refunds") == "- Refunds"


@pytest.mark.parametrize("heading", ["FAQ", "Troubleshooting", "Changelog", "Entry template"])
def test_reference_gives_no_step_and_no_blocker(heading):
    text = f"## {heading}\nThe next step is tax.\n### Next\nAds\n### Blockers\nThe bank"
    note = parse_note(f"# Title\n{text}".encode())
    assert (note.get("next"), note.get("blockers")) == ("", "")


def test_a_chinese_sentence_with_a_colon_is_no_label():
    assert step("- 购物车页面的下一步按钮变灰：库存不足时") == ""
    assert step("- 建议的下一步：退款") == "退款"


@pytest.mark.parametrize("label", ["Próxima sesión", "Prochaine session", "Nächste Session"])
def test_the_next_session_is_a_label_in_other_languages(label):
    assert step(f"{label}: refunds") == "refunds"


def test_a_line_can_lead_into_commands():
    assert step("Next useful check:\n\n```\nmake tax\n```") == "```\nmake tax\n```"


@pytest.mark.parametrize(
    "text", ["- files the next agent must leave alone", "The next agent should read the manual."]
)
def test_a_sentence_on_background_states_no_step(text):
    assert step(text) == ""


def test_steps_for_some_occasion_yield_to_the_notes_own():
    occasion = "## First steps after a restore\nReindex"
    assert step(f"{occasion}\n## Next steps\nRefunds") == "Refunds"
    assert step(occasion) == "Reindex"


def test_the_last_entry_of_a_log_counts_however_it_is_set_out():
    text = "## 2026-03-01\n### Next\nTax\n## 2026-03-02\n### Next\nAds\n## Later\n**Next**\nRefunds"
    assert step(text) == "Refunds"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Tuesday — the import was blocked\nIt runs now.", ""),
        ("| Blocker | Remedy |\n|---|---|\n| Tax | Rounded |", ""),
        ("Mark such work with\n`BLOCKED: reason` in the list.", ""),
        ("## Shop — two blockers\nThe bank", "The bank"),
        ("| Field | Value |\n|---|---|\n| Blocker | The bank |", "The bank"),
    ],
)
def test_a_mention_of_blocking_is_no_blocker(text, expected):
    assert parse_note(f"# Title\n\n{text}".encode()).get("blockers") == expected


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("Left half", ""),
        ("Left for Monday", "Refunds"),
        ("Fora de escopo neste ciclo", ""),
        ("Neste økt", "Refunds"),
    ],
)
def test_a_word_with_another_meaning_announces_no_step(heading, expected):
    assert step(f"## {heading}\nRefunds") == expected
