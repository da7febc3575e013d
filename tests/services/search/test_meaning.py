"""`search --semantic`, with the real model. The first test to run downloads it."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support import cache_without_models, cli, snapshot, write
from vaultkit.core.base.machine import cache_folder
from vaultkit.services.search.fulltext import database_path

pytest.importorskip("tokenizers", reason="needs the `semantic` extra")

from vaultkit.services.search import meaning, model

NOTES = {
    "Fog.md": "Distance fog hides the far edge of the map.",
    "05-Sessions/2026-01-05-push.md": "git push hung, as the credential manager wanted a prompt.",
    "Writes.md": "Wrap related database mutations in one transaction, or a crash leaves half.",
    "Bread.md": "Knead the dough, and bake it for forty minutes.",
}


@pytest.fixture
def embedded(monkeypatch):
    """The texts that the real model is given to index."""
    loaded, texts = model.load_model(None), []
    real = loaded.embed
    monkeypatch.setattr(loaded, "embed", lambda text: texts.append(text) or real(text))
    return texts


def first(vault, query, **options):
    result = vault.search(query, semantic=True, **options)
    assert (result.semantic, result.warnings) == (True, ())
    return result[0]


def test_other_words_find_the_note(make):
    vault = make(NOTES)
    before = snapshot(vault.path)
    for query, path in {
        "haze concealing remote scenery": "Fog.md",
        "uploading commits froze at login": "05-Sessions/2026-01-05-push.md",
        "atomic SQL updates": "Writes.md",
    }.items():
        assert not vault.search(query)
        assert first(vault, query).path == path
    assert snapshot(vault.path) == before
    assert not vault.search("quarterly tax law", semantic=True)


def test_the_snippet_is_the_passage_that_was_meant(make):
    recipe = "Knead the dough, and bake it for forty minutes.\n\n" * 10
    vault = make({"Log.md": f"{recipe}## Fog\n\n{NOTES['Fog.md']}\n"})
    assert NOTES["Fog.md"] in first(vault, "haze concealing remote scenery").snippet


@pytest.mark.parametrize("query", ["retry_upload", "where do we call retry_upload?", "C#"])
def test_an_exact_identifier_stays_first(make, query):
    bread = NOTES["Bread.md"] * 20
    vault = make(
        {
            "Retry upload.md": "We retry an upload when we call it and it fails. Upload retries.",
            "C.md": "The C programming language.",
            "Z.md": f"{bread} See retry_upload, in C#. {bread}",
        }
    )
    hit = first(vault, query)
    assert (hit.path, "retry_upload" in hit.snippet) == ("Z.md", True)


def test_filters_apply_and_spare_the_other_notes_their_indexing(make, embedded):
    hit = first(make(NOTES), "login trouble with version control", kind="session")
    assert hit.path == "05-Sessions/2026-01-05-push.md"
    assert NOTES["Fog.md"] not in embedded


def test_only_new_text_is_embedded(make, embedded):
    entries = "".join(f"## Day {n}\n\n{'We fed the wombat. ' * 25}\n\n" for n in range(5))
    vault = make({"Log.md": entries})
    first(vault, "animal")
    embedded.clear()
    (vault.path / "Old").mkdir()
    (vault.path / "Log.md").rename(vault.path / "Old/Log.md")
    database_path(vault.path, "search").unlink()
    assert (first(vault, "animal").path, embedded) == ("Old/Log.md", [])
    write(vault.path, {"Old/Log.md": f"{entries}## Day 9\n\n{NOTES['Fog.md']}"})
    assert "fog" in first(vault, "haze concealing remote scenery").snippet
    assert len(embedded) == 1
    (vault.path / "Old/Log.md").unlink()
    assert "Old/Log.md" not in [hit.path for hit in vault.search("animal", semantic=True)]


def test_an_interrupted_run_is_resumed(make, embedded, monkeypatch):
    monkeypatch.setattr(meaning, "BATCH", 2)
    vault = make(NOTES)

    def interrupt(done, total):
        if len(embedded) >= 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        vault.search("haze", semantic=True, progress=interrupt)
    assert NOTES["Writes.md"] not in embedded
    steps = []
    assert (
        first(vault, "atomic SQL updates", progress=lambda *s: steps.append(s)).path == "Writes.md"
    )
    assert len(embedded) == len(set(embedded))
    assert any(0 < done < total < 12 for done, total in steps)


def test_a_time_limit_indexes_the_newest_first_and_says_what_is_left(make, embedded, monkeypatch):
    monkeypatch.setattr(meaning, "BATCH", 3)
    vault = make(NOTES)
    result = vault.search("transaction", semantic=True, indexing_seconds=0)
    assert NOTES["05-Sessions/2026-01-05-push.md"] in embedded
    assert result[0].path == "Writes.md"
    assert "words only in the oldest 11 notes of 12" in result.warnings[0]
    later = [vault.search("haze", semantic=True, indexing_seconds=0) for _ in range(8)]
    assert later[-1].warnings == ()


@pytest.mark.parametrize(
    "damage", ["DELETE FROM vectors", "UPDATE vectors SET vector = x'00'", "DROP TABLE notes"]
)
def test_a_damaged_index_changes_no_answer(make, damage):
    vault = make(NOTES)
    expected = vault.search("haze on the horizon", semantic=True)
    with closing(sqlite3.connect(database_path(vault.path, "vectors"))) as database, database:
        database.execute(damage)
    assert vault.search("haze on the horizon", semantic=True) == expected


def test_odd_notes_and_questions(make):
    odd = {"Empty.md": "", "Nul.md": "a\0b " * 2 + "x" * 900, "中文.md": "数据库迁移" * 150}
    vault = make(odd | {"Latin.md": "café".encode("cp1252")})
    for query in ("?!", "the", "\ufffd \0", "word " * 400, "x" * 2000):
        assert vault.search(query, semantic=True).semantic
    result = vault.search("数据库", semantic=True)
    assert ([hit.path for hit in result], result.semantic) == (["中文.md"], False)
    assert "only English" in result.warnings[0]


def test_a_model_in_a_folder_needs_no_network_and_leaves_no_trace(make, tmp_path, home):
    model.load_model(None)
    folder = shutil.copytree(cache_folder() / "models" / model.REVISION, tmp_path / "model")
    cache = cache_without_models(tmp_path / "cache")
    env = {"VAULTKIT_MODEL": str(folder), "HF_HUB_OFFLINE": "1", "XDG_CACHE_HOME": str(cache)}
    root, before = make(NOTES).path, snapshot(home)
    ran = cli("search", "haze", "--semantic", "--json", "--vault", root, env=env)
    assert (ran.json["semantic"], ran.json["hits"][0]["path"], ran.err) == (True, "Fog.md", "")
    # ONNX Runtime's telemetry, if it were on, would store a device's identifier in one of these.
    assert (os.listdir(cache), snapshot(home)) == (["vaultkit"], before)  # noqa: PTH208


def assert_words_only(result, advice):
    assert ([hit.path for hit in result], result.semantic) == (["Fog.md"], False)
    (warning,) = result.warnings
    assert warning.startswith("Searched by words only.") and advice in warning


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({}, "tokenizer.json is missing"),
        ({model.TOKENIZER: "{", model.WEIGHTS: "version https://git-lfs"}, "Copy its files again"),
    ],
)
def test_a_bad_model_gives_the_hits_for_the_words(make, tmp_path, monkeypatch, files, advice):
    monkeypatch.setenv("VAULTKIT_MODEL", str(write(tmp_path / "model", files)))
    assert_words_only(make(NOTES).search("fog", semantic=True), advice)


def test_without_the_extra_it_says_how_to_install_it(make, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    for name in ("meaning", "model"):
        monkeypatch.delitem(sys.modules, f"vaultkit.services.search.{name}", raising=False)
    assert_words_only(make(NOTES).search("fog", semantic=True), "pip install '.[semantic]'")


def test_offline_it_says_how_to_get_the_model(make, tmp_path):
    env = {
        "HF_HUB_OFFLINE": "1",
        "XDG_CACHE_HOME": str(cache_without_models(tmp_path / "cache")),
        "HF_HOME": str(tmp_path),
    }
    ran = cli("search", "fog", "--semantic", "--vault", make(NOTES).path, env=env)
    assert (ran.code, ran.out.startswith("Fog.md")) == (0, True)
    assert "could not be downloaded" in ran.err and "VAULTKIT_MODEL" in ran.err


def test_a_search_by_words_loads_nothing_of_the_extra(make):
    script = "import sys, vaultkit; vaultkit.Vault(sys.argv[1]).search('fog'); print(*sys.modules)"
    command = [sys.executable, "-c", script, make(NOTES).path]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "vaultkit.services.search.ranking" in loaded
    assert not {"numpy", "onnxruntime", "tokenizers", "huggingface_hub"}.intersection(loaded)
