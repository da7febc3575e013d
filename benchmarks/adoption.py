"""How often `vaultkit init` finds the index and the sessions folder of public vaults.

    python -m benchmarks.adoption CLONES [SET]...

CLONES holds a clone of each repository in `adoption.jsonl`, as `OWNER+NAME` or `OWNER+NAME/repo`.
The labels are model-labelled: `index` and `sessions` list the right answers for the vault in
`folder`, and null stands for the default. The rules were not tuned on the set `held-out`.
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

TARGET = 0.9
LABELS = Path(__file__).with_suffix(".jsonl")
KEYS = ("index", "sessions")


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


def found_in(clones, row):
    """Return the choices that `init` shows as "(found)"."""
    with tempfile.TemporaryDirectory() as folder:
        check_out(clones, row, Path(folder))
        result = Vault.init(folder, dry_run=True)
    return {key: getattr(result, key) for key in KEYS if key in result.detected}


def main(clones, *wanted):
    rows = [json.loads(line) for line in LABELS.read_text(encoding="utf-8").splitlines()]
    is_met = True
    for name in wanted or dict.fromkeys(row["set"] for row in rows):
        counts = Counter()
        for row in (row for row in rows if row["set"] == name):
            found = found_in(Path(clones), row)
            wrong = [key for key in KEYS if found.get(key) not in row[key]]
            for key in wrong:
                print(f"  {row['repo']}: {key} is {found.get(key, 'the default')}, not {row[key]}")
            counts.update(all=1, right=int(not wrong), found=sum(key in found for key in wrong))
        print(
            f"{name}: {counts['right']} of {counts['all']} right, {counts['found']} wrongly found"
        )
        if name == "held-out":
            is_met = counts["right"] >= TARGET * counts["all"] and not counts["found"]
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
