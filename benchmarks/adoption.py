"""Whether `vaultkit init` is ever sure and wrong about public vaults, and what it offers.

    python -m benchmarks.adoption CLONES [SET]...

CLONES holds a clone of each repository in `adoption.jsonl`, as `OWNER+NAME` or `OWNER+NAME/repo`.
The labels are model-labelled: `index` and `sessions` list the right answers for the vault in
`folder`, and null stands for the default. The rules were not tuned on the set `held-out`.
The exit code is 1 if any choice is shown as "(found)" and is wrong.
"""

import io
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from vaultkit import Vault

LABELS = Path(__file__).with_suffix(".jsonl")
KEYS = ("index", "sessions")
OUTCOMES = ("found", "offered", "default", "missed", "sure and wrong")


def check_out(clones, row, root):
    """Write the notes and Obsidian's settings of a labelled vault into `root`."""
    clone = clones / row["repo"].replace("/", "+")
    if (clone / "repo").is_dir():
        clone /= "repo"

    def git(*arguments, given=b""):
        command = ["git", "-C", clone, *arguments]
        return subprocess.run(command, input=given, capture_output=True, check=True).stdout

    blobs = {}
    for entry in git("ls-tree", "-rz", f"{row['commit']}:{row['folder']}").split(b"\0")[:-1]:
        details, path = entry.split(b"\t", 1)
        is_setting = path.startswith(b".obsidian/") and path.endswith(b".json")
        # A name that fits on a Mac can be too long for Linux.
        is_file = details.startswith(b"100") and len(path.rpartition(b"/")[2]) <= 255
        if is_file and (is_setting or path.endswith(b".md")):
            blobs[root / os.fsdecode(path)] = details.split()[2]
    contents = io.BytesIO(git("cat-file", "--batch", given=b"\n".join(blobs.values()) + b"\n"))
    for path in blobs:
        size = contents.readline().split()[-1]
        if size.isdigit():  # A partial clone may lack a large file.
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents.read(int(size) + 1)[:-1])


def outcome(result, key, right):
    """Say how `init` did on one choice. Only its first three candidates count as offered."""
    if key in result.detected:
        return "found" if getattr(result, key) in right else "sure and wrong"
    offered = [candidate.path for candidate in result.candidates if candidate.setting == key]
    if set(offered[:3]) & set(right):
        return "offered"
    return "default" if None in right else "missed"


def outcomes_in(clones, row):
    with tempfile.TemporaryDirectory() as folder:
        check_out(clones, row, Path(folder))
        result = Vault.init(folder, dry_run=True)
    return {key: outcome(result, key, row[key]) for key in KEYS}


def main(clones, *wanted):
    rows = [json.loads(line) for line in LABELS.read_text(encoding="utf-8").splitlines()]
    is_met = True
    for name in wanted or dict.fromkeys(row["set"] for row in rows):
        vaults = {row["repo"]: outcomes_in(Path(clones), row) for row in rows if row["set"] == name}
        failed = {
            repo: outcomes
            for repo, outcomes in vaults.items()
            if {"missed", "sure and wrong"} & set(outcomes.values())
        }
        print(f"{name}: both answers within reach in {len(vaults) - len(failed)} of {len(vaults)}")
        for key in KEYS:
            counts = Counter(outcomes[key] for outcomes in vaults.values())
            print(f"  {key}: " + ", ".join(f"{counts[kind]} {kind}" for kind in OUTCOMES))
            is_met &= not counts["sure and wrong"]
        for repo, outcomes in failed.items():
            print(f"  {repo}: {outcomes}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
