"""How many warnings of `vaultkit check --repo` are false, in public repositories.

    python -m benchmarks.false_warnings CLONES

CLONES holds a clone of each repository in `stale_labels.jsonl`, as `OWNER+NAME` or
`OWNER+NAME/repo`. At most eight warnings are drawn from each, by a hash of their place. The labels
are model-labelled, and the rules were not tuned on them. A warning that is drawn and has no label
is printed, to be read. The exit code is 1 if over a tenth are false or have no label.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

LABELS = Path(__file__).with_name("stale_labels.jsonl")
CODES = ("stale-reference", "stale-status", "dead-import")
MOST_DRAWN = 8
MOST_FALSE = 0.1


def warnings(clones, row, home):
    """Check a repository at its commit, in an empty home, and return the place of each warning."""
    clone, repo = clones / row["repo"].replace("/", "+"), home / row["repo"]
    clone = clone / "repo" if (clone / "repo").is_dir() else clone
    subprocess.run(["git", "clone", "-q", "--shared", "--no-checkout", clone, repo], check=True)
    for step in ("remote remove origin", f"update-ref HEAD {row['commit']}", "read-tree HEAD"):
        subprocess.run(["git", "-C", repo, *step.split()], check=True)
    # This goes on past a large file that the clone lacks.
    subprocess.run(["git", "-C", repo, "checkout-index", "-afqu"], capture_output=True, check=False)
    command = [sys.executable, "-m", "vaultkit", "check", "--repo", repo, "--json"]
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    done = subprocess.run(command, env=env, capture_output=True, check=False)
    return [
        (item["path"].removeprefix(f"~/{row['repo']}/"), item["line"], item["target"])
        for item in json.loads(done.stdout)["findings"]
        if item["code"] in CODES and item["severity"] == "warning"
    ]


def drawn(places):
    return sorted(places, key=lambda place: hashlib.sha256(repr(place).encode()).digest())[
        :MOST_DRAWN
    ]


def main(clones):
    total = Counter()
    for row in map(json.loads, LABELS.read_text(encoding="utf-8").splitlines()):
        with tempfile.TemporaryDirectory() as home:
            places = warnings(clones, row, Path(home).resolve())
        labels = {(x["file"], x["line"], x["target"]): x["label"] for x in row["labels"]}
        for place in drawn(places):
            label = labels.get(place, "unlabelled")
            total[label] += 1
            if label != "right":
                print(label, row["repo"], *place)
    print(", ".join(f"{count} {label}" for label, count in total.most_common()))
    return int(not total or total.total() - total["right"] > MOST_FALSE * total.total())


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
