"""The cache saves work, and never changes an answer."""

import os
import sqlite3
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import cli, write
from vaultkit.graph import cache, index, parse
from vaultkit.graph.cache import cache_path
from vaultkit.graph.index import load_index

FILES = {f"N{number}.md": f"# Note\n[[N{number + 1}]]" for number in range(60)}


def answer(root):
    loaded = load_index(root)
    notes = {path: note._replace(packed_links=b"") for path, note in loaded.notes.items()}
    return notes, list(loaded.links())


def uncached_answer(root):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cache, "using_cache", lambda *_: None)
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
    assert not cache_path(root).is_relative_to(root)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"N17", b"N71"),
        lambda data: data.replace(b"value BLOB", b"other BLOB"),
        lambda data: data[:4096] + bytes(len(data) - 4096),
    ],
)
def test_a_damaged_cache_is_rebuilt(root, parsed, damage):
    expected = answer(root)
    cache_path(root).write_bytes(damage(cache_path(root).read_bytes()))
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


def test_the_version_covers_files_that_exist():
    assert all((Path(cache.__file__).parent.parent / name).is_file() for name in cache._PRODUCERS)


def test_a_locked_or_unwritable_cache_is_done_without(root, monkeypatch):
    expected = answer(root)
    monkeypatch.setattr(cache, "WAIT_SECONDS", 0.01)
    with closing(sqlite3.connect(cache_path(root))) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert answer(root) == expected
    monkeypatch.setattr(cache, "cache_folder", lambda: root / "N1.md")
    assert answer(root) == expected


def test_concurrent_runs_agree(root):
    with ThreadPoolExecutor(6) as pool:
        runs = list(pool.map(lambda _: cli("graph", "--vault", root), range(6)))
    assert {(ran.code, ran.out, ran.err) for ran in runs} == {(0, runs[0].out, "")}
    assert len(runs[0].json["links"]) == len(FILES)
