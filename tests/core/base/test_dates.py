"""Every command gives a note the same date."""

import datetime
import json
from pathlib import Path

import pytest

from tests.support import write
from vaultkit import Vault
from vaultkit.core.base.dates import DailyNotes
from vaultkit.core.index.parse import parse_note

DAY = datetime.date(2026, 3, 4)


@pytest.mark.parametrize(
    ("moment_format", "name"),
    [("YYYY/MMMM/YYYY-MMM-DD", "2026/March/2026-Mar-04"), ("MM-DD-YY", "03-04-26")],
)
def test_every_command_reads_the_vaults_daily_note_format(home, moment_format, name):
    path, daily = f"Daily/{name}.md", {"folder": "Daily", "format": moment_format}
    files = {
        path: "---\nproject: shop\ncreated: 2026-02-01\n---\n# Refunds\n",
        "Index.md": "- 2026-01-05 [[2026-01-05]]\n",
        "Daily/2026-01-05.md": "",
        ".obsidian/daily-notes.json": json.dumps(daily),
        "vaultkit.toml": 'sessions = "Daily"\n',
    }
    vault = Vault(write(home / "v", files))

    assert [hit.date for hit in vault.search("refunds")] == [DAY]
    assert vault.check(["undated-session"]).findings == ()
    assert f"{path} ({DAY}, " in vault.brief(project="shop").text
    assert [(one.path, one.date) for one in vault.report().unlinked] == [(path, DAY)]
    vault.link()
    assert (vault.path / "Index.md").read_text().endswith(f"- {DAY} [[{Path(name).name}]]\n")


@pytest.mark.parametrize(
    ("folder", "moment_format", "path", "day"),
    [
        ("D", "YYYY/MMMM/DD", "D/2026/March/04.md", DAY),
        ("D", "YYYY/MM/DDMMYY", "D/Old/040326.md", DAY),
        ("D", "dddd, MMMM Do [of] YYYY", "D/Wednesday, March 4th of 2026.md", DAY),
        ("", "D-M-YYYY", "4-3-2026.md", DAY),
        ("", "D-M-YYYY", "Other/4-3-2026.md", None),
        ("D", "DD-MM-YYYY", "Other/04-03-2026.md", None),
        ("D", "DD-MM-YYYY", "D/31-02-2026.md", None),
        ("D", "YYYY-[W]ww", "D/2026-W10.md", None),
    ],
)
def test_a_daily_note_is_read_by_its_format(folder, moment_format, path, day):
    assert DailyNotes(folder, moment_format).day_of(path) == day


@pytest.mark.parametrize(
    ("path", "text", "day"),
    [
        ("2026-01-01/4 March 2026.md", "---\ndate: 2026-01-01\n---\n", DAY),
        ("2026-01-01/a.md", "---\nCreated: March 4, 2026\n---\n", DAY),
        ("2026/03/04/a.md", "Date: 2026-01-01", DAY),
        ("a.md", "---\nmetadata:\n  modified: 2026-03-04\n---\nDate: 2026-01-01", DAY),
        ("a.md", "# Plan for 2026-01-01\n**Date:** 2026-03-04", DAY),
        ("a.md", "| Date | 2026-03-04 |", DAY),
        ("a.md", "## Date\n\n2026-03-04", DAY),
        ("a.md", "---\ndate: 2026-03-04\nnot: valid: yaml\n---\n", DAY),
        ("a.md", "---\nupdated: 2026-01-01\n---\n# Handoff 2026-03-04", DAY),
        ("a.md", "Text.\n" * 900 + "_Last updated: 2026-03-04_", DAY),
        ("a.md", "Text.\n" * 900 + "Date: 2026-03-04\n" + "Text.\n" * 900, None),
        ("a.md", "```\nDate: 2026-03-04\n```\nWe ship on 2026-03-04.", None),
        ("2026/March/1-on-1.md", "Date: 03/04/2026", None),
    ],
    ids=range(13),
)
def test_the_order_in_which_a_notes_dates_count(path, text, day):
    assert parse_note(path, text.encode()).date == day
