"""`init` adopts the index and the sessions folder that a vault proves, and offers the rest."""

import json
import tomllib

import pytest

from tests.content.sessions.test_habits import bullets, notes
from tests.support import cli, make_computer, snapshot, write
from vaultkit import Vault, VaultkitError


def dated(folder, count, name="{day}-work", start=1):
    days = (f"2026-{1 + n // 28:02}-{1 + n % 28:02}" for n in range(start - 1, start - 1 + count))
    return notes(*(name.format(day=day) for day in days), folder=folder)


def adopted(home, files, **options):
    return Vault.init(write(home / "v", files), **options)


def daily_setting(folder, name_format=""):
    return {".obsidian/daily-notes.json": json.dumps({"folder": folder, "format": name_format})}


TOPICS = {f"{folder}/{folder} {n}.md": "x\n" for folder in ("Areas", "People") for n in range(4)}
MAP = bullets(*(path[:-3] for path in TOPICS))
DAILY = dated("Daily", 20, "{day}")
DAYS = bullets(*(path[:-3] for path in DAILY))
TWO_LOGS = dated("Ann/Sessions", 6) | dated("Bob/Sessions", 6)
QUERY = "```dataview\nLIST\n```\n"


def home_page(name):
    pages = {"homepages": {"Main Homepage": {"value": name, "kind": "File"}}}
    return {".obsidian/plugins/homepage/data.json": json.dumps(pages)}


def offered(result, setting):
    return [candidate.path for candidate in result.candidates if candidate.setting == setting]


@pytest.mark.parametrize(
    ("files", "folder"),
    [
        (DAILY | dated("Sessions", 3, start=18), "Sessions"),
        (dated("05-Sessions", 1), "05-Sessions"),
        (dated("Sessions/shop", 4) | dated("Sessions/api/2026/01", 4), "Sessions"),
        (dated("Old sessions", 30) | dated("01 sessions", 12, start=200), "01 sessions"),
        (dated("Archive/Sessions", 50) | dated("Sessions", 2), "Sessions"),
        (dated("Sessions", 9) | dated("Projects/shop/sessions", 2), "Sessions"),
        (notes("Session 1", "Session 2", folder="Sessions"), "Sessions"),
        ({"Sessions/_template.md": "x\n"}, "Sessions"),
        (DAILY | daily_setting("Daily/") | dated("Money/Forecast", 1), "Daily"),
        (dated("A/B/C/Daily", 9, "{day}") | daily_setting("A/B/C/Daily"), "A/B/C/Daily"),
        (dated("日记/2026/01", 9, "{day}") | daily_setting("日记"), "日记"),
    ],
)
def test_a_plain_name_or_obsidians_setting_proves_the_sessions_folder(home, files, folder):
    result = adopted(home, files, dry_run=True)
    assert (result.sessions, offered(result, "sessions")) == (folder, [])
    assert "sessions" in result.detected


@pytest.mark.parametrize(
    ("files", "folders"),
    [
        (dated("Money/Forecast", 1), []),
        (DAILY, ["Daily"]),
        (dated("Журнал", 5), ["Журнал"]),
        (dated("Journal/Y-2026/Q-1-2026", 9), ["Journal"]),
        (TWO_LOGS, ["Ann/Sessions", "Bob/Sessions"]),
        (dated("Projects/shop/sessions", 9), ["Projects/shop/sessions"]),
        (dated("Therapy sessions", 9), ["Therapy sessions"]),
        (dated("Sessions 2025", 9), ["Sessions 2025"]),
        (dated("Sessões", 200) | {"05-Sessions/_template.md": "x\n"}, ["Sessões"]),
        # A plain name has a rival.
        (
            dated("05-Sessions", 1) | dated("Work/Sessions", 24, start=100),
            ["05-Sessions", "Work/Sessions"],
        ),
        (
            dated("Sessions", 30) | dated("Work/Sessions", 4, start=100),
            ["Sessions", "Work/Sessions"],
        ),
        (dated("sessions", 1) | DAILY, ["sessions", "Daily"]),
        # So does Obsidian's folder.
        (dated("A", 9) | dated("B", 4, "{day}") | daily_setting("B"), ["B", "A"]),
        (DAILY | daily_setting("Daily") | dated("Work/Sessions", 2), ["Work/Sessions", "Daily"]),
        # The top level comes first, then the most days, and only three are shown.
        (dated("A/B", 40) | dated("C", 3) | dated("D", 5) | dated("E/F", 2), ["D", "C", "A/B"]),
        (dated("Log", 4) | notes(*(f"2026-01-01 {n}" for n in "abcde"), folder="A"), ["Log", "A"]),
        (
            dated("Log", 4)
            | dated("Journal", 9)
            | {".obsidian/templates.json": json.dumps({"folder": "Journal"})},
            ["Log"],
        ),
    ],
)
def test_any_other_folder_is_only_offered(home, files, folders):
    result = adopted(home, files, dry_run=True)
    assert (result.sessions, offered(result, "sessions")) == ("05-Sessions", folders)
    assert "sessions" not in result.detected


@pytest.mark.parametrize(
    ("name_format", "name", "is_read"),
    [
        ("YYMMDD", "26010{}", True),
        ("YYYY/[Day] M-D-YY", "2026/Day 1-{}-26", True),
        ("MMM Do YY", "Jan {}th 26", True),
        ("YY.MM.DD", "26.13.0{}", False),
        ("YY.MM", "26.0{}", False),
        ("YYMMDD DD", "26010{0} 0{0}", True),
        (7, "26010{}", False),
    ],
)
def test_daily_notes_are_dated_by_obsidians_format(home, name_format, name, is_read):
    files = notes(*(name.format(day) for day in range(4, 9)), folder="Desk")
    result = adopted(home, files | daily_setting("Desk", name_format), dry_run=True)
    assert result.sessions == ("Desk" if is_read else "05-Sessions")


@pytest.mark.parametrize(
    ("files", "index"),
    [
        ({"Index.md": MAP, "README.md": MAP}, "Index.md"),
        ({"00-index.md": MAP, "wiki/index.md": MAP}, "00-index.md"),
        ({"🏠 Home.md": "[[Areas 1]]", "Dashboard.md": MAP}, "🏠 Home.md"),
        ({"Home.md": QUERY}, "Home.md"),
        ({"Maps/A/Desk.md": "", "README.md": MAP} | home_page("Desk"), "Maps/A/Desk.md"),
    ],
)
def test_a_plain_name_or_obsidians_setting_proves_the_index(home, files, index):
    result = adopted(home, TOPICS | files, dry_run=True)
    assert (result.index, offered(result, "index")) == (index, [])
    assert "index" in result.detected and "Index.md" not in result.changed


@pytest.mark.parametrize(
    ("files", "maps"),
    [
        ({"README.md": "# About\n", "Templates/Home.md": MAP, "2026-01-01.md": MAP}, []),
        ({"Главная.md": MAP}, ["Главная.md"]),
        (
            {"sessions/index.md": "[[2026-01-01-work]]"} | dated("sessions", 1),
            ["sessions/index.md"],
        ),
        ({"Index.md": "stub\n", "Home.md": MAP}, ["Home.md", "Index.md"]),
        ({"Home.md": "Repaint the kitchen.\n", "Map.md": MAP}, ["Home.md", "Map.md"]),
        ({"Home.md": MAP, "Desk.md": ""} | home_page("Desk"), ["Desk.md", "Home.md"]),
        (
            DAILY | {"A.md": MAP, "B.md": MAP + DAYS, "C/D.md": MAP + DAYS, "wiki/index.md": DAYS},
            ["B.md", "wiki/index.md", "A.md"],
        ),
    ],
)
def test_any_other_map_is_only_offered(home, files, maps):
    result = adopted(home, TOPICS | files, dry_run=True)
    assert (result.index, offered(result, "index")) == ("Index.md", maps)
    assert "index" not in result.detected


@pytest.mark.parametrize(
    ("paths", "found"),
    [
        (["9 Archive/Old.md"], {"archive"}),
        (["Archive/Old.md", "Archives/Older.md"], set()),
        (["Agents/claude-memory/MEMORY.md"], {"mirror"}),
        (["memory/MEMORY.md"], set()),
        (["Work/05_handoffs/a.md", "_archive/Old/05_handoffs/b.md"], {"continuity", "archive"}),
        (["Ann/05_handoffs/a.md", "Bob/05_handoffs/b.md"], set()),
    ],
)
def test_other_parts_are_found_only_by_a_plain_name_that_occurs_once(home, paths, found):
    assert set(adopted(home, dict.fromkeys(paths, "x\n"), dry_run=True).detected) == found


def test_a_vault_with_other_names_is_adopted(tmp_path):
    files = dated("Work/Log", 2) | DAILY | {"9 Archive/Old.md": "x\n"}
    files["Home.md"] = bullets("2026-01-01-work", "2026-01-02-work")
    desk = make_computer(tmp_path, "desk", "user", files)
    desk.write({"Home.md": files["Home.md"] + "\nunfinished\n"})
    ran = cli("init", desk.root)
    assert "Home.md (found)" in ran.out and "`vaultkit init --sessions Work/Log`" in ran.out
    assert cli("init", "--sessions", "Work/Log").code == 0
    settings = tomllib.loads(desk.pushed("vaultkit.toml"))
    found = [settings[key] for key in ("format", "index", "sessions", "archive")]
    assert found == [1, "Home.md", "Work/Log", "9 Archive"]
    assert desk.git("status", "--porcelain") == " M Home.md"
    assert Vault().update("Third", "b").note.startswith("Work/Log/")


def test_day_first_sessions_are_dated(home):
    names = ["25-04-2026_18-06", "02-05-2026_09-10", "03-05-2026_11-00"]
    table = "| Session |\n|-|\n" + "".join(f"| [[{name}]] |\n" for name in names)
    [candidate] = adopted(home, notes(*names, folder="AI") | {"Home.md": table}).candidates
    assert (candidate.path, candidate.reason) == ("AI", "3 dated notes, the newest from 2026-05-03")
    Vault.init(sessions="AI")
    assert Vault().check(["undated-session", "unlinked-session"]).findings == ()


@pytest.mark.parametrize("index", ["[[Work]]\n", "[[log]]\n", MAP, "# Empty\n"])
def test_sub_indexes_are_found_by_what_they_list(home, index):
    sessions = dated("Sessions", 30)
    log = bullets(*(path[:-3] for path in sessions))
    files = {"Home.md": index, "Work.md": "[[log]]\n", "log.md": log}
    result = adopted(home, sessions | files | TOPICS, index="Home", dry_run=True)
    assert result.sub_indexes == ("log.md",)


def test_the_folder_that_holds_the_sessions_is_not_taken_for_a_mirror(home):
    files = dated("claude-memory/Sessions", 4) | {"claude-memory/MEMORY.md": "x\n"}
    assert adopted(home, files, sessions="claude-memory/Sessions", dry_run=True).detected == ()


def test_a_doubt_is_shown_and_a_second_init_corrects_it(tmp_path):
    maps = {"Ann/Notes.md": MAP, "Bob/Notes.md": MAP}
    desk = make_computer(tmp_path, "desk", "user", TWO_LOGS | TOPICS | maps)
    ran = cli("init", desk.root)
    assert ran.code == 0 and "(found)" not in ran.out
    assert "Ann/Sessions: 6 dated notes, the newest from 2026-01-06" in ran.out
    for command in ("init --sessions Bob/Sessions", "init --index Ann/Notes.md", "check"):
        assert f"`vaultkit {command}`" in ran.out
    assert len(Vault.init(desk.root).candidates) == 4

    result = Vault.init(index="ann/notes", sessions=desk.root / "Bob/Sessions/")
    assert (result.detected, result.candidates, result.warnings) == ((), (), ())
    settings = tomllib.loads(desk.pushed("vaultkit.toml"))
    assert (settings["index"], settings["sessions"]) == ("Ann/Notes.md", "Bob/Sessions")
    assert "Index.md" not in desk.pushed_files()
    assert not (desk.root / "05-Sessions").exists()
    assert Vault().update("T", "b").changed[1:] == ("Ann/Notes.md",)


def test_a_machine_that_wrote_before_the_correction_follows_it(tmp_path):
    desk = make_computer(tmp_path, "desk", "user", TWO_LOGS | {"Ann/Map.md": "# Map\n"})
    Vault.init(desk.root)
    laptop = make_computer(tmp_path, "laptop", "other")
    laptop.do("update", "Offline", "b", date="2026-03-01", push=False)
    Vault.init(index="Ann/Map", sessions="Bob/Sessions")
    assert laptop.do("sync").finished
    assert "Bob/Sessions/2026-03-01-offline.md" in desk.pushed_files()
    assert "2026-03-01-offline" in desk.pushed("Ann/Map.md")


def test_a_correction_keeps_what_was_written_meanwhile(home):
    root = adopted(home, TWO_LOGS).vault
    note = Vault().update("T", "b").note
    before = snapshot(root)
    warnings = Vault.init(index="Map", sessions="Bob/Sessions").warnings
    assert "Index.md is no longer the index" in warnings[0] and "stay there" in warnings[1]
    assert all(snapshot(root)[path] == before[path] for path in (note, "Index.md"))


def test_settings_that_name_no_layout_get_the_one_that_is_found(home):
    files = {"vaultkit.toml": "format = 1\n", "Home.md": MAP}
    assert adopted(home, dated("Sessions", 2) | TOPICS | files).detected == ("sessions", "index")


@pytest.mark.parametrize(
    ("option", "value", "said"),
    [
        ("index", "Hoome", "--index Home.md"),
        ("index", "Notes", "could be"),
        ("index", "Ann", "is a folder"),
        ("index", "a.canvas", "not a Markdown note"),
        ("index", "", "is empty"),
        ("sessions", "Ann/Sesions", "--sessions Ann/Sessions"),
        ("sessions", "../out", "not inside the vault"),
        ("sessions", ".", "not inside the vault"),
        ("sessions", ".git/x", "hidden"),
        ("sessions", "Home.md", "is a file"),
    ],
)
def test_a_slip_is_refused_and_writes_nothing(home, option, value, said):
    files = dict.fromkeys(("Home.md", "Ann/Notes.md", "Bob/Notes.md", "a.canvas"), "{}")
    root = write(home / "v", TWO_LOGS | files)
    before = snapshot(home)
    with pytest.raises(VaultkitError) as refusal:
        Vault.init(root, **{option: value})
    assert said in str(refusal.value) and snapshot(home) == before
