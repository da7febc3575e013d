import datetime

import pytest

from vaultkit.core.notes.claims import LiveState, RelativeDate, live_state, relative_dates

WEDNESDAY = datetime.date(2026, 1, 7)


@pytest.mark.parametrize(
    ("text", "suggestion"),
    [
        ("We moved it yesterday.", "2026-01-06"),
        ("Fixed **today**", "2026-01-07"),
        ("It ships the day after tomorrow", "2026-01-09"),
        ("Last week we chose Postgres", "the week of 2025-12-29"),
        ("We chose it last\nmonth.", "2025-12"),
        ("Planned for next quarter", "2026-Q2"),
        ("It broke last year", "2025"),
        ("It broke 3 days ago", "2026-01-04"),
        ("It broke a couple of weeks ago", "2025-12-24"),
        ("It broke a few months ago", "about 2025-10"),
        ("It broke two hours ago", "2026-01-07"),
        ("The audit is due in two weeks", "2026-01-21"),
        ("Agreed last Wednesday", "2025-12-31"),
        ("We meet next Wednesday", "2026-01-14"),
        ("Merges are frozen until Friday", "2026-01-09"),
        ("We agreed on Monday", "2026-01-05"),
        ("We move this weekend", "2026-01-10"),
    ],
)
def test_a_relative_date_gets_its_date(text, suggestion):
    assert [found.suggestion for found in relative_dates(text, WEDNESDAY)] == [suggestion]


@pytest.mark.parametrize(
    "text",
    [
        "Invoices go out in the last week of the month.",
        "Never deploy on Friday. Backups run on Sunday.",
        "Always send timesheets by Friday.",
        "Tokens expire in 90 days.",
        "The date defaults to today. Use today's date in names.",
        'Do not write "last week" or `yesterday`.',
        "```\ngit log --since yesterday\n```",
        "> I will call tomorrow",
        "Today (2026-01-05) we moved.",
        "See [[Plan for next week]], date.today() and https://example.com/today",
        "Corrigido em 07/ago.",
    ],
)
def test_what_is_no_relative_date(text):
    assert relative_dates(text, WEDNESDAY) == []


@pytest.mark.parametrize(
    "text",
    [
        "the deploy is green",
        "CI is red on main",
        "The tests are all passing.",
        "All 212 tests pass",
        "All tests pass.",
        "Staging is **down**",
        "The build on main is still failing",
        "Production is running v2.4.1",
        "PR #41 is open",
        "The importer is currently broken",
        "There are 3 open incidents",
        "The disk is 91% full",
        "Release only when checks pass. The deploy is green.",
    ],
)
def test_live_state(text):
    assert len(live_state(text)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "release only when checks are green",
        "Make sure that the\nbuild is green first",
        "If staging is down, restart the worker.",
        "The build is red whenever the cache is cold.",
        "Staging is down on weekends.",
        "The deploy was green on 2026-01-05.",
        'Never report "the deploy is green" from memory; `CI is red` is a label.',
        "The site is live at https://shop.example",
        "The app is deployed with Docker, and the API is running on port 8080.",
        "The logo is green, and the release is up to Ada.",
        "Tests failing with ECONNRESET need a retry.",
    ],
)
def test_a_rule_or_a_lasting_fact_is_not_live_state(text):
    assert live_state(text) == []


def test_lines_count_from_the_top_of_the_file():
    text = '---\r\na: b\r\n---\r\n"One\r\ntwo"\r\n\r\nCI is green since Monday.\r\n'
    assert live_state(text) == [LiveState(7, "CI is green")]
    assert relative_dates(text, WEDNESDAY) == [RelativeDate(7, "since Monday", "2026-01-05")]
