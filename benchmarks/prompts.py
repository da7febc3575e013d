"""Scores `hook prompt` on the model-labelled prompts in `prompts.toml`.

    python -m benchmarks.prompts CLONES

CLONES is a folder with a clone of each repository in that file, under the repository's name.
Tune on the tuning half only.
"""

import os
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

from benchmarks.measure import private_home, target
from vaultkit.content.memory.claude.locate import memory_folder
from vaultkit.front.agents import recall, recallable


def index_of(memory: dict, clones: Path, scratch: Path) -> tuple:
    """Install a repository's memory as a new project's, and index it as the hook does."""
    name = memory["repository"].partition("/")[2]
    (scratch / name).mkdir()
    os.chdir(scratch / name)
    tree, archive = f"{memory['commit']}:{memory['folder']}", scratch / f"{name}.tar"
    subprocess.run(["git", "archive", "-o", archive, tree], cwd=clones / name, check=True)
    with tarfile.open(archive) as files:
        files.extractall(memory_folder(Path.cwd()), filter="data")
    return recallable.prepare("")


def score(memories: list[dict], clones: Path, scratch: Path) -> Counter:
    counts: Counter = Counter()
    for memory in memories:
        index = index_of(memory, clones, scratch)
        for prompt, wanted in memory["prompts"].items():
            named = [Path(entry.path).stem for entry in recall.relevant(prompt, *index)]
            if wanted:
                counts.update(related=1, found=bool(set(named) & set(wanted)))
                counts.update(named=len(named), right=len(set(named) & set(wanted)))
            else:
                counts.update(unrelated=1, silent=not named)
        for other in memories:
            for prompt in other["prompts"] if other is not memory else ():
                counts.update(foreign=1, foreign_silent=not recall.relevant(prompt, *index))
    return counts


def main(clones: Path) -> bool:
    memories = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["memory"]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(private_home(Path(scratch, "home")))
        for part in ("tune", "held-out"):
            counts = score([m for m in memories if m["part"] == part], clones, Path(scratch))
            print(
                f"{part}: found {counts['found']} of {counts['related']} related prompts, "
                f"with {counts['right']} of {counts['named']} named notes labelled; "
                f"silent on {counts['silent']} of {counts['unrelated']} unrelated prompts, "
                f"and on {counts['foreign_silent']} of {counts['foreign']} meant for other projects"
            )
    missed = 1 - counts["found"] / counts["related"]
    noisy = 1 - counts["silent"] / counts["unrelated"]
    met = [
        target("held-out related prompts missed", missed, 0.30),
        target("held-out unrelated prompts answered", noisy, 0.05),
    ]
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1]).resolve()) else 1)
