"""The cost of `search --semantic`: `python -m benchmarks.meaning VAULT`.

It indexes a seeded sample of VAULT's notes, since a large vault takes many minutes. It needs the
`semantic` extra, and downloads the model.
"""

import argparse
import random
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measure import VAULTKIT, private_home, run, side_by_side

QUESTION = "a way to memorise things by reviewing them at growing intervals"


def megabytes(files: list[Path]) -> float:
    return sum(file.stat().st_size for file in files) / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vault", type=Path)
    parser.add_argument("--notes", type=int, default=200, help="the size of the sample")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each warm case")
    options = parser.parse_args()
    notes = sorted(options.vault.rglob("*.md"))
    sample = random.Random(0).sample(notes, min(options.notes, len(notes)))
    print(f"  {len(sample)} notes, {megabytes(sample):.2f} of {megabytes(notes):.1f} MB")
    with tempfile.TemporaryDirectory() as scratch:
        vault, home = Path(scratch, "vault"), Path(scratch, "home")
        vault.mkdir()
        env = private_home(home)

        def search(*args: str) -> partial:
            return partial(run, [*VAULTKIT, "search", *args, "--vault", vault], env=env)

        side_by_side({"the download": search("--semantic")}, 1)
        for number, note in enumerate(sample):
            (vault / str(number)).mkdir()
            shutil.copy(note, vault / str(number))
        side_by_side({"indexing": search("--semantic")}, 1)
        # A search that cannot use the model gives the hits for the words, which would be quick.
        if not list(home.rglob("*.onnx")):
            sys.exit("There is no model. `vaultkit search --semantic` says why.")
        search(QUESTION)()
        cases = {"by words": search(QUESTION), "by meaning": search(QUESTION, "--semantic")}
        side_by_side(cases, options.rounds)
        print(f"  {megabytes(list(home.rglob('*.sqlite'))):.1f} MB of indexes")
    return 0


if __name__ == "__main__":
    sys.exit(main())
