"""Which file a link means, and which files there are."""

import os
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import write
from vaultkit.core.index.resolve import Resolver
from vaultkit.core.index.walk import list_files

NFD = unicodedata.normalize("NFD", "Öl.md")


@pytest.mark.parametrize(
    ("target", "source", "files", "expected"),
    [
        ("oslo", "s.md", ["x/Oslo.md"], "x/Oslo.md"),
        ("MAP.PNG", "s.md", ["map.png"], "map.png"),
        ("map", "s.md", ["map.png"], None),
        ("Öl", "s.md", [NFD], NFD),
        ("a\u00a0b", "s.md", ["a b.md"], "a b.md"),
        ("STRASSE", "s.md", ["Straße.md"], None),
        ("v1.2 plan", "s.md", ["v1.2 plan.md"], "v1.2 plan.md"),
        ("a.pdf", "s.md", ["a.pdf.md", "x/a.pdf"], "x/a.pdf"),
        ("", "s.md", [], "s.md"),
        ("N", "long/s.md", ["a/N.md", "long/N.md"], "long/N.md"),
        ("N", "long/s.md", ["N.md", "long/N.md"], "N.md"),
        ("N", "long/in/s.md", ["a/N.md", "long/N.md"], "a/N.md"),
        ("N", "Notes/s.md", ["a/N.md", "Notes2/N.md"], "Notes2/N.md"),
        ("N", "s.md", ["a/b/N.md", "longer/N.md"], "a/b/N.md"),
        ("N", "s.md", ["😀😀/N.md", "abc/N.md"], "abc/N.md"),
        ("b/N", "s.md", ["ab/N.md"], "ab/N.md"),
        ("c/N", "s.md", ["ab/N.md"], None),
        ("/N", "a/s.md", ["a/N.md"], None),
        ("/a/N", "s.md", ["a/N.md"], "a/N.md"),
        ("./N", "a/s.md", ["N.md", "a/N.md"], "a/N.md"),
        ("./N", "a/s.md", ["N.md"], None),
        ("../../../N.md", "a/s.md", ["N.md", "a/N.md"], "N.md"),
        ("a/../N", "s.md", ["N.md"], None),
    ],
)
def test_resolution(target, source, files, expected):
    assert Resolver(files).resolve(target, source) == expected


FOLDERS = st.lists(st.sampled_from(["a/", "ab/", "b/"]), max_size=3).map("".join)


@given(st.sets(FOLDERS, max_size=8), st.lists(st.tuples(FOLDERS, FOLDERS), max_size=6))
def test_the_sorted_search_agrees_with_trying_every_file(folders, links):
    files = sorted(f"{folder}n.md" for folder in folders)
    resolver = Resolver(files)
    for written, home in links:
        wanted = f"{written}n.md"
        fitting = [wanted] if wanted in files else [f for f in files if f.endswith(wanted)]
        near = [f for f in fitting if f.startswith(home.rstrip("/"))] or fitting
        best = tuple(f for f in near if len(f) == min(map(len, near)))
        assert resolver.winners(f"{written}n", f"{home}s.md") == best


@pytest.mark.skipif(os.name == "nt", reason="needs symlinks")
def test_the_files_that_obsidian_sees(tmp_path):
    names = ["x.md/In.md", "a.png", ".hidden.md", ".trash/Old.md"]
    root = write(tmp_path / "my [1] vault", dict.fromkeys(names, ""))
    outside = write(tmp_path / "outside", {"Out.md": ""})
    for link, target in (("loop", root), ("up", tmp_path), ("out", outside), ("twin", "x.md")):
        (root / link).symlink_to(target)
    (outside / "back").symlink_to(outside)
    assert list_files(root) == ["a.png", "out/Out.md", "x.md/In.md"]
