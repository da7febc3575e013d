"""Search for half-remembered notes: `python -m benchmarks.paraphrases CLONES OTHER_NOTES`.

CLONES holds a clone of each repository in `MEMORIES`, under its own name. Their agent memory is
mixed with the notes in OTHER_NOTES. The questions in `paraphrases.jsonl` are model-written, each
for one note, and the held-out ones were never used for tuning. Exits 1 when a target is missed.
"""

import argparse
import io
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.measure import private_home
from benchmarks.recall import found_by
from vaultkit import Vault

# Each repository on GitHub, with the commit and the folder of its memory.
MEMORIES = {
    "A-H-911/acmp": ("111a0a9c2a49", ".claude/memory"),
    "Aleslammer/deathwatch_foundryvtt": ("efe362e74845", ".claude/memory"),
    "AlexSergey/opensa": ("578c3487e091", ".claude/memory"),
    "MikkoVihtakari/ggOceanMaps": ("bf408a558d14", "memory"),
    "kzokv/tw-portfolio": ("241c902b97b5", ".claude/memory"),
    "mihn1/timekeeper": ("4093543c562b", ".claude/memory"),
    "mmffdev/vector": ("5d492bac1068", ".claude/memory"),
    "vidarc/recommendarr": ("324c6502ec38", ".claude/memory"),
}
MIRROR = "04-Memory/claude-memory"
TARGET = 0.6
TOP = 3
IDENTIFIERS = 40
_IDENTIFIER = re.compile(r"`([A-Za-z]\w*(?:[a-z][A-Z]|_|[./]\w)[\w./]*\w)`", re.ASCII)

# A question, and the path of the note that answers it.
Pair = tuple[str, str]


def write_vault(root: Path, clones: Path, other_notes: Path) -> None:
    shutil.copytree(other_notes, root / "Notes", ignore=shutil.ignore_patterns(".*"))
    for repository, (commit, folder) in MEMORIES.items():
        name = repository.partition("/")[2]
        command = ["git", "-C", clones / name, "archive", f"{commit}:{folder}"]
        archive = subprocess.run(command, capture_output=True, check=True).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(root / MIRROR / name, filter="data")


def paraphrases(name: str) -> list[Pair]:
    lines = Path(__file__).with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()
    rows = (row for row in map(json.loads, lines) if row["set"] == name)
    return [(row["question"], f"{MIRROR}/{row['note']}") for row in rows]


def identifiers(root: Path) -> list[Pair]:
    """Return a seeded sample of the names from code that only one note has."""
    texts = {
        file.relative_to(root).as_posix(): file.read_text(encoding="utf-8", errors="replace")
        for file in sorted(root.rglob("*.md"))
    }
    holders = defaultdict(set)
    for path, text in texts.items():
        for name in _IDENTIFIER.findall(text):
            holders[name].add(path)
    everything = [f"{path} {text}".lower() for path, text in texts.items()]
    pairs = []
    for name in random.Random(0).sample(sorted(holders), len(holders)):
        if len(pairs) < IDENTIFIERS and sum(name.lower() in text for text in everything) == 1:
            pairs.append((name, min(holders[name])))
    return pairs


def share_found(vault: Vault, pairs: list[Pair], top: int, semantic: bool) -> float:
    return sum(path in found_by(vault, query, top, semantic) for query, path in pairs) / len(pairs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("other_notes", type=Path)
    parser.add_argument("--keep", type=Path, help="keep the vault and its indexes here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        root = folder / "mixed"
        if not root.exists():
            write_vault(root, options.clones, options.other_notes)
        os.environ.update(private_home(folder / "home"))
        vault, names = Vault(root), identifiers(root)
        groups = {
            "paraphrases, tuned on": (paraphrases("tuning"), TOP),
            "paraphrases, held out": (paraphrases("held out"), TOP),
            "an identifier alone": (names, 1),
            "an identifier in a question": ([(f"where do we use {n}?", p) for n, p in names], 1),
        }
        print(f"{f'{vault.search().searched} notes':<30}questions  in the first  words  meaning")
        shares = {}
        for name, (pairs, top) in groups.items():
            words, shares[name] = (share_found(vault, pairs, top, way) for way in (False, True))
            print(f"{name:<30}{len(pairs):>9}{top:>14}{words:>7.0%}{shares[name]:>9.0%}")
    is_met = shares["paraphrases, held out"] >= TARGET and shares["an identifier alone"] == 1
    print(f"{'met' if is_met else 'MISSED'}: {TARGET:.0%} held out, and every identifier first")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
