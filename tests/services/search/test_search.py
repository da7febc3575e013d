"""`vaultkit search`: what it finds, in which order, and that its cache changes no answer."""

import datetime
import os
import sqlite3
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import cli, snapshot, write
from vaultkit import Vault, VaultkitError
from vaultkit.core.base import cache
from vaultkit.services.search import fulltext, searchable
from vaultkit.services.search.fulltext import database_path
from vaultkit.services.search.question import parse_question

HANDOFF = "05_handoffs/2026-03-04-claude-retry-queue.md"


def paths(vault, query, limit=10):
    return [hit.path for hit in vault.search(query, limit)]


def test_a_hit_has_the_line_of_its_match(make):
    long = (
        "---\nproject: shop\n---\n\n\n# Log\n\n[a](https://example.org/a) ﬁne\n\nA wombat.\nEnd\n"
    )
    secret = f"Authorization: Bearer {os.urandom(20).hex()}"
    notes = {
        "lf.md": (long, 10),
        "crlf.md": ("\ufeff" + long.replace("\n", "\r\n"), 10),
        "plain.md": ("Wombat\nand more", 1),
        "empty properties.md": ("---\n---\nOne\nwombat", 4),
        "unspaced.md": ("日本語\n\n数据库 wombat", 3),
        "property.md": ("---\nproject: shop\ntags:\n  - wombat\n---\nOne\nTwo", 4),
        "only properties.md": ("---\nproject: shop\nkind: wombat\n---\n", 3),
        "address.md": ("One\n\n[Two](https://example.org/wombat/1)\n", 3),
        "parts.md": (
            "".join(f"[Line](https://a.org) {n} 语\n" for n in range(9000)) + "wombat",
            9001,
        ),
        "masked.md": (f"One\n{secret}\n\nThe wombat\n", 4),
    }
    vault = make({name: text.encode() for name, (text, _) in notes.items()})
    found = {hit.path: hit.line for hit in vault.search("wombat", 20)}
    assert found == {name: line for name, (_, line) in notes.items()}


def test_notes_facts_and_handoffs_are_found_and_nothing_is_written(make):
    fact = "---\ndescription: Wombat rule\nmetadata:\n  date: 2026-02-03\n---\nDig first."
    vault = make(
        {
            "05-Sessions/2026-01-05-dig.md": "# Digging\n\nA wombat dug here.",
            "04-Memory/claude-memory/rule.md": fact,
            f"Continuity/{HANDOFF}": "wombat",
            "_archive/Old.md": "wombat",
            ".trash/Gone.md": "wombat",
        }
    )
    before = snapshot(vault.path)
    ran = cli("search", "wombats?", "--vault", vault.path, "--json")
    assert {h["path"]: (h["kind"], h["date"], h["archived"]) for h in ran.json["hits"]} == {
        "05-Sessions/2026-01-05-dig.md": ("session", "2026-01-05", False),
        "04-Memory/claude-memory/rule.md": ("fact", "2026-02-03", False),
        f"Continuity/{HANDOFF}": ("handoff", "2026-03-04", False),
        "_archive/Old.md": ("note", None, True),
    }
    assert ran.json["hits"][-1]["archived"]
    text = cli("search", "a", "wombat", "--vault", vault.path).out
    assert "05-Sessions/2026-01-05-dig.md (2026-01-05, session)\n  A wombat dug here.\n" in text
    assert "_archive/Old.md (undated, archived)" in text
    assert snapshot(vault.path) == before


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("We migrated the databases.", "migrating a database"),
        ("She bought it.", "What did she buy?"),
        ("Un café à Zürich", "ZURICH"),
        ("Un cafe", "cafe\u0301"),
        ("Die Straße in Łódź", "strasse"),
        ("Die Straße in Łódź", "lodz"),
        ("Отчёт по миграции", "отчет"),
        ("Η οδός", "ΟΔΟΣ"),
        ("Ἐν ἀρχῇ ἦν", "αρχη"),
        ("שָׁלוֹם עוֹלָם", "שלום"),
        ("שלום עולם", "עוֹלָם"),
        ("בְּרֵאשִׁ֖ית בָּרָ֣א", "ברא"),
        ("ذَهَبَ الوَلَدُ", "الولد"),
        ("كتـــاب أحمد", "كتاب"),
        ("كتـــاب أحمد", "احمد"),
        ("ܫܠܳܡܳܐ", "ܫܠܡܐ"),
        ("Старый за́мок", "замок"),
        ("我们完成了数据库迁移。", "数据库是什么时候迁移的？"),
        ("我家有猫和狗。", "猫"),
        ("昨日Postgresをアップグレードした", "postgres"),
        ("昨日Postgresをアップグレードした", "ｱｯﾌﾟｸﾞﾚｰﾄﾞ"),
        ("데이터베이스를 옮겼다", "데이터베이스"),
        ("ย้ายฐานข้อมูลแล้ว", "ฐานข้อมูล"),
        ("किताब पढ़ी", "किताब"),
        ("Kubernetes", "kuber"),
        ("Kubernetes", "kuberentes"),
        ("the roadmap", "road map"),
        ("call load_index() first", "load_index"),
        ("The Who", "the who"),
        ("wombat", 'NEAR("wombat* AND NOT ^body:x) - {names}: "" \0 \ufffd'),
    ],
)
def test_spellings_that_match(make, text, query):
    (hit,) = make({"N.md": text, "Decoy.md": "据说 库 कातिब"}).search(query)
    assert (hit.path, hit.snippet) == ("N.md", text)


@pytest.mark.parametrize(
    ("text", "other_word"),
    [("काम", "कम"), ("பால்", "பல்"), ("かき", "かぎ"), ("ป่า", "ป้า"), ("мой", "мои")],
)
def test_a_mark_that_makes_another_word_is_kept(make, text, other_word):
    assert paths(make({"A.md": text, "B.md": other_word}), other_word) == ["B.md"]


def test_the_snippet_of_a_pointed_text_shows_the_match_until_it_is_edited_out(make):
    vault = make({"N.md": f"{'בָּרָא ְ ـــ ' * 80}שָׁלוֹם {'בָּרָא ' * 80}"})
    assert "לוֹם" in vault.search("שלום")[0].snippet
    write(vault.path, {"N.md": "עוֹלָם"})
    assert (paths(vault, "שלום"), paths(vault, "עולם")) == ([], ["N.md"])


def test_any_text_is_a_query(make):
    vault = make({"N.md": "wombat"})

    @settings(max_examples=150)
    @given(st.text(max_size=12) | st.from_regex(r'[*"():^ OR0-9/-]{1,14}', fullmatch=True))
    def ask(noise):
        assert "N.md" in paths(vault, f"wombat {noise}")

    ask()
    assert paths(vault, "?!") == []


@pytest.mark.parametrize(("query", "limit"), [(" ", 1), ("a" * 2001, 1), ("a", 0)])
def test_bad_input_is_refused(make, query, limit):
    with pytest.raises(VaultkitError, match=r"query|limit"):
        make({}).search(query, limit)


def test_titles_aliases_and_closeness_rank_first(make):
    gap = "filler " * 150
    vault = make(
        {
            "A.md": "backup backup",
            "Backup.md": "How it is done.",
            "Backup drill log.md": "Done.",
            "Z.md": "---\naliases: [backup]\n---\nHow it is done.",
            "B.md": f"retry {gap} queue",
            "C.md": f"retry the queue {gap}",
        }
    )
    assert set(paths(vault, "backup", 2)) == {"Backup.md", "Z.md"}
    assert paths(vault, "queue retry") == ["C.md", "B.md"]
    assert paths(vault, "queue retry", 1) == ["C.md"]


@pytest.mark.parametrize(
    "when", ["on 3 May 2025", "May 3rd, 2025", "2025-05-03", "in May", "2025年5月", "on May 3"]
)
def test_a_date_in_the_question_prefers_notes_of_that_time(make, when):
    days = {"A": "2025-03-05", "B": "2025-05-04", "C": "2025-08-01"}
    vault = make({f"{name}.md": f"---\ndate: {day}\n---\ndeploy" for name, day in days.items()})
    assert paths(vault, f"What was deployed {when}?")[0] == "B.md"


def test_a_date_alone_finds_that_day(make):
    day = datetime.date.today() - datetime.timedelta(1)
    vault = make({f"{day}.md": "Dug.", "2020-01-01.md": "Slept."})
    assert paths(vault, "What happened yesterday?") == [f"{day}.md"]


def test_a_long_note_is_one_hit_with_the_right_snippet(make):
    filler = "Some words about a wombat.\n" * 4000
    vault = make({"Long.md": f"{filler}The wombat burrow is deep.\n{filler}", "Short.md": "wombat"})
    long, short = vault.search("wombat burrow")
    assert (long.path, short.path) == ("Long.md", "Short.md")
    assert long.snippet.startswith("The wombat burrow is deep.")
    assert len(long.snippet) <= 202


def test_properties_and_addresses_are_searched_but_kept_out_of_snippets(make):
    url = "See [the burrow](https://example.org/quokka)."
    vault = make({"N.md": "---\ntags: [wombat]\nmachine: numbat\n---\nA wombat dug.", "U.md": url})
    assert vault.search("wombat")[0].snippet == "A wombat dug."
    assert vault.search("numbat")[0].snippet == "wombat · numbat"
    assert vault.search("burrow")[0].snippet == "See [the burrow]."
    assert vault.search("quokka")[0].snippet == "https://example.org/quokka"


def test_superseded_until_corrected(desk):
    old, new = "05-Sessions/2026-01-05-first.md", f"05-Sessions/{datetime.date.today()}-new.md"
    desk.commit({old: "wombat", "Topic.md": "wombat"})
    desk.commit({new: '---\nsupersedes: ["[[Topic]]", "[[2026-01-05-first]]"]\n---\nwombat'})

    def state():
        return {
            hit.path: (hit.superseded, hit.superseded_by) for hit in desk.do("search", "wombat")
        }

    assert state() == {new: (False, None), old: (True, new), "Topic.md": (True, new)}
    assert desk.do("search", "wombat")[0].path == new
    desk.commit({"Topic.md": "wombat, corrected"})
    assert state() == {new: (False, None), old: (True, new), "Topic.md": (False, None)}


def test_a_note_that_calls_itself_superseded_is_marked_and_ranks_lower(make):
    vault = make(
        {
            "A.md": "---\nstatus: Superseded\n---\nwombat",
            "B.md": '---\nsuperseded_by: "[[C]]"\n---\nwombat',
            "C.md": "---\nstatus: accepted\nsuperseded_by:\n---\nwombat",
        }
    )
    assert [hit.superseded for hit in vault.search("wombat")] == [False, True, True]
    assert "A.md (undated, superseded)" in cli("search", "-wombat", "--vault", vault.path).out


def test_a_decision_that_its_text_supersedes_is_marked(make):
    old, new = (f"Continuity/04_decisions/{name}.md" for name in ("0001-tabs", "0002-spaces"))
    vault = make({old: "Status: Superseded by 0002\n\nwombat", new: "Status: Accepted\n\nwombat"})
    assert {hit.path: hit.superseded for hit in vault.search("wombat")} == {old: True, new: False}


@pytest.mark.parametrize(
    ("words", "days"),
    [("last month", ["2026-02-01", "2026-02-28"]), ("this month", ["2026-03-01", "2026-03-15"])],
)
def test_a_month_is_counted_from_today(words, days):
    [period] = parse_question(f"what broke {words}?", datetime.date(2026, 3, 15)).periods
    assert [str(period.first), str(period.last)] == days


def test_excluded_files_are_left_out_but_not_the_mirror(make):
    fact = "04-Memory/claude-memory/a.md"
    vault = make({"Private/N.md": "wombat", fact: "wombat"})
    assert len(vault.search("wombat")) == 2
    write(vault.path, {".obsidian/app.json": '{"userIgnoreFilters": ["Private/", "04-Memory/"]}'})
    assert paths(vault, "wombat") == [fact]


@pytest.fixture
def drive(tmp_path, monkeypatch):
    monkeypatch.setenv("VAULTKIT_CONTINUITY", str(tmp_path / "drive"))
    return write(tmp_path / "drive", {HANDOFF: "wombat"})


def test_an_external_folder_is_searched_and_its_last_copy_while_it_is_away(make, drive):
    vault = make({})
    (hit,) = vault.search("wombat")
    assert (hit.path, hit.kind) == ((drive / HANDOFF).as_posix(), "handoff")
    away = drive.rename(drive.with_name("away"))
    result = vault.search("wombat")
    assert result.hits == (hit,)
    assert "last copy" in result.warnings[0]
    write(away.rename(drive), {HANDOFF: "a numbat"})
    assert (paths(vault, "wombat"), paths(vault, "numbat")) == ([], [hit.path])
    (drive / HANDOFF).unlink()
    assert paths(vault, "numbat") == []


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a file whose read hangs")
def test_a_hung_drive_is_a_warning(make, drive):
    os.mkfifo(drive / "05_handoffs/2026-03-05-hangs.md")
    root, env = make({"N.md": "wombat"}).path, {"VAULTKIT_DRIVE_SECONDS": "1"}
    ran = cli("search", "wombat", "--vault", root, "--json", env=env, timeout=60)
    assert (ran.code, len(ran.json["hits"])) == (0, 2)
    assert "reads time out" in ran.json["warnings"][0]


def test_only_search_indexes_and_only_what_changed(make, monkeypatch):
    vault = make({"N.md": "wombat"})
    vault.check()
    assert not database_path(vault.path, "search").exists()
    vault.search("wombat")
    seen, real = [], searchable.document_of
    monkeypatch.setattr(searchable, "document_of", lambda *a: seen.append(a[0]) or real(*a))
    write(vault.path, {"N.md": "numbat"})
    vault.check()
    assert paths(vault, "numbat") == seen == ["N.md"]


NAMES = st.sampled_from(["A.md", "B.md", "x/A.md", "cat.md"])
TEXTS = st.sampled_from(["cat dog", "dog dog", "cow cat", "Straße", "猫和狗", None])


@settings(max_examples=20)
@given(st.lists(st.tuples(NAMES, TEXTS, NAMES), max_size=6))
def test_edits_and_renames_give_the_answer_of_a_new_index(steps):
    with tempfile.TemporaryDirectory() as folder:
        vault = Vault(write(folder, {"A.md": "cat cow", "x/A.md": "Straße"}))
        vault.search("cat")
        for path, text, other in steps:
            if text:
                write(folder, {path: text})
            elif (vault.path / path).exists():
                (vault.path / path).replace(vault.path / other)
            kept = vault.search("cat dog strasse 猫")
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr("vaultkit.commands.search.with_database", lambda *_: None)
                patch.setattr(cache, "cache_folder", lambda: Path(os.devnull))
                assert vault.search("cat dog strasse 猫") == kept


@pytest.mark.parametrize(
    "damage",
    [
        "DROP TABLE search_texts",
        "DELETE FROM search_texts",
        "UPDATE search_words_data SET block = x'ffff' WHERE id > 1",
        "PRAGMA user_version = 7",
        "BEGIN EXCLUSIVE",
    ],
)
def test_a_damaged_outdated_or_locked_cache_changes_nothing(make, monkeypatch, damage):
    vault = make({"N.md": "wombat"})
    expected = vault.search("wombat")
    monkeypatch.setattr(fulltext, "WAIT_SECONDS", 0.01)
    with closing(
        sqlite3.connect(database_path(vault.path, "search"), isolation_level=None)
    ) as other:
        other.execute(damage)
        assert vault.search("wombat") == expected


def test_concurrent_first_searches_agree(make):
    root = make({f"N{n}.md": "wombat " * n for n in range(200)}).path
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: cli("search", "wombat", "--vault", root), range(4)))
    assert {(ran.code, ran.out, ran.err) for ran in runs} == {(0, runs[0].out, "")}
    assert runs[0].out.count(".md") == 10
