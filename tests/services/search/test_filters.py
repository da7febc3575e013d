"""`--project`, `--kind`, `--since` and `--until`, and the list that no query gives."""

import datetime
import os

import pytest

from tests.support import cli, write
from vaultkit import VaultkitError

MIRROR = "04-Memory/claude-memory"
NOTES = {
    "vaultkit.toml": 'sources = ["~", "~/code/shop", "~/code/workshop"]\n',
    "05-Sessions/2026-01-05-cart.md": "---\nproject: shop\n---\nThe wombat cart.",
    "05-Sessions/2026-02-05-post.md": "---\nproject: blog\n---\nA wombat post, not the shop repo.",
    "Continuity/05_handoffs/2026-03-04-tax.md": "Repo: /Users/other/code/shop\n\nNext: wombat",
    "Continuity/04_decisions/2026-03-09-tabs.md": "---\nproject: Storefront\n---\nwombat",
    "Continuity/03_projects/Storefront.md": "---\naliases: [shop]\n---\nwombat",
    "Projects/Shop/ideas.md": "wombat",
    f"{MIRROR}/code-shop/port.md": "---\nmetadata:\n  date: 2026-02-01\n---\nwombat",
    f"{MIRROR}/code-workshop/saw.md": "wombat",
    f"{MIRROR}/tea.md": "wombat",
}
SHOP = {"2026-01-05-cart", "2026-03-04-tax", "2026-03-09-tabs", "Storefront", "ideas", "port"}


@pytest.fixture
def vault(make):
    return make(NOTES)


def names(result):
    return [hit.path.rpartition("/")[2].removesuffix(".md") for hit in result]


@pytest.mark.parametrize("project", ["shop", "Storefront", " SHOP "])
@pytest.mark.parametrize("query", ["wombat", None])
def test_a_project_has_its_sessions_handoffs_decisions_facts_and_notes(vault, query, project):
    result = vault.search(query, project=project)
    assert (set(names(result)), result.searched) == (SHOP, len(SHOP))
    (warning,) = result.warnings
    assert warning.startswith("The memory of ~/code/shop was not checked against its code")


@pytest.mark.parametrize("folder", [".", "..", "~/code/shop"])
def test_a_folder_stands_for_its_project(vault, shop, monkeypatch, folder):
    monkeypatch.chdir(shop.root / "src")
    assert set(names(vault.search(project=folder))) == SHOP


def test_home_memory_is_a_project_of_its_own(vault):
    assert names(vault.search(project="~")) == ["tea"]
    assert names(vault.search(project="workshop")) == ["saw"]


def test_a_mirror_folder_that_no_source_names_goes_by_its_own_name(make):
    vault = make({f"{MIRROR}/code-shop/port.md": "a", f"{MIRROR}/code-workshop/saw.md": "a"})
    assert names(vault.search(project="shop")) == ["port"]


def test_a_session_that_names_no_project_belongs_to_the_notes_it_links_to(make):
    vault = make(
        {
            "05-Sessions/2026-01-05-a.md": "Worked on [[Projects/Web shop|it]].",
            "05-Sessions/2026-01-06-b.md": "---\nproject: blog\n---\nUnlike [[Web shop]].",
            "Index.md": "[[Web shop]]",
        }
    )
    assert names(vault.search(project="web-shop")) == ["2026-01-05-a"]


def test_an_edit_moves_a_note_to_another_project(vault):
    assert names(vault.search(project="blog")) == ["2026-02-05-post"]
    write(vault.path, {"05-Sessions/2026-01-05-cart.md": "---\nproject: blog\n---\nMoved."})
    assert names(vault.search(project="blog")) == ["2026-02-05-post", "2026-01-05-cart"]


def test_an_unknown_project_is_named(vault):
    result = vault.search("wombat", project="shpo")
    assert not result
    assert "'shpo'" in result.warnings[0]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"kind": "session"}, ["2026-02-05-post", "2026-01-05-cart"]),
        ({"kind": "Handoffs, decision"}, ["2026-03-09-tabs", "2026-03-04-tax"]),
        ({"kind": ["fact", "handoff"], "project": "shop"}, ["2026-03-04-tax", "port"]),
        ({"since": "2026-03-04"}, ["2026-03-09-tabs", "2026-03-04-tax"]),
        ({"until": datetime.date(2026, 2, 1)}, ["port", "2026-01-05-cart"]),
        ({"since": "2026-02-05", "until": "2026-02-05"}, ["2026-02-05-post"]),
    ],
)
def test_filters_narrow_a_list_and_a_search_alike(vault, filters, expected):
    assert names(vault.search(**filters)) == names(vault.search("", **filters)) == expected
    assert set(names(vault.search("wombat", **filters))) == set(expected)


def test_a_filter_applies_before_the_best_are_chosen(make):
    louder = {f"N{n}.md": "wombat wombat wombat" for n in range(150)}
    vault = make(louder | {"05-Sessions/2026-01-05-a.md": "One wombat among many other words."})
    assert names(vault.search("wombat", 1, kind="session")) == ["2026-01-05-a"]


def test_undated_notes_that_a_date_leaves_out_are_counted(vault):
    result = vault.search(kind="fact", since="2026-01-01")
    assert names(result) == ["port"]
    assert result.warnings[0].startswith("Left out 2 notes with no date.")


def test_the_list_is_newest_first_however_a_date_is_written(make):
    order = [
        "05-Sessions/2026-05-01-evening.md",
        "05-Sessions/2026-05-01-morning.md",
        "05-Sessions/2026-05-01-at-dawn.md",
        "05-Sessions/25-04-2026.md",
        "05-Sessions/03-04-2026.md",
        "Continuity/05_handoffs/3 March 2026.md",
        "05-Sessions/2099-01-01-slip.md",
    ]
    vault = make(dict.fromkeys(order, "# Title\n\nFirst words."))
    for age, path in enumerate(order):
        os.utime(vault.path / path, (1e9 - age, 1e9 - age))
    result = vault.search(limit=8)
    assert [hit.path for hit in result] == [*order, "Other 0.md"]
    assert result[0].snippet == "# Title First words."


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"kind": "memo"}, "no kind of note called 'memo'"),
        ({"kind": ""}, "no kind of note"),
        ({"project": " "}, "name is empty"),
        ({"project": "./nowhere"}, "no folder"),
        ({"since": "03/04/2026"}, "--since"),
        ({"until": "2026-02-30"}, "--until"),
        ({"since": "2026-02-02", "until": "2026-02-01"}, "later than"),
        ({"repo": "nowhere"}, "no folder"),
    ],
)
def test_a_bad_filter_is_refused(vault, filters, cause):
    with pytest.raises(VaultkitError, match=cause):
        vault.search("wombat", **filters)


def test_the_command_takes_the_filters_with_no_query(vault):
    filters = ("--project", "shop", "--kind", "session", "--kind", "fact", "--until", "2026-01-31")
    ran = cli("search", *filters, "--since", "2026-01-01", "--vault", vault.path)
    assert ran.out == "05-Sessions/2026-01-05-cart.md (2026-01-05, session)\n  The wombat cart.\n"
    ran = cli("search", "--limit", 1, "--json", "--vault", vault.path)
    assert [hit["date"] for hit in ran.json["hits"]] == ["2026-03-09"]
