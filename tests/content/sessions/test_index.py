"""Where a session's line goes in the index, and how it is written."""

import datetime
import random
from functools import reduce

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import write
from vaultkit.content.sessions.entry import Session
from vaultkit.content.sessions.index import Index
from vaultkit.content.sessions.linking import link_sessions
from vaultkit.core.base.config import Settings
from vaultkit.core.base.text import decode, split_lines
from vaultkit.core.git.draft import Draft
from vaultkit.core.index.resolve import Resolver
from vaultkit.core.notes.links import scan_links
from vaultkit.core.notes.merge import merge_lines
from vaultkit.core.notes.names import slugify

A, B, NEW = "2026-04-01-a", "2026-04-09-b", "2026-04-20-new"


def added(text, day="2026-04-20", title="New", index="Index.md", others=()):
    session = Session(
        f"05-Sessions/{day}-{slugify(title)}.md", title, datetime.date.fromisoformat(day)
    )
    notes = [index, f"05-Sessions/{A}.md", f"05-Sessions/{B}.md", session.path, *others]
    data = text if isinstance(text, bytes) else text.encode()
    after = Index(index, data, Resolver(notes), Settings(index=index)).with_session(session).data
    return after if isinstance(text, bytes) else after.decode()


# Lines that start with ">>" are the ones that must be added.
CASES = {
    "oldest first, any language": f"## Сессии\n- [[{A}]]\n- [[{B}]]\n>>- [[{NEW}]]\n\n## Иное\n",
    "after continuation lines": (
        f"- [[{A}]]\n- [[{B}]]\n  more words\n  - a detail\n>>- [[{NEW}]]\n\nEnd.\n"
    ),
    "newest first": f"# Log\n\n>>- [[{NEW}]]\n- [[{B}]]\n- [[{A}]]\n",
    "newest first, said in words": f"Newest first.\n\n>>- [[{NEW}]]\n- [[{A}]]\n",
    "marker, path and label": f"* [[05-Sessions/{A}|Label]]\n>>* [[05-Sessions/{NEW}|New]]\n",
    "dated label": f"- [[{A}|2026-04-01 – Old]]\n>>- [[{NEW}|2026-04-20 – New]]\n",
    "summary after the link": f"- [[{A}]] — Old work\n>>- [[{NEW}]] — New\n",
    "date after the link": f"- [[{A}]] — 2026-04-01\n>>- [[{NEW}]] — 2026-04-20\n",
    "after a daily note's title": (
        f"- [[2026-04-01-Wednesday]] — Wednesday, April 01, 2026\n>>- [[{NEW}]] — New\n"
    ),
    "date before the link": f"- 01.04.2026: [[{A}]]\n>>- 20.04.2026: [[{NEW}]]\n",
    "date and words before the link": f"- 2026-04-01 | Old | [[{A}]]\n>>- 2026-04-20 | [[{NEW}]]\n",
    "bold link": f"- **[[{A}]]**: Old\n>>- **[[{NEW}]]**: New\n",
    "markdown link": f"- [Label](05-Sessions/{A}.md)\n>>- [New](05-Sessions/{NEW}.md)\n",
    "numbered": f"1. [[{A}]]\n2. [[{B}]]\n>>3. [[{NEW}]]\n",
    "loose list": f"- [[{A}]]\n\n- [[{B}]]\n>>\n>>- [[{NEW}]]\n",
    "nested": f"- Sessions\n\t- [[{A}]]\n>>\t- [[{NEW}]]\n- Other\n",
    "callout": f"> [!note] Sessions\n> - [[{A}]]\n>>> - [[{NEW}]]\n\nEnd.\n",
    "bare lines": f"## Log\n[[{A}]]\n[[{B}]]\n>>[[{NEW}]]\n",
    "bare lines over a rule": f"## Log\n[[{A}]]\n[[{B}]]\n>>[[{NEW}]]\n---\nEnd.\n",
    "table": (
        "| Date | Session | Summary | Status |\n|---|---|---|---|\n"
        f"| 2026-04-01 | [[{A}]] | Old work | done |\n>>| 2026-04-20 | [[{NEW}]] | New | |\n"
    ),
    "table with labels": (
        f"| Day | Note |\n|-|-|\n| 2026-04-01 | [[{A}\\|Old]] |\n"
        f">>| 2026-04-20 | [[{NEW}\\|New]] |\n"
    ),
    "this month's heading": (
        f"### March 2026\n- [[2026-03-01-x]]\n\n### April 2026\n- [[{A}]]\n>>- [[{NEW}]]\n"
    ),
    "a new month": (
        "## Sessions\n\n### February 2026\n- [[2026-02-01-x]]\n\n### March 2026\n"
        f"- [[2026-03-01-y]]\n>>\n>>### April 2026\n>>- [[{NEW}]]\n\n## Topics\n"
    ),
    "a new month, newest first": (
        f">>## 2026-04\n>>\n>>- [[{NEW}]]\n>>\n## 2026-03\n\n- [[2026-03-01-y]]\n\n"
        "## 2026-02\n\n- [[2026-02-01-x]]\n"
    ),
    "a new month in German": (
        f"## März 2026\n- [[2026-03-01-y]]\n>>\n>>## April 2026\n>>- [[{NEW}]]\n"
    ),
    "a day's heading, without its own words": (
        f"### 2026-04-01 Outage\n- [[{A}]]\n>>\n>>### 2026-04-20\n>>- [[{NEW}]]\n"
    ),
    "weekdays and ordinals": (
        f"## Wednesday, April 1st\n- [[{A}]]\n>>\n>>## Monday, April 20th\n>>- [[{NEW}]]\n"
    ),
    "a count in the heading": (
        f"**March 2026 (7 notes)**\n- [[2026-03-01-y]]\n>>\n>>**April 2026**\n>>- [[{NEW}]]\n"
    ),
    "a title with a date": f"# Index (updated 2026-04-01)\n- [[{A}]]\n>>- [[{NEW}]]\n",
    "of two lists, the newer": f"## Week 14\n- [[{A}]]\n## Week 15\n- [[{B}]]\n>>- [[{NEW}]]\n",
    "another kind of session": f"## Session cookies\n## Sessions\n>>\n>>- [[{NEW}]] — New\n",
    "the file's name as label": f"- [{A}.md]({A}.md)\n>>- [{NEW}.md]({NEW}.md)\n",
    "struck through": f"- ~~[[{A}]]~~\n>>- [[{NEW}]]\n",
    "in brackets": f"- ([[{A}]])\n>>- ([[{NEW}]])\n",
    "prose above the list": f"Start at [[{B}]] if new.\n\n- [[{A}]]\n>>- [[{NEW}]]\n",
    "the list with most": (
        f"## Pinned\n- [[{B}]]\n\n## All\n- [[{A}]]\n- [[{B}]]\n>>- [[{NEW}]]\n\n## End\n"
    ),
    "only in a fence": f"```\n- [[{A}]]\n```\n>>\n>>## Sessions\n>>\n>>- [[{NEW}]] — New\n",
    "an empty heading": f"## Sessions\n>>\n>>- [[{NEW}]] — New\n\n## Topics\n",
    "no heading": f"# Index\n>>\n>>## Sessions\n>>\n>>- [[{NEW}]] — New\n",
    "an empty file": f">>## Sessions\n>>\n>>- [[{NEW}]] — New\n",
    "an unclosed fence": f">>## Sessions\n>>\n>>- [[{NEW}]] — New\n>>\n```\ncode\n",
    "back-dated": f"- [[{A}]]\n>>- [[{NEW}]]\n- [[2026-05-01-z]]\n",
    "back-dated, newest first": f"- [[2026-05-01-z]]\n>>- [[{NEW}]]\n- [[{A}]]\n",
    "older than all": f">>- [[{NEW}]]\n- [[2026-05-01-y]]\n- [[2026-05-02-z]]\n",
}


def before_and_after(case):
    lines = case.splitlines(keepends=True)
    before = "".join(line for line in lines if not line.startswith(">>"))
    return before, "".join(line.removeprefix(">>") for line in lines)


@pytest.mark.parametrize("name", CASES)
def test_the_entry_follows_the_index(name):
    before, after = before_and_after(CASES[name])
    assert added(before) == after


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: b"\xfe\xff" + text.replace("\n", "\r\n").encode("utf-16-be"),
        lambda text: text.rstrip("\n").encode(),
    ],
    ids=["crlf", "cr", "bom", "utf-16", "utf-16-be", "no final newline"],
)
def test_the_way_that_the_file_is_saved_is_kept(save):
    for name in CASES.keys() - {"an empty file"}:
        before, after = before_and_after(CASES[name])
        if before.count("\n") > 1:
            assert added(save(before)) == save(after), name


@pytest.mark.parametrize("name", CASES)
def test_a_backfill_gives_the_same_lines_as_one_session_at_a_time(tmp_path, name):
    days = ["2026-01-03", "2026-04-02", "2026-04-05", "2026-04-20", "2026-05-07", "2026-05-08"]
    days = [datetime.date.fromisoformat(day) for day in (*days, "2026-05-09", "2027-01-01")]
    sessions = [Session(f"05-Sessions/{day}-new.md", "New", day) for day in days]
    notes = [f"05-Sessions/{A}.md", f"05-Sessions/{B}.md", *(s.path for s in sessions)]
    write(
        tmp_path / "v", {"Index.md": before_and_after(CASES[name])[0], **dict.fromkeys(notes, "")}
    )
    together, singly = Draft(tmp_path / "v"), Draft(tmp_path / "v")
    assert link_sessions(together, Settings(), sessions) == []
    for session in sessions:
        link_sessions(singly, Settings(), [session])
    assert together.files["Index.md"].decode() == singly.files["Index.md"].decode()


def backfill(root, text, days):
    """Return a draft with an index, and a session for each day. None gives an undated one."""
    sessions = [Session(f"05-Sessions/{day}-{n}.md", "New", day) for n, day in enumerate(days)]
    notes = [f"05-Sessions/{A}.md", f"05-Sessions/{B}.md", *(s.path for s in sessions)]
    return Draft(write(root, {"Index.md": text, **dict.fromkeys(notes, "")})), sessions


LARGE_CASES = {name: before_and_after(case)[0] for name, case in CASES.items()} | {
    "a heading for each day": f"## 2026-04-01\n- [[{A}]]\n\n## 2026-04-09\n- [[{B}]]\n",
    "the newest day first": f"## 2026-04-09\n- [[{B}]]\n## 2026-04-01\n- [[{A}]]\n",
}


@pytest.mark.parametrize("name", sorted(LARGE_CASES.keys() - {"numbered"}))
def test_a_backfill_over_years_needs_few_scans_and_gives_the_same_lines(
    tmp_path, monkeypatch, name
):
    chance, first = random.Random(name), datetime.date(2025, 10, 1)
    days = sorted(first + datetime.timedelta(chance.randrange(500)) for _ in range(40))
    singly, sessions = backfill(tmp_path / "v", LARGE_CASES[name], [*days, *[None] * 12])
    for session in sessions:
        link_sessions(singly, Settings(), [session])

    scans, scan = [], Index.at
    monkeypatch.setattr(Index, "at", lambda *given: scans.append(1) or scan(*given))
    together = Draft(tmp_path / "v")
    assert link_sessions(together, Settings(), sessions) == []
    assert together.files["Index.md"].decode() == singly.files["Index.md"].decode()
    assert len(scans) <= 10


@pytest.mark.parametrize("name", sorted(CASES.keys() - {"numbered"}))
def test_two_machines_lines_merge_into_what_one_would_have_written(name):
    base, chance = before_and_after(CASES[name])[0], random.Random(name)
    for _ in range(10):
        days = chance.sample([f"2026-0{m}-{d}" for m in "12456" for d in ("03", "14", "25")], 4)
        ours, theirs, both = (reduce(added, some, base) for some in (days[:2], days[2:], days))
        assert merge_lines(base.encode(), ours.encode(), theirs.encode()).decode() == both


def test_a_windows_1252_byte_survives():
    before = b"# Caf\xe9\n\n- [[%b]]\n" % A.encode()
    assert added(before) == before + b"- [[%b]]\n" % NEW.encode()


def test_a_markdown_link_is_percent_encoded():
    line = added(f"- [Old](05-Sessions/{A}.md)\n", title="Öl").splitlines()[-1]
    assert line == "- [Öl](05-Sessions/2026-04-20-%C3%B6l.md)"


def test_a_relative_link_from_an_index_in_a_folder():
    after = added(f"- [Old](../05-Sessions/{A}.md)\n", index="Maps/Home.md")
    assert after.splitlines()[-1] == f"- [New](../05-Sessions/{NEW}.md)"


def test_a_name_that_another_note_shadows_gets_its_path():
    assert added(f"- [[{A}]]\n", others=[f"{NEW}.md"]).endswith(f"- [[05-Sessions/{NEW}]]\n")


def test_a_new_year_gets_its_headings():
    after = added(f"## 2026\n\n### April\n- [[{A}]]\n", day="2027-01-02")
    assert after.endswith("\n\n## 2027\n\n### January\n- [[2027-01-02-new]]\n")


PIECES = [line for case in CASES.values() for line in before_and_after(case)[0].splitlines()]
PIECES += ["---", "%%", "<!--", "-->", "$$", "    code", "|", "- [ ] ", f"![[{A}]]", "<div>", "`"]
TITLES = st.text(min_size=1, max_size=30) | st.sampled_from(["[[x]] #y | z", "a\nb", "%% `$<"])


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=12),
    st.sampled_from(["\n", "\r\n"]),
    st.dates(datetime.date(2025, 11, 1), datetime.date(2027, 2, 1)),
    TITLES,
)
def test_any_index_only_gains_lines_and_one_working_link(lines, newline, day, title):
    before = "".join(line + newline for line in lines)
    path = f"05-Sessions/{day}-{slugify(title)}.md"
    after = added(before, str(day), title)

    remaining = iter(split_lines(after))
    assert all(line in remaining for line in split_lines(before))
    assert added(before, str(day), title) == after
    resolver = Resolver([path, "Index.md"])
    old, new = (scan_links(decode(text.encode())) for text in (before, after))
    assert path in [resolver.resolve(link.target, "Index.md") for link in new]
    assert len(new) == len(old) + 1
