"""A new session is named, filed and listed as the vault's owner does it."""

import datetime
import tomllib

import pytest

from tests.support import make_computer, write
from vaultkit import Vault
from vaultkit.content.sessions.note import new_session_path, sessions_of_day
from vaultkit.core.base.config import Settings
from vaultkit.core.base.dates import name_dates

CONFIG = {"vaultkit.toml": 'sessions = "S"\n'}


def notes(*names, folder="S"):
    return {f"{folder}/{name}.md": f"# {name}\n" for name in names}


def bullets(*names):
    return "".join(f"- [[{name}]]\n" for name in names)


@pytest.mark.parametrize(
    ("existing", "expected"),
    [
        ([], "2027-01-03-new"),
        (["2026-04-01-a", "2026-04-02 B", "undated"], "2027-01-03-new"),
        (["shop/2026-04-01-a", "shop/2026-04-02-b"], "2027-01-03-new"),
        (["2026/04/2026-04-01-a", "2026/05/2026-05-05-b"], "2027/01/2027-01-03-new"),
        (["2026/11/2026-11-11-a"], "2027/01/2027-01-03-new"),
        (["2026/4/2026-04-01-a", "2026/11/2026-11-05-b"], "2027/1/2027-01-03-new"),
        (["2026/2026-04-01-a"], "2027/2027-01-03-new"),
        (["2026-04/2026-04-01-a"], "2027-01/2027-01-03-new"),
        (["202604/20260401-a"], "202701/20270103-new"),
        (["2026/04/04/2026-04-04-a"], "2027/01/03/2027-01-03-new"),
        (["2026/04/2026-04-04/2026-04-04-a"], "2027/01/2027-01-03/2027-01-03-new"),
        (["2026/06-June/2026-06-06-a"], "2027/01-January/2027-01-03-new"),
        (["2026/Q2/2026-04-02-a"], "2027/Q1/2027-01-03-new"),
        (["Y-2026/Q-1-2026/2026-01-12"], "Y-2027/Q-1-2027/2027-01-03-new"),
        (["Y-2026/Q-2-2026/M-04/2026-04-02"], "Y-2027/Q-1-2027/M-01/2027-01-03-new"),
        (["Year 2026/Quarter 2/2026-04-02"], "Year 2027/Quarter 1/2027-01-03-new"),
        (["2026年4月/2026-04-02-a"], "2027年1月/2027-01-03-new"),
        (["2026/Mai/31-05-2026", "2026/Juin/01-06-2026"], "2027/Janvier/03-01-2027-new"),
        (["25-04-2026_18-06", "02-05-2026_09-10"], "03-01-2027-new"),
        (["04-25-2026", "05-02-2026"], "01-03-2027-new"),
        (["02.05.2026 a"], "03.01.2027-new"),
        (["02-05-2026", "03-05-2026"], "2027-01-03-new"),
        (["26.04.25 a", "26.04.26 b", "26.05.02"], "27.01.03-new"),
        (["25-04-26", "27-04-26", "02-05-26"], "03-01-27-new"),
        # Past years are filed away, and the present one is not.
        (["2025/2025-04-01-a", "2025/2025-04-02-b", "2026-04-03-c"], "2027-01-03-new"),
        # One note missed its folder.
        (["2026/2026-04-01-a", "2026/2026-04-02-b", "2026-04-03-c"], "2027/2027-01-03-new"),
    ],
)
def test_the_name_follows_the_recent_sessions(tmp_path, existing, expected):
    root = write(tmp_path / "v", notes(*existing))
    path = new_session_path(root, Settings(sessions="S"), datetime.date(2027, 1, 3), "New")
    assert path == f"S/{expected}.md"


def test_one_name_settles_the_order_for_its_folder_tree():
    paths = ["S/a/25-04-2026", "S/b/02-05-2026-10-06", "US/04-25-2026", "US/02-05-2026"]
    paths += ["Other/02-05-2026", "Both/25-04-2026", "Both/04-25-2026", "Both/02-05-2026"]
    days = {path: str(date) for path, date in name_dates(paths).items()}
    assert (days["S/b/02-05-2026-10-06"], days["US/02-05-2026"]) == ("2026-05-02", "2026-02-05")
    assert set(paths) - days.keys() == {"Other/02-05-2026", "Both/02-05-2026"}


@pytest.mark.parametrize(
    ("names", "last_day"),
    [
        (["25.12.30", "26.01.02", "26.01.03 Login"], "2026-01-03"),
        (["26/04/26-04-25", "26/04/26-04-26", "26/05/26-05-02"], "2026-05-02"),
        (["01.04.26", "02.04.26", "03.05.26"], "2026-05-03"),
        (["04-25-26", "04-27-26", "05-02-26"], "2026-05-02"),
        (["01-04-26", "02-04-26", "03-05-26"], None),
        (["26.04.25", "26.04.26"], None),
        (["24.01.26", "25.02.24", "26.03.25"], None),
        (["01.02.01 Scope", "01.02.02 Terms", "01.02.03 Risks"], None),
        (["v22.04.01", "v22.04.02", "v22.04.03"], None),
        (["26.04.25", "26.04.26", "26.13.27"], None),
    ],
)
def test_a_two_digit_year_is_the_end_that_changes_less(names, last_day):
    date = name_dates(f"S/{name}.md" for name in names).get(f"S/{names[-1]}.md")
    assert (date and str(date)) == last_day


def test_sessions_with_two_digit_years_are_dated_and_listed_in_order(home):
    names = ["25.12.30", "26.01.02", "26.02.01"]
    root = write(home / "v", notes(*names) | {"Index.md": bullets(*names[::2])} | CONFIG)
    assert Vault(root).check(["undated-session"]).findings == ()
    Vault(root).link()
    assert Vault(root).update("New", "b", date="2026-01-20").note == "S/26.01.20-new.md"
    assert (root / "Index.md").read_text() == bullets(*names[:2], "26.01.20-new", names[2])


def test_a_days_sessions_are_found_under_any_naming(tmp_path):
    root = write(tmp_path / "v", notes("2026/25-04-2026", "2026/02-05-2026", "2026-05-02-b"))
    found = sessions_of_day(root, Settings(sessions="S"), datetime.date(2026, 5, 2))
    assert found == ["S/2026-05-02-b.md", "S/2026/02-05-2026.md"]


def test_a_day_first_session_takes_its_place_in_the_table(home):
    rows = ["| 25/04/2026 | [[25-04-2026_18-06]] |\n", "| 09/05/2026 | [[09-05-2026_09-10]] |\n"]
    head = "| Day | Note |\n|---|---|\n"
    files = notes("25-04-2026_18-06", "09-05-2026_09-10") | {"Index.md": head + "".join(rows)}
    root = write(home / "v", files | CONFIG)
    assert Vault(root).update("New", "b", date="2026-05-03").note == "S/03-05-2026-new.md"
    rows.insert(1, "| 03/05/2026 | [[03-05-2026-new]] |\n")
    assert (root / "Index.md").read_text() == head + "".join(rows)


@pytest.mark.parametrize(("index", "folder"), [("S/README.md", ""), ("Index.md", "S/")])
def test_a_dated_table_wins_over_topics_and_its_links_stay_relative(home, index, folder):
    topics = "".join(f"- [{name}]({folder}{name}.md)\n" for name in "abcd")
    table = f"| Date | Session |\n|-|-|\n| 2026-04-01 | [Old]({folder}2026-04-01-old.md) |\n"
    files = notes(*"abcd", "2026-04-01-old", "2026/04/2026-04-02-x", "2026/04/2026-04-03-y")
    settings = f'sessions = "S"\nindex = "{index}"\n'
    root = write(home / "v", files | {index: f"{topics}\n{table}", "vaultkit.toml": settings})
    Vault(root).update("New", "b", date="2026-05-03")
    row = f"| 2026-05-03 | [New]({folder}2026/05/2026-05-03-new.md) |\n"
    assert (root / index).read_text() == f"{topics}\n{table}{row}"


def test_the_first_entry_of_an_index_of_markdown_links_is_one_too(home):
    settings = 'sessions = "S"\nindex = "docs/Home.md"\n'
    files = {"docs/Home.md": "- [A](../A.md)\n", "A.md": "", "vaultkit.toml": settings}
    root = write(home / "v", files)
    Vault(root).update("New", "b", date="2026-05-03")
    assert "](../S/2026-05-03-new.md)" in (root / "docs/Home.md").read_text()


MONTHS = {
    **notes("2026-10-02-a", "2026-11-05-b", "2026-11-09-c"),
    "Index.md": "# Index\n\n- [[Log/2026-11|November 2026]]\n- [[Log/2026-10|October 2026]]\n",
    "Log/2026-10.md": "# October 2026\n\n* [[2026-10-02-a]]: A\n",
    "Log/2026-11.md": "# November 2026\n\n* [[2026-11-05-b]]: B\n* [[2026-11-09-c]]: C\n",
    **CONFIG,
}


def test_each_month_has_its_own_list(home):
    root = write(home / "v", MONTHS)
    vault = Vault(root)
    assert vault.check("unlinked-session").findings == ()
    vault.update("New", "b", date="2026-12-01")
    vault.update("Late", "b", date="2026-10-30")
    assert (root / "Log/2026-12.md").read_text() == "# December 2026\n\n* [[2026-12-01-new]]: New\n"
    assert (root / "Log/2026-11.md").read_text() == MONTHS["Log/2026-11.md"]
    assert (root / "Log/2026-10.md").read_text().endswith("* [[2026-10-30-late]]: Late\n")
    assert (
        "\n\n- [[Log/2026-12|December 2026]]\n- [[Log/2026-11|" in (root / "Index.md").read_text()
    )
    stored = tomllib.loads((root / "vaultkit.toml").read_text())["sub_indexes"]
    assert stored == ["Log/2026-10.md", "Log/2026-11.md", "Log/2026-12.md"]
    assert vault.check("unlinked-session").findings == ()


@pytest.mark.parametrize("text", ["# My December\n", "# My December\n\n* [[2026-12-01-d]]: D\n"])
def test_a_months_list_that_its_owner_started_is_used(home, text):
    settings = 'sessions = "S"\nsub_indexes = ["Log/2026-10", "Log/2026-11"]\n'
    own = {"Log/2026-12.md": text, "vaultkit.toml": settings, **notes("2026-12-01-d")}
    root = write(home / "v", MONTHS | own)
    Vault(root).update("New", "b", date="2026-12-02")
    after = (root / "Log/2026-12.md").read_text()
    assert after.startswith(text) and after.endswith("\n* [[2026-12-02-new]]: New\n")


def test_a_backfill_starts_several_months_behind_a_hub(home):
    head = "| Day | Note |\n|-|-|\n"
    files = {
        **notes("2026-02-05-a", "2026-03-01-b", "2026-03-02-c", "2027-01-01-d"),
        "Index.md": "[[Hub]]\n",
        "Hub.md": "- [Februar](L/2026/Februar.md)\n",
        "L/2026/Februar.md": f"{head}| 05.02.2026 | [A](../../S/2026-02-05-a.md) |\n",
    }
    root = write(home / "v", files | CONFIG)
    assert len(Vault(root).link().linked) == 3
    rows = "| 01.03.2026 | [2026-03-01-b](../../S/2026-03-01-b.md) |\n"
    assert (root / "L/2026/März.md").read_text().startswith(f"# März\n\n{head}{rows}| 02.03.")
    assert (root / "Hub.md").read_text().splitlines()[1:] == [
        "- [März](L/2026/M%C3%A4rz.md)",
        "- [Januar](L/2027/Januar.md)",
    ]
    assert Vault(root).link().linked == ()


@pytest.mark.parametrize("name", ["L/2026/{0}/2026-{0}.md", "L/2026.{0}/2026-{0}-log.md"])
def test_a_months_list_may_name_its_month_twice(home, name):
    lists = {name.format(month): bullets(f"2026-{month}-20-a") for month in ("03", "04")}
    settings = {"vaultkit.toml": f'sessions = "S"\nsub_indexes = {list(lists)}\n'}
    files = notes("2026-03-20-a", "2026-04-20-a") | {"Index.md": "# Index\n"}
    root = write(home / "v", files | lists | settings)
    Vault(root).update("New", "b", date="2026-12-01")
    assert "[[2026-12-01-new]]" in (root / name.format("12")).read_text()


def test_two_machines_start_the_same_month(tmp_path):
    settings = 'sessions = "S"\nsub_indexes = ["Log/2026-10.md", "Log/2026-11.md"]\n'
    desk = make_computer(tmp_path, "desk", "user", MONTHS | {"vaultkit.toml": settings})
    laptop = make_computer(tmp_path, "laptop", "other")
    laptop.do("update", "Late", "b", date="2026-12-05", push=False)
    desk.do("update", "Early", "b", date="2026-12-01")
    assert laptop.do("sync").finished
    expected = "# December 2026\n\n* [[2026-12-01-early]]: Early\n* [[2026-12-05-late]]: Late"
    assert desk.pushed("Log/2026-12.md") == expected
    assert desk.pushed("Index.md").count("Log/2026-12") == 1
