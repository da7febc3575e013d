import pytest

from vaultkit.content.memory.fact import fact_fields
from vaultkit.content.memory.index import IndexMention, entries, past_budget


@pytest.mark.parametrize(
    ("line", "targets"),
    [
        ("- [A](a.md) — hook", ["a.md"]),
        ("- [a.md](./a.md#part) · [B](sub/b%20c.md), [[name|C]]", ["a.md", "sub/b c.md", "name"]),
        ("| File | Why |\n|---|---|\n| [A](a.md) | see `b.md`|", ["a.md", "b.md"]),
        ("- a_b.md — hook; also **c.md**.", ["a_b.md", "c.md"]),
        ("- [Tea](green tea.md)", ["green tea.md"]),
        ("- [Site](https://example.com/a.md), ~/b.md, /srv/c.md, d.mdx, *.md", []),
        ("```\n- [A](a.md)\n```\n\nText <!-- [B](b.md) c.md -->", []),
    ],
)
def test_entries(line, targets):
    assert [entry.target for entry in entries(line)] == targets


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_an_entry_has_its_line_and_title(end):
    text = end.join(["---", "a: b", "---", "# Memory", "- [Tea](tea.md)", "- oak.md"])
    assert entries(text) == [
        IndexMention(5, "tea.md", "Tea"),
        IndexMention(6, "oak.md", "oak.md", False),
    ]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("", None),
        ("a\n" * 200 + "\n\n", None),
        ("a\n" * 201, 201),
        ("a\r\n\r\n" * 101, 201),
        ("---\na: b\n---\n<!-- one\n\ntwo -->\n" + "a\n" * 201, 207),
        ("a" * 25_000 + "\n", None),
        (("я" * 106 + "\n") * 150, None),
        (("🙂" * 500 + "\n") * 30, 25),
        ("<!-- " + "b" * 30_000 + " -->\na\n", None),
        (("- [a](a.md) <!-- " + "b" * 120 + " -->\n") * 190, 177),
    ],
    ids=range(10),
)
def test_past_budget(text, line):
    assert past_budget(text) == line


@pytest.mark.parametrize(
    "block",
    [
        'name: tea\ndescription: "Fix: No"\ntype: user',
        "name: tea\ndescription: 'Fix: No'\nmetadata:\n  type: user\n  name: other",
        'name: "tea"\r\ndescription: Fix: No\r\nmetadata: \r\n  type: user\r\n  name: other',
    ],
)
def test_fields_are_the_same_flat_nested_or_invalid(block):
    expected = {"name": "tea", "description": "Fix: No", "type": "user"}
    assert fact_fields(f"---\n{block}\n---\nBody: text\n") == expected


def test_a_fact_without_frontmatter_has_no_fields():
    assert fact_fields("name: tea\n") == {}
