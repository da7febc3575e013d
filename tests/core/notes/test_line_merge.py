import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vaultkit.core.notes.merge import merge_lines


def merged(base, ours, theirs, *options):
    texts = (
        "".join(f"{word}\n" for word in text.split()).encode() for text in (base, ours, theirs)
    )
    result = merge_lines(*texts, *options)
    return None if result is None else " ".join(result.decode().split())


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("a", "a mine", "a other", "a other mine"),
        ("a", "a same", "a same", "a same"),
        ("a line1", "a line1-edited", "a line1 new", "a line1-edited new"),
        ("a gone", "a", "a gone new", "a new"),
        ("a b", "[[x]] a b", "a b [[x]]", "[[x]] a b"),
        ("a", "a 2026-01-01", "a 2026-02-01", "a 2026-01-01 2026-02-01"),
        ("a [[s1]]", "a [[s2]]", "a", "a [[s2]]"),
        ("a [[s1]]", "a [[s2]]", "a [[s3]]", "a [[s3]] [[s2]]"),
        ("a [[s1]]", "a [[s1]]-edited", "a", None),
        ("a line", "a line-mine", "a line-other", None),
        ("a line", "a", "a line-other", None),
    ],
)
def test_the_rules(base, ours, theirs, expected):
    assert merged(base, ours, theirs) == expected


def test_a_paragraph_that_both_added_is_there_once():
    base, theirs = b"a\n\nb\n\nc\n", b"a\n\nb\n\nnew\n\nc\n"
    for ours in (b"mine\n" + theirs, theirs + b"mine\n", b"mine\n" + theirs + b"mine\n"):
        assert merge_lines(base, ours, theirs) == merge_lines(base, theirs, ours) == ours


def test_a_new_month_from_both_sides_is_one_heading():
    base, month = "## April\n- [[a]]\n{}\n## Topics\n", "\n## May\n"
    early, late = "- [[2026-05-01]]\n", "- [[2026-05-02]]\n"
    ours, theirs = "mine\n" + base.format(month + early), base.format(month + late)
    result = merge_lines(*(text.encode() for text in (base.format(""), ours, theirs)))
    assert result.decode() == "mine\n" + base.format(month + early + late)


@pytest.mark.parametrize("after", ["", "\n## Topics\n"])
@pytest.mark.parametrize(
    "block",
    [
        "\n### {month}\n\n- [[2026-0{n}-01]]\n",
        "\n### {month}\n| Note | By |\n|-|-|\n| [[2026-0{n}-01]] | |\n",
        "\n**{month}**\nstatus: open\n- [[2026-0{n}-01]]\n- [[Tax]]\n",
        "- {month}\n  - [[2026-0{n}-01]]\n  - status: open\n",
    ],
)
def test_each_sides_block_stays_whole_and_in_date_order(block, after):
    early, late = (block.format(month=month, n=n) for n, month in ((2, "Feb"), (3, "Mar")))
    base, ours, theirs, both = (
        f"### Jan\n- [[2026-01-01]]\n{new}{after}".encode()
        for new in ("", early, late, early + late)
    )
    assert merge_lines(base, ours, theirs) == merge_lines(base, theirs, ours) == both


def test_two_code_blocks_are_not_interleaved():
    ours, theirs = (b"\n```\n%b\n```\n" % code for code in (b"mine", b"other"))
    assert merge_lines(b"a\n", b"a\n" + ours, b"a\n" + theirs) == b"a\n" + theirs + ours


def test_one_link_added_under_two_headings_stays_under_both():
    page, link = b"# Pinned\n%b# Money\n%b", b"- [[Tax]]\n"
    sides = (page % (b"", b""), page % (link, b""), page % (b"", link))
    assert merge_lines(*sides) == page % (link, link)


def test_both_versions_of_a_line_can_be_kept():
    assert merged("a line", "a line-1", "a line-2", "keep-both") == "a line-1 line-2"


def test_our_encoding_and_line_ends_stay():
    ours = "a\r\nmine\r\nb".encode("utf-8-sig")
    assert merge_lines(b"a\nb\n", ours, b"a\nb\nnew\n") == ours + b"\r\nnew"


@st.composite
def sides(draw):
    """A base, and two sides that add anywhere but edit and delete only lines of their own."""
    base = [f"line-{n}-{'abcdefghijklmnop'[n] * 12}" for n in range(draw(st.integers(0, 12)))]
    changed = {"ours": [], "theirs": []}
    expected = []
    for number in range(len(base) + 1):
        for side, lines in changed.items():
            new = [
                f"{side.upper()}{number}.{n}" for n in range(draw(st.sampled_from([0, 0, 1, 2])))
            ]
            lines += new
            expected += new
        if number < len(base):
            owner = draw(st.sampled_from(list(changed)))
            line = base[number]
            fate = draw(st.sampled_from([[line], [line], [f"{line}!"], []]))
            for side, lines in changed.items():
                lines += fate if side == owner else [line]
            expected += fate
    return *(" ".join(lines) for lines in (base, *changed.values())), expected


@settings(max_examples=300)
@given(sides())
def test_changes_to_different_lines_all_apply_once(case):
    base, ours, theirs, expected = case
    result = merged(base, ours, theirs)
    assert sorted(result.split()) == sorted(expected)
    assert sorted(merged(base, theirs, ours).split()) == sorted(expected)
    # A landing that was cut short is merged again. A refusal leaves the file as it is.
    assert merged(base, result, theirs) in (result, None)


LINES = st.lists(
    st.sampled_from(["a", "b", "c", "[[x]]", "[[y]]", "long-line", "long-line!", "**A**", "**B**"])
)


@settings(max_examples=300)
@given(LINES, LINES, LINES)
def test_no_new_line_is_lost_and_none_is_invented(base, ours, theirs):
    result = set(merged(*map(" ".join, (base, ours, theirs)), "keep-both").split())
    assert {*ours, *theirs} - {*base} <= result <= {*ours, *theirs}
