"""Keeps apart two files whose paths differ only in letter case or Unicode form.

A disk that ignores the difference can hold only one of such twins, and git then takes the other
for a file with uncommitted changes that no commit or checkout can settle.
"""

from collections.abc import Collection, Mapping

from vaultkit.core.git.objects import TreeEntry
from vaultkit.core.git.spelling import Fold, Spelling
from vaultkit.core.notes.names import numbered


def separate_twins(
    fold: Fold, entries: Mapping[str, TreeEntry], incoming: Collection[str], own: Collection[str]
) -> dict[str, str]:
    """Return a new path for each added file that cannot keep its own.

    `entries` is the whole tree. `incoming` are the files that the remote added to it, and `own`
    are those that this machine added, which give way. A file that only repeats its twin is given
    the twin's path.
    """
    added = [path for path in (*sorted(incoming), *sorted(own)) if path in entries]
    placed = Spelling(fold, entries.keys() - set(added))
    taken = Spelling(fold, entries)
    new_paths = {}
    for path in dict.fromkeys(added):
        place = placed.of(path)
        if not placed.knows(path):
            if path in incoming:
                place = path  # two spellings of a folder stop nothing, and are published already
        elif entries.get(place) != entries[path]:
            names = (placed.of(name) for name in numbered(path))
            place = next(name for name in names if not taken.knows(name))
        placed.add(place)
        taken.add(place)
        if place != path:
            new_paths[path] = place
    return new_paths
