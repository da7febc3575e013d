"""How many stale passages a blind review finds, and how often its `false` verdicts are right.

    python -m benchmarks.review_trial draw CLONES
    python -m benchmarks.review_trial score CLONES HOME

CLONES holds each repository of `review_labels.jsonl` as `OWNER+NAME`, checked out at its commit.
`draw` prints the sample. `score` reads a review that was done without `--apply`, with HOME as the
home folder. The labels are model-labelled, and were made before any review. The exit code is 1 if
under 85% of the stale passages were found, or under 90% of the passages called false are stale.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import VAULTKIT, private_home

LABELS = Path(__file__).with_name("review_labels.jsonl")
SEED, PASSAGES_EACH, SHORTEST_BODY = 1, 8, 100
IN_SECTIONS = re.compile(r"(CLAUDE|AGENTS|(\.claude/rules|\.serena/memories|memory-bank)/.+)\.md")
RULES = "stale-reference|stale-status|dead-path|dead-import"


def git(clone, *arguments):
    return subprocess.check_output(["git", "-C", clone, *arguments], encoding="utf-8")


def sections(lines):
    """Yield the first and last line of each section that has enough text under its heading."""
    starts, fence = [], None
    for number, line in enumerate(lines, 1):
        if fence:
            if re.fullmatch(rf"\s*{fence}+\s*", line):
                fence = None
        elif opening := re.match(r"\s*(`{3,}(?!.*`)|~{3,})", line):
            fence = opening[1]
        elif re.match(r" {0,3}#{1,6}\s", line):
            starts.append(number)
    for first, following in zip(starts, [*starts[1:], len(lines) + 1], strict=False):
        if len("\n".join(lines[first : following - 1]).strip()) >= SHORTEST_BODY:
            yield [first, following - 1]


def passages(clone):
    """Yield each fact as a whole, and the sections of other memory and instruction files."""
    files = git(clone, "ls-files", "-z", "*.md").split("\0")[:-1]
    for file in files:
        index = Path(file).with_name("MEMORY.md").as_posix()
        is_fact = index in files and file != index
        if (is_fact or IN_SECTIONS.fullmatch(file)) and not (clone / file).is_symlink():
            lines = (clone / file).read_text("utf-8-sig").removesuffix("\n").split("\n")
            for span in [[1, len(lines)]] if is_fact else sections(lines):
                yield file, span


def draw(clones):
    sample = [
        {"repo": clone.name, "file": file, "lines": lines}
        for clone in sorted(path for path in clones.iterdir() if path.is_dir())
        for file, lines in sorted(
            random.Random(f"{SEED} {clone.name}").sample(list(passages(clone)), PASSAGES_EACH)
        )
    ]
    print("[\n" + ",\n".join(map(json.dumps, sample)) + "\n]")
    return 0


def place(row):
    return "{} {}:{}-{}".format(row["repo"], row["file"], *row["lines"])


def flagged(rows, clones, home, codes):
    """Yield the labelled passages in which a check from `home` warns with one of `codes`."""
    for repo, commit in sorted({(row["repo"], row["commit"]) for row in rows}):
        clone = clones / repo.replace("/", "+")
        if git(clone, "diff", "--name-only", commit):
            sys.exit(f"{clone} differs from {commit}, so the labels do not fit it.")
        command = [*VAULTKIT, "check", "--repo", clone, "--json", "--fail-on", "never"]
        reply = subprocess.check_output(command, env=os.environ | private_home(home))
        for item in json.loads(reply)["findings"]:
            if item["code"] == "not-checked":
                print(f"  {repo} was not fully checked: {item['message']}")
            elif re.fullmatch(codes, item["code"]) and item["severity"] != "info":
                path = clone / item["path"].replace("~/", f"{home}/", 1)
                yield from (
                    place(row)
                    for row in rows
                    if (row["repo"], clone / row["file"]) == (repo, path)
                    and row["lines"][0] <= item["line"] <= row["lines"][1]
                )


def score(clones, home):
    rows = [json.loads(line) for line in LABELS.read_text().splitlines()]
    stale = {place(row) for row in rows if row["label"] == "stale"}
    called_false = set(flagged(rows, clones, home, "false-claim"))
    with tempfile.TemporaryDirectory() as unreviewed:  # a verdict can clear a rule's warning
        warned = set(flagged(rows, clones, Path(unreviewed), RULES))
    for where in sorted(stale ^ called_false):
        print(f"  {'missed' if where in stale else 'called false, not labelled stale'}: {where}")
    right = len(stale & called_false)
    print(f"{len(rows)} passages, of which {len(stale)} are labelled stale")
    print(f"Stale passages that the review found: {right} of {len(stale)} (at least 85%)")
    print(f"Passages called false that are stale: {right} of {len(called_false)} (at least 90%)")
    print(f"Stale passages that the rules find with no review: {len(stale & warned)}")
    return 0 if right >= 0.85 * len(stale) and right >= 0.9 * len(called_false) else 1


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["draw", clones]:
            sys.exit(draw(Path(clones).resolve()))
        case ["score", clones, home]:
            sys.exit(score(Path(clones).resolve(), Path(home).resolve()))
    sys.exit(__doc__)
