"""A warm `vaultkit search` beside a warm `check`: `python -m benchmarks.search VAULT`.

VAULT is a checkout of obsidian-community/obsidian-hub. Exits 1 when a target is missed.
"""

import argparse
import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.measure import VAULTKIT, private_home, run, side_by_side, target
from vaultkit.core.index.link_index import SETTLE_NANOSECONDS

QUERIES = {
    "rare words": "spaced repetition flashcards",
    "words in most notes": "obsidian plugin github",
    "a question": "Which plugin did people use to sync their notes with git in March 2022?",
    "a typo": "zettelkastn workflow",
    "Chinese": "单词管理插件",
    "an identifier": "registerMarkdownPostProcessor",
}
FILTERED = {
    "the newest": (),
    "one project": ("query", "--project", "dataview"),
    "some days": ("plugin", "--since", "2022-01-01", "--until", "2022-03-31"),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vault", type=Path)
    parser.add_argument("--rounds", type=int, default=7, help="runs of each case")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        vault, env = Path(scratch, "vault"), private_home(Path(scratch, "home"))
        shutil.copytree(options.vault, vault, ignore=shutil.ignore_patterns(".git"))
        time.sleep(SETTLE_NANOSECONDS / 1e9)  # the cache does not trust a file just written
        check = partial(run, [*VAULTKIT, "check", "--vault", vault], env=env, codes=(0, 1))
        cases = {name: (query,) for name, query in QUERIES.items()} | FILTERED
        searches = {
            f"search, {name}": partial(run, [*VAULTKIT, "search", *args, "--vault", vault], env=env)
            for name, args in cases.items()
        }
        check()
        side_by_side({"check, before any search": check}, options.rounds)
        side_by_side({"the first search": next(iter(searches.values()))}, 1)
        side_by_side({"the first with a project": searches["search, one project"]}, 1)
        costs = side_by_side({"check": check, **searches}, options.rounds)
    met = [target(f"{name} / check", costs[name].cpu / costs["check"].cpu, 1) for name in searches]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
