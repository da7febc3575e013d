"""The one reading of a note's headings and code blocks."""

import pytest

from vaultkit.core.notes.outline import CodeBlock, Outline

NOTE = """\
---
# a comment in YAML
title: Café
---
# 日本語 😀

Intro
## Setup ##
```python
# a comment
    ~~~~^^
```
### C#
Next steps
----------
- one
"""


def texts(note: str, *, bold_headings: bool = False) -> list[str]:
    return [heading.text for heading in Outline(note, bold_headings=bold_headings).headings]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_headings_and_code_have_the_line_numbers_of_the_file(newline: str) -> None:
    outline = Outline(NOTE.replace("\n", newline))

    assert outline.body_start == 4
    assert [(h.level, h.text, h.line, h.start, h.end) for h in outline.headings] == [
        (1, "日本語 😀", 4, 5, 16),
        (2, "Setup", 7, 8, 13),
        (3, "C#", 12, 13, 13),
        (2, "Next steps", 13, 15, 16),
    ]
    assert outline.code_blocks == [CodeBlock(8, 12, "python")]
    assert [n for n in range(16) if outline.is_code(n)] == [8, 9, 10, 11]
    assert outline.section(outline.headings[-1]) == "- one"


def test_a_line_knows_the_headings_over_it() -> None:
    outline = Outline(NOTE)

    assert [heading.text for heading in outline.headings_over(9)] == ["Setup", "日本語 😀"]
    assert outline.headings_over(2) == []
    assert outline.heading_at(7) is outline.headings[1]
    assert outline.heading_at(8) is None


@pytest.mark.parametrize(
    "block",
    [
        "````\n```\n# no\n```\n````",
        "~~~\n# no\n**no**\n~~~",
        "    # no",
        "<!--\n# no\n-->",
        "%%\n# no\n**no**\n%%",
        "> # no",
        "- item\n  # no",
        "#no",
    ],
)
def test_what_only_looks_like_a_heading_is_none(block: str) -> None:
    assert texts(f"{block}\n\n# Yes", bold_headings=True) == ["Yes"]


def test_a_bold_line_is_a_heading_only_on_request() -> None:
    note = "# A\n**Next:**\n- one\n\n**a** and **b**\n\n**B**\n---\n"

    assert texts(note) == ["A", "**B**"]
    assert texts(note, bold_headings=True) == ["A", "Next:", "**B**"]


def test_code_is_found_in_a_list_and_without_a_closing_fence() -> None:
    outline = Outline("- run\n  ```sh\n  make\n  ```\n\ntext\n\n    indented\n\n```\nopen")

    assert outline.code_blocks == [
        CodeBlock(1, 4, "sh"),
        CodeBlock(7, 8, None),
        CodeBlock(9, 11, ""),
    ]


@pytest.mark.parametrize("note", ["", "\n", "---\na: b\n---"])
def test_a_note_without_a_body_has_no_structure(note: str) -> None:
    assert (Outline(note).headings, Outline(note).code_blocks) == ([], [])
