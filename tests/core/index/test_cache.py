"""The cache saves work, and never changes an answer."""

import marshal
import os
import sys
import tempfile
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import cli, git, write
from vaultkit import Vault
from vaultkit.core.base import cache
from vaultkit.core.base.cache import Cache, cache_path
from vaultkit.core.index import link_index as index
from vaultkit.core.index import parse
from vaultkit.core.index.link_index import load_index

FILES = {f"N{number}.md": f"# Note\n[[N{number + 1}]]" for number in range(60)}


def answer(root):
    loaded = load_index(root)
    notes = {path: note._replace(packed_links=b"") for path, note in loaded.notes.items()}
    return notes, list(loaded.links())


def uncached_answer(root):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cache, "cache_folder", lambda: Path(os.devnull))
        return answer(root)


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "vault", FILES)


@pytest.fixture
def parsed(monkeypatch):
    """The paths that get parsed."""
    seen, real = [], parse.parse_note
    monkeypatch.setattr(
        parse, "parse_note", lambda path, data: seen.append(path) or real(path, data)
    )
    return seen


PATHS = st.sampled_from(["A.md", "B.md", "x/A.md", "x/C.md", "2026-01-01.md"])
SAME_SIZE = st.sampled_from(["[[A]]", "[[B]]", "[[C]]", "# One", "`[A]`"])
STEPS = st.lists(
    st.tuples(st.sampled_from(["write", "rewrite", "rename", "delete"]), PATHS, PATHS, SAME_SIZE),
    max_size=10,
)


@pytest.mark.parametrize("trusts_stamps", [False, True])
@settings(max_examples=30)
@given(steps=STEPS)
def test_edits_renames_and_same_size_rewrites(trusts_stamps, steps):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        root = write(folder, {"A.md": "[[B]]", "B.md": "[[C]]", "x/A.md": "[[A]]"})
        if trusts_stamps:
            patch.setattr(index, "SETTLE_NANOSECONDS", 0)
        answer(root)
        for action, path, other, text in steps:
            time.sleep(0.012 * trusts_stamps)  # one tick of the file system's clock
            file = root / path
            if action == "write" or not file.exists():
                file.write_text(text)
            elif action == "rewrite":
                before = file.stat()
                file.write_text(text)
                os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
            elif action == "rename":
                file.replace(root / other)
            else:
                file.unlink()
            assert answer(root) == uncached_answer(root)


def test_only_changed_notes_are_parsed_again(root, parsed):
    answer(root)
    parsed.clear()
    write(root, {"N3.md": "new", "N4.md": FILES["N4.md"]})
    answer(root)
    assert parsed == ["N3.md"]
    assert not cache_path(root, "notes").is_relative_to(root)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:200] + bytes([data[200] ^ 1]) + data[201:],
        lambda data: b"",
        lambda data: data[:500] + bytes(len(data) - 500),
    ],
)
def test_a_damaged_cache_is_rebuilt(root, parsed, damage):
    expected = answer(root)
    cache_path(root, "notes").write_bytes(damage(cache_path(root, "notes").read_bytes()))
    parsed.clear()
    assert answer(root) == expected
    assert parsed
    parsed.clear()
    assert answer(root) == expected
    assert not parsed


def test_another_version_of_the_code_starts_again(root, parsed, monkeypatch):
    answer(root)
    monkeypatch.setattr(cache, "code_version", lambda: 1)
    answer(root)
    assert len(parsed) == 2 * len(FILES)


def test_a_value_is_computed_once_for_each_stamp(root):
    computed = []
    for stamp in (1, 1, 2):
        with Cache(root, "values") as values:
            assert values.get("key", stamp, lambda: computed.append(1)) is None
    assert len(computed) == 2


def test_two_runs_keep_each_others_values_up_to_the_limit(root):
    with Cache(root, "values", 2) as last, Cache(root, "values") as first:
        first.put("a", 1)
        first.put("b", 2)
        last.put("c", 3)
    assert Cache(root, "values").contents() == {"b": 2, "c": 3}


def test_an_unwritable_cache_is_done_without(root, monkeypatch):
    expected = answer(root)
    monkeypatch.setattr(cache, "cache_folder", lambda: root / "N1.md")
    assert answer(root) == expected


def test_concurrent_runs_agree(root):
    with ThreadPoolExecutor(6) as pool:
        runs = list(pool.map(lambda _: cli("graph", "--vault", root), range(6)))
    assert {(ran.code, ran.out, ran.err) for ran in runs} == {(0, runs[0].out, "")}
    assert len(runs[0].json["links"]) == len(FILES)


@pytest.mark.parametrize("python", [sys.executable, "no-such-python", "git"])
def test_a_second_process_shares_the_work_or_fails_and_changes_no_answer(
    tmp_path, monkeypatch, python
):
    root = write(tmp_path / "vault", FILES | {"Z/café.md": "[[N1]]", "Z/bad.canvas": "{"})
    expected = uncached_answer(root)
    parsed_here = []
    real = parse.parse_note
    monkeypatch.setattr(parse, "parse_note", lambda *args: parsed_here.append(1) or real(*args))
    monkeypatch.setattr(index, "LEAST_TO_SHARE", 10)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    works = python == sys.executable
    monkeypatch.setattr(sys, "executable", python)
    assert answer(root) == answer(root) == expected
    assert len(parsed_here) == (31 if works else 62)


def test_remembered_advice_follows_the_headings_names_and_aliases(tmp_path):
    root = write(tmp_path / "vault", {"A.md": "[[B#Setup notes]] [[Gardening]]", "B.md": "# One"})

    def advice():
        return [item.fix for item in Vault(root).check(only="broken-link,broken-anchor")]

    first = advice()
    assert len(first) == 2 and advice() == first
    write(root, {"B.md": "# Set-up notes", "Gardenning.md": ""})
    assert "Gardenning.md" in advice()[0] and "Set-up notes" in advice()[1]
    write(root, {"B.md": "---\naliases: [Gardening]\n---\n# Setup notes"})
    [fix] = advice()
    assert fix.startswith("Link to B.md")


def test_kept_link_findings_follow_files_settings_and_renames(tmp_path):
    files = {"Index.md": "[[A]]", "A.md": "[[Plan]] [[B#Two]]", "B.md": "# One", "Zebra.md": "Text"}
    root = write(tmp_path / "vault", files)
    git(root, "init")
    git(root, "add", "-A")
    git(root, "commit", "-m", "Notes")
    seen = []

    def is_new_and_as_without_cache():
        found = Vault(root).check(only="broken-link,broken-anchor,orphan").findings
        assert Vault(root).check(only="broken-link,broken-anchor,orphan").findings == found
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(cache, "cache_folder", lambda: Path(os.devnull))
            assert Vault(root).check(only="broken-link,broken-anchor,orphan").findings == found
        seen.append(found)
        return seen[-2:-1] != [found]

    assert is_new_and_as_without_cache()
    for change in (
        {"B.md": "# Two"},
        {"Index.md": "[[A]] [[Zebra]] [[photo.png]]"},
        {"photo.png": ""},
        {"Plan.md": "The plan"},
    ):
        write(root, change)
        assert is_new_and_as_without_cache()
    git(root, "add", "-A")
    git(root, "commit", "-m", "Plan")
    (root / "Plan.md").rename(root / "Roadmap.md")
    assert is_new_and_as_without_cache()
    git(root, "add", "-A")  # the files stay as they are, and git now knows of the rename
    assert is_new_and_as_without_cache()
    write(root, {".Plan.md.icloud": ""})
    assert is_new_and_as_without_cache()
    write(root, {"vaultkit.toml": 'ignore = ["Roadmap.md"]'})
    assert is_new_and_as_without_cache()


def test_notes_stay_cached_while_their_neighbours_come_and_go(root, parsed, monkeypatch):
    monkeypatch.setattr(index, "NOTES_A_PACK", 4)
    answer(root)
    for number in range(0, len(FILES), 3):
        (root / f"N{number}.md").rename(root / f"N{number} moved.md")
        parsed.clear()
        found = answer(root)
        assert parsed == [f"N{number} moved.md"]
        assert found == uncached_answer(root)
    packed = Cache(root, "notes").contents().values()
    packs = [marshal.loads(zlib.decompress(data)) for data in packed]
    assert len(packs) > 5
    assert sorted(path for pack in packs for path in pack) == list(found[0])
