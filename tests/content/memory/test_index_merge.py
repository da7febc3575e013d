import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.content.memory.story import entry
from tests.soak.size import IS_LONG
from vaultkit.content.memory.entry_lines import lines_of, listed, merge_index, without_entries
from vaultkit.core.base.text import readable

FACTS = [f"fact{number}" for number in range(6)]
FILES = [f"{name}.md" for name in FACTS]
LINES = [entry(name).strip() for name in FACTS] + ["# Memory", "## More", "Prose.", "See fact1.md"]
SAVINGS = [
    lambda text: text.encode(),
    lambda text: text.replace("\n", "\r\n").encode(),
    lambda text: text.rstrip("\n").encode(),
    lambda text: text.encode("utf-8-sig"),
    lambda text: text.encode("cp1252"),
    lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
]


@st.composite
def edited(draw, base, side):
    lines = list(base)
    for number in range(draw(st.integers(0, 5))):
        place = draw(st.integers(0, len(lines)))
        move = draw(st.sampled_from(["add", "add known", "delete", "edit", "move"]))
        if move == "add":
            lines.insert(place, draw(st.sampled_from(["", f"Prose {number} by {side}"])))
        elif move == "add known":
            lines.insert(place, draw(st.sampled_from(LINES)))
        elif place < len(lines):
            line = lines.pop(place)
            if move != "delete":
                changed = f"{line} {side}" if move == "edit" else line
                lines.insert(place if move == "edit" else 0, changed)
    return lines


@st.composite
def three_indexes(draw):
    base = draw(st.lists(st.sampled_from(LINES), unique=True))
    save, save_copy = draw(st.sampled_from(SAVINGS)), draw(st.sampled_from(SAVINGS))
    texts = (base, draw(edited(base, "mirror")), draw(edited(base, "source")))
    base, mirror, source = ("".join(f"{line}\n" for line in lines) for lines in texts)
    return draw(st.sampled_from([save(base), None])), save_copy(mirror), save(source)


@settings(max_examples=20_000 if IS_LONG else 200)
@given(three_indexes())
def test_a_merge_loses_nothing_invents_nothing_and_settles(indexes):
    base, mirror, source = indexes
    merged = merge_index(base, mirror, source, FILES)
    old, ours, theirs, result = (
        set(map(readable, lines_of(index or b""))) - {""} for index in (*indexes, merged)
    )
    assert (ours | theirs) - old <= result <= ours | theirs
    assert listed(mirror) | listed(source) <= listed(merged)
    assert merge_index(source, merged, source, FILES) == merged


@given(three_indexes())
def test_a_mirror_that_only_this_machine_writes_is_a_byte_for_byte_copy(indexes):
    _, earlier, source = indexes
    merged = merge_index(earlier, earlier, source, [])
    assert merged == (earlier if lines_of(earlier) == lines_of(source) else source)


@pytest.mark.parametrize(
    "line",
    [
        "- [Tea](tea.md) — green",
        "* [Tea](./Tea.MD)",
        "1. **[Tea](tea.md)**: unlike CLAUDE.md says",
        "- ⭐ [Tea](tea.md) at four",
        "- [[tea]] — green",
        "- [Tea](tea.md) — replaces [Port](port.md)",
        "- tea.md — green",
        "- `tea.md`",
        "- Drinks: tea.md",
        "| [Tea](tea.md) | green |",
        "| tea.md | green |",
        "tea.md — green",
        "[Tea](tea.md) — green",
    ],
)
def test_an_entry_of_any_form_goes(line):
    rest = f"# Memory\r\n{entry('port')}".encode()
    assert without_entries(rest + f"{line}\n".encode(), ["tea.md"]) == rest


@pytest.mark.parametrize(
    "line",
    [
        "See tea.md first.",
        "**Never** delete tea.md",
        "2026 was the year of tea.md",
        "- Always read tea.md before a release",
        "- tea.md is out of date, so ask Ada",
        "- Follow [the rule](tea.md) before a release",
        "[Tea](tea.md) matters more than you think.",
        "## [Tea](tea.md)",
        "- [Port](port.md) — see also [Tea](tea.md)",
        "- [Tea](tea.md), [Host](host.md)",
        "- [Green](green-tea.md)",
        "```\n- [Tea](tea.md)\n```",
    ],
)
def test_prose_and_other_facts_entries_stay(line):
    index = f"# Memory\n\n{line}\n".encode()
    assert without_entries(index, ["tea.md"]) == index
