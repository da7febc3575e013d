"""When the lines of notes were first committed."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from vaultkit.gitsync.past import PLAIN_LOG, Past
from vaultkit.text import decode, readable


def added_lines(folder: Path, paths: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield each line that a commit ever added under `paths`, with that commit's time.

    The paths start at `folder`, which may be anywhere in a repository. Outside one, and before
    the first commit, there are no lines.
    """
    if not paths or not folder.is_dir():
        return
    wanted = "".join(f"{path}\n" for path in paths if "\n" not in path)
    output = Past(folder).git.run(
        *("--literal-pathspecs", *PLAIN_LOG, "--stdin", "--patch", "-U0", "--no-renames"),
        *("--no-ext-diff", "--no-textconv", "--output-indicator-new=>", "--format=time %ct"),
        stdin=os.fsencode(f"HEAD\n--\n{wanted}"),
        check=False,
    )
    time = 0
    for line in output.data.split(b"\n"):
        if line.startswith(b"time "):
            time = int(line.split()[1])
        elif line.startswith(b">"):
            yield time, readable(decode(line[1:]))
