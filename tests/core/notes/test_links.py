"""What counts as a link in one note."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vaultkit.core.base.text import split_lines
from vaultkit.core.index.parse import parse_note
from vaultkit.core.notes import blocks
from vaultkit.core.notes.anchors import Anchors, anchors_of
from vaultkit.core.notes.links import Link, body_links, note_parts, scan_links


def targets(text):
    return [link.target for link in scan_links(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[[A]] [[B.md]] [[C|see]] ![[d.png|200]]", ["A", "B.md", "C", "d.png"]),
        ("[[__init__]] [[R&D]] [[v1.2 plan]] [[a]b]]", ["__init__", "R&D", "v1.2 plan", "a]b"]),
        ("[[ A | b ]] [[|c]] [[#Heading]] [[]]", ["A", "|c", ""]),
        ("[[a\nb]] [[c [[D]]", ["D"]),
        ("# [[A]]\n> [!note] [[B]]\n> - [[C]]", ["A", "B", "C"]),
        ("| a | b |\n|---|---|\n| [[Tea\\|t]] | [[Cut|x]] | [[Past]] |", ["Tea", "Past"]),
        ("a | [[B|no table]]", ["B"]),
        ("[t](My%20Note.md) [t](<a b.md>) [t](c.md 'Title')", ["My Note.md", "a b.md", "c.md"]),
        (
            "[t](a%23b%2F%26.md) [t](%C3%96l.md) [t](f(1).md)",
            ["a%23b%2F%26.md", "Öl.md", "f(1).md"],
        ),
        ("[t](100%.md) ![t](100%.png) [t](%FF.md) [t](a b.md) [t]()", ["100%.png"]),
        (
            "[t](https://x.y) [t](mailto:a@b) [t](./a:b.md) [[https://x.y]]",
            ["./a:b.md", "https://x.y"],
        ),
        ("[![i](i.png)](https://x.y) [![j](j.png)](N.md)", ["i.png", "N.md", "j.png"]),
        ("[two\nlines](A.md) [a [b] c](B.md) - [ ] (C.md)", ["A.md", "B.md"]),
        ("[t][r]\n\n[r]: A.md", []),
        ("\\[[A]] \\[t](B.md) \\`[[C]]`", ["C"]),
        ("```sh\n[[ -f x ]]\n```\n`[[Oak]]` ``a ` [[Elm]]`` [[Ash]]", ["Ash"]),
        ("~~~\n```\n[[A]]\n~~~\n[[B]]\n````\n```\n[[C]]", ["B"]),
        ("> ```\n> [[A]]\n\n[[B]]\n- ```\n  [[C]]\n  ```", ["B"]),
        ("text\n\n    [[Code]]\n\n- a\n\t- [[Nested]]\n\n\t\t[[Deep]]", ["Nested", "Deep"]),
        ("a ` b\n\n[[A]] ` c\n- d ` e\n- [[B]] `", ["A", "B"]),
        ("\\``[[A]]` \\`` [[B]]", ["B"]),
        ("`wrapped\n[[A]]` [[B]]", ["B"]),
        ("$[[A]]$ $$ [[B]] $$\n$$\n[[C]]\n$$\n[[D]]", ["D"]),
        ("$5 [[A]] and $6, or $5 [[B]] and 6$", ["A", "B"]),
        ("opens $$ x\n$$\n[[Hidden]]", []),
        ("> $$\n> [[A]]\n\n[[B]]", ["B"]),
        ("a <!-- [[A]] --> [[B]]\n<!--\n\n[[C]]\n-->\n[[D]]", ["B", "D"]),
        ("<div>\n[[A]]\n</div>\n\n<span>[[B]]</span> <a title='[[C]]'>", ["B"]),
        ("%% [[A]] %%\n%%\n[[B]]\n%%\n[[C]]\n```\n%%\n```\n[[D]]", ["A", "C", "D"]),
        ('---\nboss: "[[Ada]]"\nup:\n  - "[[B|b]]"\n  - "[c](C.md)"\n---\n', ["Ada", "B", "C.md"]),
        ('---\na: [[Unquoted]]\nb: "see [[Part]]"\n# "[[Comment]]"\n---\n', []),
        ('---\ndescription: Fix: the thing\na: "[[A]]"\n---\n[[B]]', ["B"]),
        ("😀 Öl\n```\n[[A]]\n```\n[[B]] \udce9 [[Caf\udce9]]", ["B", "Caf\ufffd"]),
    ],
)
def test_targets(text, expected):
    assert targets(text) == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_every_field_with_any_line_end(newline):
    text = '---\nx: 1\nup: "[[Up]]"\n---\n\x0c\u2028\n![[A#^k-2|b]]\n[c](C.md#Two%20words)'
    assert scan_links(text.replace("\n", newline)) == [
        Link("Up", None, None, "[[Up]]", 3, "property", False),
        Link("A", "^k-2", "b", "![[A#^k-2|b]]", 6, "embed", False),
        Link("C.md", "Two words", "c", "[c](C.md#Two%20words)", 7, "link", True),
    ]


@pytest.mark.parametrize(
    ("subpath", "exists"),
    [
        ("what s new", False),
        ("What's new", True),
        ("q a plans", True),
        ("What's new?#Q&A: plans", True),
        ("Q&A: plans#What's new", False),
        ("Underlined", True),
        ("In code", False),
        ("^K-2", True),
        ("^k", False),
        ("[^note]", True),
    ],
)
def test_anchors(subpath, exists):
    text = "# What's new?\n## Q&A: plans ##\nx ^k-2\n\nUnderlined\n---\n"
    text += "```\n# In code\n```\n[^note]: y"
    assert Anchors(anchors_of(blocks.prose_of(note_parts(text)[1]))).has(subpath) is exists


def texts_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=30).map("".join)


MARKDOWN = texts_of(
    *("[[A]]", "[[B|c]]", "[t](C.md)", "[", "]", "(", ")", "!", "\\", "x", "é😀", " ", "  ", "\t"),
    *("\n", "\n", "\n", "\n\n", "- ", "1. ", "> ", "#", "`", "```", "~~~", "$", "$$", "%%", "|"),
    *("-|-", "<!--", "\n<!--", "-->", "<div>", "<span>", '<a b="c>">', "</a>", "[^1]: "),
)


@settings(max_examples=600)
@given(MARKDOWN)
def test_a_link_stands_where_it_is_said_to(text):
    lines = split_lines(text)
    for link in scan_links(text):
        assert link.text.split("\n")[0] in lines[link.line - 1]
    assert scan_links(text.replace("\n", "\r\n")) == scan_links(text)


NAME = st.text(
    st.characters(categories=["L", "N", "So"], include_characters="_-.&'() "),
    min_size=1,
    max_size=12,
).filter(lambda name: name == name.strip())
FORMS = ("[[{}]]", "![[{}]]", "[[{}|x]]", "[[{}#H]]", "[x](<{}>)", "![x](<{}#^b>)")
SHOWN = (
    "{}",
    "# {}",
    "- [ ] {}",
    "> [!tip] {}",
    "**{}**",
    "1. a\n\t- {}",
    "x %% {} %%",
    "`a` {} `b`",
)
HIDDEN = ("`{}`", "```\n{}\n```", "<!-- {} -->", "$${}$$", "<div>\n{}\n</div>", "%%\n{}\n%%")


@settings(max_examples=300)
@given(st.lists(st.tuples(NAME, st.sampled_from(FORMS), st.sampled_from(SHOWN + HIDDEN))))
def test_links_are_found_in_prose_and_nowhere_else(parts):
    text = "\n\n".join(place.format(form.format(name)) for name, form, place in parts)
    assert targets(text) == [name for name, _, place in parts if place in SHOWN]


@settings(max_examples=300)
@given(st.binary(max_size=60), MARKDOWN, st.sampled_from(["a.md", "a.canvas"]))
def test_any_bytes_give_a_note_that_can_be_stored(noise, text, path):
    for data in (noise + text.encode(), b"---\n" + text.encode() + noise + b"\n---\n"):
        note = parse_note(path, data)
        assert json.dumps([note.title, note.links, note.anchors], ensure_ascii=False).encode()


@given(MARKDOWN)
def test_a_fence_hides_anything_and_no_more(text):
    fence = "~" * 100
    assert targets(f"[[Before]]\n{fence}\n{text}\n{fence}\n[[After]]") == ["Before", "After"]


@settings(max_examples=1000)
@given(MARKDOWN)
def test_skipping_the_parser_changes_nothing(text):
    body = f"\n{text}[[End]]"
    quick, parsed = (
        body_links(body, blocks._replace(body, find(body)), 0)
        for find in (blocks._commonmark_blocks, blocks._parsed_blocks)
    )
    assert quick == parsed


@pytest.mark.parametrize(
    "piece",
    [
        *("[", "[[a", "[a](", "[a](b '", "](", "$a ", "` `` ", "x<!--", "<a b='", "> ", "\n$$\n"),
        *("^a", "\\``a", "\\```a"),
    ],
)
def test_a_long_run_of_openers_ends(piece):
    """Quadratic time would take minutes here."""
    assert targets("[[First]]\n\n" + piece * 100_000) == ["First"]
