"""Notes past the limits, and notes as other editors save them."""

import codecs
import sys
import tracemalloc

import pytest

from tests.support import cli, write
from vaultkit import Vault, VaultkitError
from vaultkit.core.base.files import MAX_NOTE_BYTES

NOTE = '---\nup: "[[Öl]]"\n---\n# Café\n\n```\n[[Not]]\n```\n[[Café#Menü]] and [it](My%20Plan.md)\n'
OTHERS = {"Öl.md": "", "Café.md": "# Menü", "My Plan.md": "", "Index.md": "[[Odd]]"}


def about_odd(vault):
    return [item for item in vault.check() if item.path == "Odd.md"]


def chain(first, step, length):
    lines = [f"a{n + 1}: &a{n + 1} {step.replace('@', f'*a{n}')}" for n in range(length)]
    return "\n".join([f"a0: &a0 {first}", *lines])


BOMBS = {
    "values": (chain("x", "[@, @, @, @, @, @, @, @, @]", 12), "50,000 values"),
    "text": (f"a: &a {'x' * 100_000}\naliases: [{'*a, ' * 20_000}]", "1,000,000 characters"),
    "depth": ("a: " + "[" * 100_000, "nest"),
    "depth by alias": (chain("x", "[" * 30 + "@" + "]" * 30, 50), "32 levels"),
    "length": ("key: value\n" * 20_000, "200,000 characters"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_frontmatter_past_a_limit_costs_little_and_the_body_still_counts(tmp_path, name):
    block, reason = BOMBS[name]
    vault = Vault(
        write(tmp_path / "v", {"Odd.md": f"---\n{block}\n---\n[[Index]] wombat"} | OTHERS)
    )
    (item,) = about_odd(vault)
    assert item.code == "bad-frontmatter"
    assert reason in item.message
    assert list(vault.graph().successors("Odd.md")) == ["Index.md"]
    assert [hit.path for hit in vault.search("wombat")] == ["Odd.md"]


def test_maps_as_keys_do_not_double_at_each_level(tmp_path):
    block = "a: " + "{? " * 24 + "it's" + "}" * 24
    vault = Vault(write(tmp_path / "v", {"Odd.md": f"---\n{block}\n---\n"} | OTHERS))
    Vault(write(tmp_path / "warm", {"Odd.md": "---\na: {b}\n---\n"})).graph()
    tracemalloc.start()
    vault.graph()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


def test_a_note_past_the_limit_is_named_by_every_command(tmp_path):
    vault = Vault(write(tmp_path / "v", {"Odd.md": "wombat"} | OTHERS))
    with (vault.path / "Odd.md").open("ab") as file:
        file.truncate(MAX_NOTE_BYTES + 1)
    (item,) = about_odd(vault)
    assert (item.code, "limit of 10 MB" in item.message) == ("unreadable-note", True)
    for result in (vault.search("wombat"), vault.export_graph(), vault.report()):
        assert "Odd.md" in " ".join(result.warnings)


SAVED = {
    "plain": NOTE.encode(),
    "CRLF": NOTE.replace("\n", "\r\n").encode(),
    "CR": NOTE.replace("\n", "\r").encode(),
    "no final newline": NOTE.rstrip().encode(),
    "UTF-8 mark": NOTE.encode("utf-8-sig"),
    "UTF-16 LE": codecs.BOM_UTF16_LE + NOTE.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE": codecs.BOM_UTF16_BE + NOTE.encode("utf-16-be"),
    "decomposed": NOTE.replace("é", "e\u0301").replace("ü", "u\u0308").encode(),
}


def test_a_note_with_stray_bytes_keeps_its_other_links(tmp_path):
    vault = Vault(write(tmp_path / "v", {"Odd.md": NOTE.encode("cp1252")} | OTHERS))
    links = [x.target for x in vault.export_graph().links if x.source == "Odd.md"]
    assert list(filter(None, links))[-1] == "My Plan.md" and "Öl.md" not in links


@pytest.mark.parametrize("name", SAVED)
def test_the_same_links_however_it_was_saved(tmp_path, name):
    vault = Vault(write(tmp_path / "v", {"Odd.md": SAVED[name]} | OTHERS))
    links = [(x.target, x.line) for x in vault.export_graph().links if x.source == "Odd.md"]
    assert links == [("Öl.md", 2), ("Café.md", 9), ("My Plan.md", 9)]
    assert about_odd(vault) == []
    assert "Odd.md" in [hit.path for hit in vault.search("menu")]


@pytest.mark.parametrize(
    ("data", "codes"),
    [
        (NOTE.encode("utf-16-le"), ["unreadable-note"]),
        (NOTE.encode("utf-16-be"), ["unreadable-note"]),
        (NOTE.encode("utf-32"), ["unreadable-note"]),
        ("[[Öl]]".encode("mac-roman"), ["broken-link", "unreadable-note"]),
        ("[[Отчёт]]".encode("cp1251"), ["broken-link", "unreadable-note"]),
    ],
)
def test_an_encoding_that_cannot_be_told_is_named_as_the_cause(tmp_path, data, codes):
    found = about_odd(Vault(write(tmp_path / "v", {"Odd.md": data, "Отчёт.md": ""} | OTHERS)))
    assert sorted(item.code for item in found) == codes
    assert all("UTF-8" in item.message for item in found)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names are always Unicode")
def test_links_resolve_in_an_ascii_locale(tmp_path):
    root = write(tmp_path / "v", {"Odd.md": NOTE} | OTHERS)
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    links = cli("graph", "--vault", root, env=env).json["links"]
    assert [bool(link["target"]) for link in links] == [True] * 4


def test_no_reader_follows_a_note_that_links_outside_the_vault(home):
    text = "---\ndate: 2020-02-02\nproject: shop\n---\n# Quokka\n[[Quokka plan]]\n"
    files = {"Index.md": "[[out]] [[in]]", "Topic.md": "# Wombat", "05-Sessions/a.md": ""}
    vault = Vault(write(home / "v", files))
    write(home, {"diary.md": text})
    (vault.path / "05-Sessions/out.md").symlink_to(home / "diary.md")
    (vault.path / "05-Sessions/in.md").symlink_to("../Topic.md")

    found, checked = vault.search(), vault.check()
    replies = [found, checked, vault.report(), vault.overview(), vault.brief(project="shop")]
    shown = f"{replies} {vault.graph().nodes(data=True)}".lower()

    assert "quokka" not in shown and "2020-02" not in shown
    assert "05-Sessions/out.md" in found.warnings[0]
    assert {hit.path for hit in vault.search("wombat")} == {"Topic.md", "05-Sessions/in.md"}
    (unread,) = (item for item in checked if item.code in ("unreadable-note", "broken-link"))
    assert unread.path == "05-Sessions/out.md" and "outside the vault" in unread.message
    with pytest.raises(VaultkitError, match="outside"):
        vault.read("out")
