"""Search quality on LoCoMo: `python -m benchmarks.recall locomo10.json`.

The file is `data/locomo10.json` of snap-research/LoCoMo, whose licence is non-commercial.
Each conversation becomes a vault, and each of its sessions a note. Exits 1 below the target.
With `--semantic` it measures search by meaning, whose target is on the held-out half.
"""

import argparse
import datetime
import json
import os
import re
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from benchmarks.measure import private_home
from vaultkit import Vault

TARGET = 0.885
SEMANTIC_TARGET = 0.90
TOP = 5
TUNED_ON = 5
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}


class Score(NamedTuple):
    conversation: int
    category: int
    ours: float
    plain: float


def write_vault(root: Path, conversation: dict[str, Any]) -> dict[int, str]:
    """A note has the date and the turns: no caption, summary or observation of the data set."""
    paths = {}
    (root / "05-Sessions").mkdir(parents=True, exist_ok=True)
    for key, turns in conversation.items():
        if match := re.fullmatch(r"session_(\d+)", key):
            when = conversation[f"{key}_date_time"]
            day = datetime.datetime.strptime(when.partition(" on ")[2], "%d %B, %Y").date()
            path = paths[int(match[1])] = f"05-Sessions/{day}-session-{match[1]}.md"
            lines = [when, *(f"{turn['speaker']}: {turn['text']}" for turn in turns)]
            (root / path).write_text("\n\n".join(lines) + "\n", encoding="utf-8")
    return paths


def questions(sample: dict[str, Any], paths: dict[int, str]) -> Iterator[tuple[str, int, set[str]]]:
    """Each question that names evidence, with its category and the notes that hold it."""
    for item in sample["qa"]:
        sessions = map(int, re.findall(r"D:?(\d+):", " ".join(item["evidence"])))
        if wanted := {paths[number] for number in sessions if number in paths}:
            yield item["question"], item["category"], wanted


def plain_bm25(database: sqlite3.Connection, root: Path) -> Callable[[str], list[str]]:
    """The baseline: FTS5 with Porter's stemmer, and any word of the question."""
    database.execute("CREATE VIRTUAL TABLE notes USING fts5(path UNINDEXED, text, tokenize=porter)")
    for file in sorted(root.rglob("*.md")):
        row = (file.relative_to(root).as_posix(), file.read_text(encoding="utf-8"))
        database.execute("INSERT INTO notes VALUES (?, ?)", row)

    def search(question: str) -> list[str]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        query = f"SELECT path FROM notes(?) ORDER BY rank LIMIT {TOP}"
        return [path for (path,) in database.execute(query, (words,))]

    return search


def found_by(vault: Vault, question: str, limit: int, semantic: bool) -> list[str]:
    """Return the paths of the hits. A search that fell back on words alone ends the benchmark."""
    result = vault.search(question, limit, semantic=semantic, repo=vault.path)
    if result.semantic != semantic:
        sys.exit(" ".join(result.warnings))
    return [hit.path for hit in result]


def measure(number: int, sample: dict[str, Any], root: Path, semantic: bool) -> Iterator[Score]:
    paths = write_vault(root, sample["conversation"])
    vault = Vault(root)
    with closing(sqlite3.connect(":memory:")) as database:
        baseline = plain_bm25(database, root)
        for question, category, wanted in questions(sample, paths):
            answers = (found_by(vault, question, TOP, semantic), baseline(question))
            ours, plain = (len(wanted.intersection(found)) / len(wanted) for found in answers)
            yield Score(number, category, ours, plain)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--tuning", action="store_true", help="use the first five conversations")
    parser.add_argument("--semantic", action="store_true", help="search by meaning too")
    parser.add_argument("--keep", type=Path, help="keep the vaults and their indexes here")
    options = parser.parse_args()
    samples = json.loads(options.file.read_bytes())[: TUNED_ON if options.tuning else None]
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        os.environ.update(private_home(folder / "home"))
        scores = [
            score
            for number, sample in enumerate(samples)
            for score in measure(number, sample, folder / str(number), options.semantic)
        ]
    groups = {
        "all": scores,
        "first five (tuned on)": [s for s in scores if s.conversation < TUNED_ON],
        "other five (held out)": [s for s in scores if s.conversation >= TUNED_ON],
        "all but adversarial": [s for s in scores if s.category != 5],
        **{name: [s for s in scores if s.category == key] for key, name in CATEGORIES.items()},
    }
    print(f"{f'mean recall@{TOP}':<24}questions  vaultkit  plain BM25")
    for name, group in groups.items():
        if group:
            ours, plain = mean(s.ours for s in group), mean(s.plain for s in group)
            print(f"{name:<24}{len(group):>9}{ours:>10.3f}{plain:>12.3f}")
    judged, least = "all", TARGET
    if options.semantic and not options.tuning:
        judged, least = "other five (held out)", SEMANTIC_TARGET
    is_met = mean(s.ours for s in groups[judged]) >= least
    print(f"{'met' if is_met else 'MISSED'}: at least {least} on {judged}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
