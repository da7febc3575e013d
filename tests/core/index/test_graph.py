"""The graph that users get: networkx, the exports and obsidiantools."""

import json
import random
import shutil
import sys
import unicodedata

import networkx
import pytest

from tests.support import SHARED_DATA, cli, needs_shared_data, snapshot, write
from vaultkit import Vault, VaultkitError

TITLE = '<img src=x> "a" ] --> b `c` \x07 #35;'
CARDS = [
    {"id": "1", "type": "file", "file": "img/map.png"},
    {"id": "2", "type": "text", "text": "See [[Far]], not `[[A]]`"},
    {"id": "3", "type": "file", "file": 7},
    "junk",
]
FILES = {
    "Index.md": "[[A]] [[A#Top]]\n[[Nowhere]] #map",
    "A.md": f'---\nboss: "[[Ada]]"\n---\n# {TITLE}\n![[map.png]]',
    "people/Ada.md": "[t](../Far.md)",
    "Far.md": "",
    "Alone.md": "",
    "Board.canvas": json.dumps({"nodes": CARDS}),
    "Empty.canvas": "",
    "Bare.canvas": "{}",
    "img/map.png": b"",
    "img/unused.png": b"",
}


@pytest.fixture
def vault(tmp_path):
    return Vault(write(tmp_path / "my [1] vault", FILES))


def test_json_lists_every_link_and_writes_nothing(vault):
    before = snapshot(vault.path)
    graph = cli("graph", "--vault", vault.path).json
    assert graph["schema"] == 1
    assert graph["notes"] == ["A.md", "Alone.md", "Far.md", "Index.md", "people/Ada.md"]
    assert [tuple(x[k] for k in ("source", "target", "line", "kind")) for x in graph["links"]] == [
        ("A.md", "people/Ada.md", 2, "property"),
        ("A.md", "img/map.png", 5, "embed"),
        ("Board.canvas", "img/map.png", 1, "canvas"),
        ("Board.canvas", "Far.md", 1, "canvas"),
        ("Index.md", "A.md", 1, "link"),
        ("Index.md", "A.md", 1, "link"),
        ("Index.md", None, 2, "link"),
        ("people/Ada.md", "Far.md", 1, "link"),
    ]
    assert graph["links"][6]["text"] == "[[Nowhere]]"
    assert snapshot(vault.path) == before


def test_networkx_and_graphml_hold_the_same_graph(vault):
    graph = vault.graph()
    assert graph.number_of_edges("Index.md", "A.md") == 2
    assert graph.nodes["img/map.png"]["kind"] == "attachment"
    assert "Alone.md" in graph
    parsed = networkx.parse_graphml(vault.export_graph("graphml").text)
    assert sorted(parsed.edges()) == sorted(graph.edges())
    assert parsed.nodes["A.md"]["title"] == TITLE.replace("\x07", "\ufffd")


def test_around_a_note(vault):
    assert set(vault.graph(around="ada")) == {"A.md", "people/Ada.md", "Far.md"}
    assert "Index.md" in vault.graph(around="people/Ada.md", depth=2)
    with pytest.raises(VaultkitError, match='No note has the name "Alnoe"'):
        vault.graph(around="Alnoe")


def test_mermaid_keeps_a_title_as_text(vault):
    ran = cli("graph", "--vault", vault.path, "--format", "mermaid", "--around", "Index")
    assert ran.out.splitlines() == [
        "flowchart LR",
        '    n0["#60;img src#61;x#62; #34;a#34; #93; --#62; b #96;c#96; #7; #35;35#59;"]',
        '    n1["Index"]',
        "    n1 --> n0",
    ]


@needs_shared_data
def test_agreement_with_the_links_that_obsidian_recorded(tmp_path):
    agreed = total = 0
    for folder in (SHARED_DATA / "vaults").iterdir():
        record = json.loads((folder / "obsidian-links.json").read_text(encoding="utf-8"))
        graph = Vault(shutil.copytree(folder / "vault", tmp_path / folder.name)).graph()
        ours = {
            (unicodedata.normalize("NFC", source), unicodedata.normalize("NFC", target))
            for source, target, kind in graph.edges(data="kind")
            if record["covers"] == "everything" or (kind != "property" and target.endswith(".md"))
        }
        ours = {(s, t) for s, t in ours if s != t and s in record["links"]}
        theirs = {(s, t) for s, found in record["links"].items() for t in found if s != t}
        agreed, total = agreed + len(ours & theirs), total + len(ours | theirs)
    assert agreed / total >= 0.995


def test_obsidiantools_gets_the_links_that_its_parser_misses(vault):
    bridged = vault.to_obsidiantools()
    assert bridged.get_backlinks("Ada") == ["A"]
    assert bridged.get_backlinks("Far") == ["Ada"]
    assert bridged.get_front_matter("A") == {"boss": "[[Ada]]"}
    assert bridged.get_tags("Index") == ["map"]
    assert (bridged.nonexistent_notes, bridged.isolated_notes) == (["Nowhere"], ["Alone"])
    assert bridged.isolated_media_files == ["unused.png"]
    assert bridged.get_note_metadata().loc["A", "n_backlinks"] == 2
    assert bridged.get_media_file_metadata().loc["map.png", "n_backlinks"] == 1
    assert bridged.gather().get_readable_text("Index")


def test_obsidiantools_agrees_on_plain_wikilinks(tmp_path):
    from obsidiantools.api import Vault as TheirVault

    chance = random.Random(3)
    names = [f"Note {number}" for number in range(40)]
    forms = ["[[{}]]", "[[{}|label]]", "[[{}#Part]]", "`[[{}]]`", "- [[{}]] #topic"]
    files = {
        f"{chance.choice(['', 'a/', 'a/b/'])}{name}.md": "\n\n".join(
            chance.choice(forms).format(chance.choice(names)) for _ in range(chance.randrange(4))
        )
        for name in names[:32]
    }
    root = write(tmp_path / "vault", files)
    ours, theirs = Vault(root).to_obsidiantools(), TheirVault(root).connect()
    assert theirs.graph.number_of_edges() > 20
    assert sorted(ours.graph.edges()) == sorted(theirs.graph.edges())
    assert (ours.wikilinks_index, ours.tags_index) == (theirs.wikilinks_index, theirs.tags_index)
    assert sorted(ours.nonexistent_notes) == sorted(theirs.nonexistent_notes)
    assert sorted(ours.isolated_notes) == sorted(theirs.isolated_notes)
    assert ours.get_note_metadata().sort_index().equals(theirs.get_note_metadata().sort_index())


def test_without_the_extra_the_error_names_it(vault, monkeypatch):
    monkeypatch.setitem(sys.modules, "obsidiantools.api", None)
    with pytest.raises(VaultkitError, match="analysis"):
        vault.to_obsidiantools()
