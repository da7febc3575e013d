"""`init` finds the index and the sessions folder that a vault really has."""

import json
import tomllib

import pytest

from tests.sessions.test_habits import bullets, notes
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
FOUR_FOLDERS = {f"{folder}/{folder}{n}.md": "x\n" for folder in "ABCD" for n in range(3)}
CLIPPED = "---\nsource: https://example.com/post\n---\nA long post. " + "More of it. " * 50
DIGEST = "# News\n\n" + "- **[Prices rise again](https://example.com/prices)**\n" * 5
WORK = (
    "---\nsource: codex\n---\nFixed the login form, " + "and more, " * 9 + "see https://a.example/1"
)
TOPIC = "---\ndate: 2026-01-05\n---\nHow retries work.\n"
PAGES = {f"wiki/Page {n}.md": "x\n" for n in range(6)}
WIKI = PAGES | {"wiki/index.md": bullets(*(path[:-3] for path in PAGES))} | dated("raw", 90)
TWO_LOGS = dated("Ann/Sessions", 6) | dated("Bob/Sessions", 6)


@pytest.mark.parametrize(
    ("files", "folder"),
    [
        (DAILY | dated("Money/Forecast", 1), "Daily"),
        (dated("sessions", 1) | dated("Sessões", 200), "Sessões"),
        (DAILY | dated("Sessions", 3, start=18), "Sessions"),
        (dated("Журнал", 5) | dated("Clippings", 90), "Журнал"),
        (dated("工作日志", 5) | dated("资料", 9), "工作日志"),
        (dated("Sessions/shop", 4) | dated("Sessions/api/2026/01", 4), "Sessions"),
        (dated("log/days", 6, "{day}"), "log/days"),
        (dated("Old sessions", 30) | dated("Sessions", 12, start=200), "Sessions"),
        (dated("Archive/Sessions", 50) | DAILY, "Daily"),
        (notes("Session 1", "Session 2", folder="Sessions"), "Sessions"),
        (notes("2026/04/01", "2026/04/02", "2026/05/01", folder="Journal"), "Journal"),
        (dated("A", 4, "{day}") | dated("B", 4, "{day}") | daily_setting("B/"), "B"),
        (dated("Plans/Daily", 9, "{day}") | daily_setting("Plans/Daily"), "Plans/Daily"),
        (dated("Plans/Daily", 9, "{day}"), None),
        (dated("Gazette", 40, "{day}"), None),
        (dated("Bitácoras", 5), "Bitácoras"),
        (dated("01-일일-메모", 5), "01-일일-메모"),
        (
            dated("Log", 4)
            | dated("Journal", 9)
            | {".obsidian/templates.json": json.dumps({"folder": "Journal"})},
            "Log",
        ),
        (dated("Money/Forecast", 1), None),
        (dated("Money/Forecast", 9, "{day}") | TOPICS, None),
        (dated("Projects/shop/sessions", 1) | dated("Decisions", 9), None),
        (dated("Resources", 300), None),
        (dated("raw", 300, "{day}-session"), None),
        (dated("bot/logs/mail", 9) | dated("bot/logs/chat", 9), None),
        (TWO_LOGS, None),
        (dated("Ann/Sessions", 12) | dated("Bob/Sessions", 6, start=7), None),
        (dated("Projects/shop/sessions", 9), None),
        (dated("Journal/Y-2026/Q-1-2026", 9), "Journal"),
        (dated("DailyPapers", 9), None),
        (dated("Projects/shop/docs/sessions", 9), None),
        (dated("A/B/C/Daily", 9, "{day}") | daily_setting("A/B/C/Daily"), "A/B/C/Daily"),
        # A fitting name is not enough if the notes are something else.
        (dict.fromkeys(DAILY, CLIPPED), None),
        (dict.fromkeys(DAILY, DIGEST), None),
        (dict.fromkeys(DAILY, WORK), "Daily"),
        (DAILY | dict.fromkeys(dated("Daily", 5, "{day}"), DIGEST), "Daily"),
        (dict.fromkeys(notes("Retries", "Caching", "Queues", folder="wiki/sessions"), TOPIC), None),
        (dict.fromkeys(dated("wiki/sessions", 3), TOPIC), "wiki/sessions"),
        (dated("Dream journal", 20), None),
        (dated("Dream journal", 20) | daily_setting("Dream journal"), "Dream journal"),
        (dated("copilot/copilot-conversations", 20), None),
        (dated("Claude conversations", 20), "Claude conversations"),
        (dated("02 Work log", 20), "02 Work log"),
        # A template alone does not make the default folder the sessions folder.
        (dated("Sessões", 200) | {"05-Sessions/_template.md": "x\n"}, "Sessões"),
    ],
)
def test_the_sessions_folder(home, files, folder):
    result = adopted(home, files, dry_run=True)
    assert result.sessions == (folder or "05-Sessions")
    assert ("sessions" in result.detected) is (folder is not None)


@pytest.mark.parametrize(
    ("name_format", "name", "is_read"),
    [
        ("YYMMDD", "26010{}", True),
        ("YYYY/[Day] M-D-YY", "2026/Day 1-{}-26", True),
        ("MMM Do YY", "Jan {}th 26", True),
        ("YY.MM.DD", "26.13.0{}", False),
        ("YY.MM", "26.0{}", False),
        ("YYMMDD DD", "26010{0} 0{0}", False),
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
        ({"00-home/index.md": MAP, "README.md": "# About\n"}, "00-home/index.md"),
        ({"MOCs/Everything.md": MAP, "Areas/index.md": "[[Areas 1]]"}, "MOCs/Everything.md"),
        ({"MOCs/Home.md": "[[Work MOC]]", "MOCs/Work MOC.md": MAP}, "MOCs/Home.md"),
        ({"🏠 Início.md": "[[Areas 1]]"}, "🏠 Início.md"),
        ({"My mind.md": MAP, "CLAUDE.md": MAP}, "My mind.md"),
        ({"README.md": MAP}, "README.md"),
        ({"Start here.md": MAP, "Dashboard.md": MAP}, "Start here.md"),
        ({"Areas/Map of content.md": "[[Areas 1]] [[People 1]]"}, None),
        ({"wiki/index.md": "[[Areas 1]] [[People 1]]"}, "wiki/index.md"),
        ({"Home.md": MAP, "Index.md": "stub\n"}, "Home.md"),
        ({"Home.md": "```dataview\nLIST\n```\n"}, "Home.md"),
        ({"Dashboard.md": "```dataview\nLIST\n```\n"}, None),
        ({"Dashboard.md": MAP}, "Dashboard.md"),
        ({"Index.md": MAP, "Home.md": MAP}, "Index.md"),
        (
            {
                "Desk.md": "",
                ".obsidian/plugins/homepage/data.json": json.dumps(
                    {"homepages": {"Main Homepage": {"value": "Desk", "kind": "File"}}}
                ),
            },
            "Desk.md",
        ),
        ({"README.md": "# About\n", "Areas/index.md": "[[Areas 1]] [[Areas 2]]"}, None),
        ({"Essay.md": MAP + "Long prose. " * 2000}, None),
        ({"Templates/Home.md": MAP}, None),
        ({"MOC/主页.md": "[[MOC/标签]]", "MOC/标签.md": "x"} | dated("Log", 90), "MOC/主页.md"),
        ({"00-Dashboard/Home.md": "[[Gone]]"}, "00-Dashboard/Home.md"),
        ({"MOC/index.md": "[[MOC/Tags]]", "MOC/Tags.md": "x"} | dated("Log", 90), None),
        ({"hubs/Brain hub.md": MAP + "[[README]]", "README.md": MAP}, None),
        # Links alone make no map of a list of sessions, or of a note in one subject's folder.
        (DAILY | {"Daily/Daily.md": DAYS}, None),
        (DAILY | {"All days.md": DAYS}, None),
        (DAILY | {"Home.md": DAYS}, "Home.md"),
        ({"Areas/Reading.md": MAP}, None),
        (DAILY | {"Plan.md": bullets(*FOUR_FOLDERS)} | FOUR_FOLDERS, None),
        # A wiki's catalogue is the map, unless it misses most parts or the vault has another.
        (WIKI, "wiki/index.md"),
        (WIKI | dated("wiki/imported", 30), "wiki/index.md"),
        (WIKI | {"README.md": "[[wiki/index]]\n" + WIKI["wiki/index.md"]}, "wiki/index.md"),
        (WIKI | {"wiki/index.md": "[[Page 1]]"}, None),
        (WIKI | {"Meta/Index.md": "[[Areas 1]]"}, None),
        (WIKI | {"Home.md": MAP}, "Home.md"),
        # Weak or close evidence stays in doubt.
        ({"Start here.md": "Run the installer.\n"}, None),
        (DAILY | {"Dashboard.md": "[[README]]", "README.md": "x"}, None),
        ({"Dashboard.md": MAP, "wiki/index.md": MAP}, None),
        ({"Home.md": "```dataview\nLIST\n```\n", "Dashboard.md": ""}, "Home.md"),
    ],
)
def test_the_index(home, files, index):
    result = adopted(home, TOPICS | files, dry_run=True)
    assert result.index == (index or "Index.md")
    assert ("index" in result.detected) is (index is not None)
    assert ("Index.md" in result.changed) is (index is None)


def test_day_first_sessions_are_found_and_dated(home):
    names = ["25-04-2026_18-06", "02-05-2026_09-10", "03-05-2026_11-00"]
    table = "| Session |\n|-|\n" + "".join(f"| [[{name}]] |\n" for name in names)
    result = adopted(home, notes(*names, folder="AI") | {"Home.md": table})
    assert (result.sessions, result.index) == ("AI", "Home.md")
    assert Vault().check(["undated-session", "unlinked-session"]).findings == ()


@pytest.mark.parametrize("index", ["[[Work]]\n", "[[log]]\n", MAP, "# Empty\n"])
def test_sub_indexes_are_found_by_what_they_list(home, index):
    sessions = dated("Sessions", 30)
    log = bullets(*(path[:-3] for path in sessions))
    files = {"Home.md": index, "Work.md": "[[log]]\n", "log.md": log}
    result = adopted(home, sessions | files | TOPICS, dry_run=True)
    assert (result.index, result.sub_indexes) == ("Home.md", ("log.md",))


def test_the_folder_that_holds_the_sessions_is_not_taken_for_a_mirror(home):
    files = dated("Claude memory/Sessions", 4) | {"Claude memory/MEMORY.md": "x\n"}
    assert adopted(home, files, dry_run=True).detected == ("sessions",)


def test_a_doubt_is_shown_and_a_second_init_corrects_it(tmp_path):
    maps = {"Ann/Notes.md": MAP, "Bob/Notes.md": MAP}
    desk = make_computer(tmp_path, "desk", "user", TWO_LOGS | TOPICS | maps)
    ran = cli("init", desk.root)
    assert ran.code == 0 and "(found)" not in ran.out
    assert "Ann/Sessions: 6 dated notes, the newest from 2026-01-06; named for sessions" in ran.out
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
    assert adopted(home, DAILY | TOPICS | files).detected == ("sessions", "index")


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


def test_many_sessions_that_a_map_does_not_list_are_not_held_against_it(home):
    topics = notes(*(f"Topic {number}" for number in range(12)), folder="Topics")
    links = "".join(f"- [[Topic {number}]]\n" for number in range(12))
    sessions = {f"Sessions/2026-01-01-task-{number}.md": "Work.\n" for number in range(95)}
    result = adopted(home, topics | sessions | {"00-home/index.md": links}, dry_run=True)
    assert (result.index, result.sessions) == ("00-home/index.md", "Sessions")


@pytest.mark.parametrize("stray", ["Therapy sessions/Notes.md", "sessions/2026-01-06-a.md"])
def test_a_folder_with_one_stray_note_is_not_found_beside_a_few_daily_notes(home, stray):
    result = adopted(home, dated("Daily", 6, "{day}") | {stray: "x\n"}, dry_run=True)
    assert result.sessions == "Daily"
